"""One side of a comparison of two detectors on the same frames."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import thread_time
from typing import NamedTuple

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.detection.detector import Detector
from corrfd.detection.results import Face
from corrfd.settings import Settings
from corrfd_app.models.model_choice import warmed_up
from corrfd_app.models.notices import error_notice
from corrfd_app.models.plots import Plot
from corrfd_app.models.surfaces import choose_surface
from corrfd_app.models.worker import Worker

_TIMED_FRAMES = 15


class Entry(NamedTuple):
    """What one side makes of a frame. `seconds` is its median processor time on the last frames."""

    settings: Settings
    faces: list[Face]
    plot: Plot | None
    seconds: float


def describe(settings: Settings) -> str:
    """A model's name, with the settings that differ from the defaults."""
    parts = {
        Path(settings.model).name: True,
        "all peaks": not settings.verify,
        "any roll": settings.any_roll,
        f"threshold {settings.threshold:g}": settings.threshold != Settings.threshold,
        "in a region": settings.region is not None,
    }
    return ", ".join(text for text, applies in parts.items() if applies)


class Side:
    """One side's detector. A new one is loaded and run once on a thread of its own, so the video goes on."""

    def __init__(self, choice: Settings | None, on_ready: Callable[[], object]) -> None:
        self.choice = choice
        """None follows the window's settings."""
        self.loader = Worker(self._take, lambda error: self._take(error_notice(error).text))
        self._on_ready = on_ready
        self._settings: Settings | None = None
        self._detector: Detector | str = ""
        self._seconds: deque[float] = deque()

    def work(self, result: FrameResult) -> Callable[[], Entry | str]:
        """Return the function that searches a frame, or that says why it cannot yet."""
        settings, image = self.choice or result.plan.settings, result.frame.image
        if settings != self._settings:
            self._settings, self._detector = settings, f"Preparing {describe(settings)}…"
            self._seconds = deque(maxlen=_TIMED_FRAMES)
            self.loader.cancel()
            self.loader.submit(partial(warmed_up, settings, image))
        if isinstance(self._detector, str):
            return partial(str, self._detector)
        return partial(_search, self._detector, settings, image, self._seconds)

    def _take(self, detector: Detector | str) -> None:
        self._detector = detector
        self._on_ready()


def _search(detector: Detector, settings: Settings, image: np.ndarray, seconds: deque[float]) -> Entry:
    started = thread_time()
    search = detector.search(image, trace=True)
    seconds.append(thread_time() - started)
    surface = choose_surface(search.trace)
    return Entry(settings, search.faces, surface.plot if surface else None, median(seconds))
