"""The options of the detector and the trackers, as one immutable value that is checked when it is made."""

import os
from dataclasses import dataclass
from numbers import Real

from corrfd.boxes import Box, as_box
from corrfd.errors import InputError

SMALLEST_FACE = 10
"""The lowest `min_face` that is allowed, in pixels."""
FEATURES = ("channels", "grey")


@dataclass(frozen=True)
class Settings:
    """The options that `Detector`, `FaceTracker`, the command line and the window share.

    Parameters
    ----------
    model : str or path, default "faces"
        A shipped model ("faces", "teli", "teli-psr" or "popovici"), or the path of a model file.
    min_face : float, default 40
        The height in pixels of the smallest face to look for, from 10 to 100,000.
    threshold : float, default 0.5
        The lowest score that counts as a face, from 0 to 1.
    verify : bool, default True
        If False, the verifier is skipped and the filter bank's peaks are reported as faces.
    region : (x, y, w, h), optional
        The part of the frame to search, in pixels. By default the whole frame is searched.
    features : {"channels", "grey"}, default "channels"
        What the trackers correlate: the detector's feature channels, or grey pixels as in MOSSE
        (Bolme et al., 2010).
    learning_rate : float, optional
        The weight of the newest frame in a tracker's filter, from 0 to 1. The default depends on
        `features`, and on whether the target was detected or drawn.
    any_roll : bool, default False
        True finds faces at every angle, even upside down, in about twice the time.
    remember : float, default 30
        For how many seconds a person who is out of sight keeps their identity, from 0 to 86,400.

    Raises
    ------
    InputError
        If a value is of the wrong kind or out of range. The model is not opened until it is used.

    Examples
    --------
    >>> from dataclasses import replace
    >>> settings = Settings(min_face=24, region=(0, 0, 320, 240))
    >>> replace(settings, threshold=0.9).region
    Box(x=0.0, y=0.0, w=320.0, h=240.0)
    """

    model: str = "faces"
    min_face: float = 40
    threshold: float = 0.5
    verify: bool = True
    region: Box | None = None
    features: str = "channels"
    learning_rate: float | None = None
    any_roll: bool = False
    remember: float = 30

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | os.PathLike):
            raise InputError(f"model must be a name or a path, not {self.model!r}")
        object.__setattr__(self, "model", os.fspath(self.model))
        _check_range("min_face", self.min_face, SMALLEST_FACE, 100_000)
        _check_range("threshold", self.threshold, 0, 1)
        _check_range("remember", self.remember, 0, 86_400)
        if self.region is not None:
            object.__setattr__(self, "region", as_box(self.region, "region"))
        if self.features not in FEATURES:
            raise InputError(f"features must be one of {', '.join(FEATURES)}, not {self.features!r}")
        if self.learning_rate is not None:
            _check_range("learning_rate", self.learning_rate, 0, 1)


def _check_range(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}")
