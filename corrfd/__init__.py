"""A real-time face detector and tracker built on correlation filters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corrfd.boxes import Box as Box
    from corrfd.detection.detector import Detector as Detector
    from corrfd.detection.results import Face as Face
    from corrfd.errors import CorrfdError as CorrfdError
    from corrfd.settings import Settings as Settings
    from corrfd.sources import open_source as open_source
    from corrfd.tracking.face_tracker import FaceTracker as FaceTracker
    from corrfd.tracking.tracker import Tracker as Tracker

# Names load on first use, so that `corrfd --help` does not wait for Numba and OpenCV.
_HOMES = {
    "Box": "boxes",
    "CorrfdError": "errors",
    "Detector": "detection.detector",
    "Face": "detection.results",
    "FaceTracker": "tracking.face_tracker",
    "Settings": "settings",
    "Tracker": "tracking.tracker",
    "open_source": "sources",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrfd' has no attribute {name!r}")
    return getattr(import_module(f"corrfd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
