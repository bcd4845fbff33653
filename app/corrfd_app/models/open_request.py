"""A description of a source to open."""

from dataclasses import dataclass

from corrfd.analysis.saved import SavedAnalysis
from corrfd.sources import Demo, source_name


@dataclass(frozen=True)
class OpenRequest:
    """A source to open, and how to open it."""

    spec: str
    """What `corrfd.open_source` is given."""
    size: tuple[int, int] | None = None
    """The width and height to ask of a camera."""
    saved: SavedAnalysis | None = None
    """An earlier analysis of the source."""
    saved_path: str | None = None
    """The file that `saved` was read from."""
    fallback: "OpenRequest | None" = None
    """What to open instead, if this source does not open."""

    @property
    def is_camera(self) -> bool:
        """True if `spec` is a camera's number."""
        return self.spec.isdecimal()

    @property
    def is_demo(self) -> bool:
        """True if `spec` names the demo."""
        return self.spec == Demo.NAME

    @property
    def name(self) -> str:
        """What to call the source on screen. It has no password in it."""
        return f"camera {self.spec}" if self.is_camera else source_name(self.spec)
