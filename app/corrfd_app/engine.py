"""The parts of the engine that the interface uses once there is a frame.

They bring in Numba and FFTW, which would treble the time until the window shows, so each loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corrfd.correlation.peaks import psr as psr
    from corrfd.detection.explain import best_response as best_response
    from corrfd.detection.explain import explain as explain
    from corrfd.features.channels import NAMES as NAMES
    from corrfd.papers.comparison import compare_designs as compare_designs
    from corrfd.tracking.designs import DESIGNS as DESIGNS
    from corrfd.training.camera import train_for_camera as train_for_camera

_HOMES = {
    "DESIGNS": "tracking.designs",
    "NAMES": "features.channels",
    "best_response": "detection.explain",
    "compare_designs": "papers.comparison",
    "explain": "detection.explain",
    "psr": "correlation.peaks",
    "train_for_camera": "training.camera",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"corrfd.{_HOMES[name]}"), name)
