"""What training for a camera measured, and its report."""

from dataclasses import dataclass
from pathlib import Path

from corrfd.settings import Settings
from corrfd.training.camera.frames import PartSize
from corrfd.training.camera.measure import Figures


@dataclass(frozen=True)
class CameraResult:
    """What `train_for_camera` did, which has an example. `str()` gives the report.

    Attributes
    ----------
    output : pathlib.Path
    settings : Settings
    learned_from, measured_on : PartSize
        How many frames, faces and people each part has.
    before, after : Figures
        The errors of the model that training started from, and of the adapted one, on the held-out frames.
    labelled : bool
        False if the model's own tracks served as labels.
    redrawn : bool
        True if the labels' boxes were converted to forehead-to-chin.
    """

    output: Path
    settings: Settings
    learned_from: PartSize
    measured_on: PartSize
    before: Figures
    after: Figures
    labelled: bool
    redrawn: bool

    @property
    def improved(self) -> bool:
        """True if the adapted model was written: it makes fewer errors, or as many with a better bank."""
        return (self.after.errors, self.after.bank_errors) < (self.before.errors, self.before.bank_errors)

    def __str__(self) -> str:
        rows = {"Before": self.before, "After" if self.improved else "Try": self.after}
        lines = [
            self._headline(),
            "",
            f"Trained on {self._describe(self.learned_from, '')}.",
            f"Measured on {self._describe(self.measured_on, 'other ')},",
            f"with min_face {self.settings.min_face:g} and threshold {self.settings.threshold:g}.",
            "",
            "        Misses  False alarms  Errors of the bank alone  Errors at the best threshold",
            *(
                f"{name:6}{own.misses:8}{own.false_alarms:14}{own.bank_errors:26}"
                f"{f'{own.fewest_errors} at {own.best_threshold:.3f}':>30}"
                for name, own in rows.items()
            ),
            "",
        ]
        if self.redrawn:
            lines.append("The boxes were redrawn from forehead to chin, as the model gives them.")
        if not (self.labelled and self.measured_on.people):
            lines.append("The same people may be in both parts, so it could do less well on others.")
        if not self.labelled:
            lines.append("Without labels, errors are counted against the model's own confident tracks.")
        return "\n".join(lines).rstrip()

    def _headline(self) -> str:
        before, after = self.before, self.after
        if not self.improved:
            return f"No gain. {self.output} holds the model '{self.settings.model}', unchanged."
        bank = f"the bank's own errors fell from {before.bank_errors} to {after.bank_errors}"
        if after.errors < before.errors:
            return f"Wrote {self.output}: errors fell from {before.errors} to {after.errors}."
        return f"Wrote {self.output}: {bank}."

    def _describe(self, part: PartSize, other: str) -> str:
        one, many = ("person", "people") if self.labelled else ("track", "tracks")
        whose = f" of {part.people} {other}{one if part.people == 1 else many}" if part.people else ""
        return f"{part.faces} faces{whose} in {part.frames} {other}frame{'s' * (part.frames != 1)}"
