"""Everything that decides what the engine finds, in one checked value."""

import os
from dataclasses import dataclass
from numbers import Real

from corrfd.boxes import Box, as_box
from corrfd.errors import InputError

SMALLEST_FACE = 10
FEATURES = ("channels", "grey")


def check_range(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}")


@dataclass(frozen=True)
class Settings:
    """The options that `Detector`, `FaceTracker`, the command line and the window share."""

    model: str = "faces"
    """The name of a shipped model, or the path of a model file."""
    min_face: float = 40
    """Height in pixels of the smallest face to look for."""
    threshold: float = 0.5
    """Lowest score that counts as a face."""
    verify: bool = True
    """False reports the bank's raw peaks."""
    region: Box | None = None
    """Search only this part of the frame."""
    features: str = "channels"
    """What the trackers correlate: the detector's "channels", or Bolme's plain "grey"."""
    learning_rate: float | None = None
    """Weight of the newest frame in a tracker's filter. None takes the features' own default."""

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | os.PathLike):
            raise InputError(f"model must be a name or a path, not {self.model!r}")
        object.__setattr__(self, "model", os.fspath(self.model))
        check_range("min_face", self.min_face, SMALLEST_FACE, 100_000)
        check_range("threshold", self.threshold, 0, 1)
        if self.region is not None:
            object.__setattr__(self, "region", as_box(self.region, "region"))
        if self.features not in FEATURES:
            raise InputError(f"features must be one of {', '.join(FEATURES)}, not {self.features!r}")
        if self.learning_rate is not None:
            check_range("learning_rate", self.learning_rate, 0, 1)
