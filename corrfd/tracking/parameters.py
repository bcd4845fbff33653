"""The parameters of tracking. This module loads neither Numba nor FFTW."""

from typing import Literal

_LEARNING_RATES = {"channels": {"detected": 0.05, "drawn": 0.025}, "grey": {"detected": 0.25, "drawn": 0.125}}


def default_learning_rate(features: str, origin: Literal["detected", "drawn"]) -> float:
    """The learning rate that is used for a track of this origin when `learning_rate` is None."""
    return _LEARNING_RATES[features][origin]
