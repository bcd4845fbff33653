"""What training for a camera measured, and how it is told."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CameraResult:
    """`str()` gives the report."""

    output: Path
    improved: bool
    """If not, `output` holds the general model unchanged."""

    def __str__(self) -> str:
        return f"No gain: {self.output} holds the general model unchanged."
