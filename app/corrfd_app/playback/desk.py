"""Where the window and the player's thread meet. Neither ever waits for the other."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan
from corrfd.detection.detector import Detector
from corrfd.sources import Source
from corrfd_app.playback.history import History
from corrfd_app.playback.recorder import Recorder


@dataclass(frozen=True, eq=False)
class Seek:
    """A request for a frame by its number, or else by its time. Each request is a new object."""

    index: int | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Wish:
    """What the window wants. Only the latest wish counts, so a burst of changes costs one."""

    plan: Plan
    playing: bool = True
    speed: float = 1.0
    loop: tuple[int, int] | None = None
    """First and last frame."""
    seek: Seek | None = None
    trace: bool = False
    """Whether anyone looks at the bank's surfaces while it plays."""
    views: bool = False
    """Likewise for the trackers' working."""


class Shown(NamedTuple):
    moment: FrameResult
    seek: Seek | None
    """The latest request that this answers."""


class Desk:
    """`wake` is called, on any thread, when there is something new for the window."""

    def __init__(self, wish: Wish, wake: Callable[[], None]) -> None:
        self.wish = wish
        self.stopped = False
        self.source: Source | None = None
        """Set once it is open."""
        self.ended = False
        """Whether the source failed to open, or a live one is gone."""
        self.shown: Shown | None = None
        self.analysis: Analysis | None = None
        """None while a live source runs."""
        self.history: History | None = None
        self.detector: Detector | None = None
        self.recorder: Recorder | None = None
        self.errors: deque[Exception] = deque()
        self._wake = wake
        self._changed = threading.Condition()

    def ask(self, **changes: Any) -> None:
        with self._changed:
            self.wish = replace(self.wish, **changes)
            self._changed.notify_all()
        self._wake()

    def amend(self, old: Plan, new: Plan) -> None:
        """Put a plan in the place of another, unless the window has asked for a third since."""
        with self._changed:
            if self.wish.plan == old:
                self.ask(plan=new)

    def stop(self) -> None:
        self.stopped = True
        self.ask(playing=False)

    def nudge(self) -> None:
        """Have `wait` look at its condition again."""
        with self._changed:
            self._changed.notify_all()

    def wait(
        self, seen: Wish, timeout: float | None = None, ready: Callable[[], bool] = lambda: False
    ) -> bool:
        """Sleep until there is a newer wish than `seen`, or something is ready. False after a time-out."""
        with self._changed:
            return self._changed.wait_for(lambda: self.stopped or self.wish is not seen or ready(), timeout)

    def publish(self, moment: FrameResult, seek: Seek | None) -> None:
        self.shown = Shown(moment, seek)
        self._wake()

    def report(self, error: Exception) -> None:
        self.errors.append(error)
        self._wake()
