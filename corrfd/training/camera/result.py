"""What training for a camera measured, and how it is told."""

from dataclasses import dataclass
from pathlib import Path

from corrfd.settings import Settings
from corrfd.training.camera.measure import Figures
from corrfd.training.camera.samples import Part


@dataclass(frozen=True)
class CameraResult:
    """`str()` gives the report."""

    output: Path
    improved: bool
    """If not, `output` holds the model that training started from, unchanged."""
    settings: Settings
    learned_from: Part
    measured_on: Part
    before: Figures
    after: Figures
    """Of the model that was written or, if none was a gain, of the try with the fewest errors."""
    pasted: tuple[int, int, int]
    """Held-out faces pasted all over the frame: those found before, those found after, and all."""
    labelled: bool
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [
            self._verdict(),
            "",
            f"Trained on {self._describe(self.learned_from, '')}.",
            f"Measured on {self._describe(self.measured_on, 'other ')},",
            f"with min_face {self.settings.min_face:g} and threshold {self.settings.threshold:g}.",
            "",
            "          Misses  False alarms  ms a frame  Pasted faces found",
            self._row("Before", self.before, self.pasted[0]),
            self._row("After" if self.improved else "Best try", self.after, self.pasted[1]),
            "",
            "Pasted faces are the measured ones, put all over the frame at all sizes.",
            *self.notes,
        ]
        if not (self.labelled and self.measured_on.people):
            lines.append("The same people may be in both parts, so it could do less well on others.")
        if not self.labelled:
            lines.append("Without labels, errors are counted against the model's own confident tracks.")
        return "\n".join(lines)

    def _verdict(self) -> str:
        if not self.improved:
            return f"No gain. {self.output} holds the model '{self.settings.model}', unchanged."
        before, after = self.before.errors, self.after.errors
        errors = f"errors fell from {before} to {after}" if after < before else "no more errors"
        share = self.after.milliseconds / max(self.before.milliseconds, 1e-9)
        return f"Wrote {self.output}: {errors}, in {share:.0%} of the time."

    def _describe(self, part: Part, other: str) -> str:
        one, many = ("person", "people") if self.labelled else ("track", "tracks")
        whose = f" of {part.people} {other}{one if part.people == 1 else many}" if part.people else ""
        return f"{part.faces} faces{whose} in {part.frames} {other}frame{'s' * (part.frames != 1)}"

    def _row(self, name: str, figures: Figures, found: int) -> str:
        pasted = f"{found} of {self.pasted[2]}"
        return f"{name:8}{figures.misses:8}{figures.false_alarms:14}{figures.milliseconds:12.1f}{pasted:>20}"
