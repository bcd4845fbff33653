"""Tracking a whole video on a background thread."""

import threading
from collections.abc import Callable
from time import thread_time
from typing import NamedTuple

from corrfd.analysis.checkpoints import Checkpoint, Checkpoints
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan
from corrfd.analysis.runner import Runner
from corrfd.detection.detector import Detector
from corrfd.sources import SeekableSource
from corrfd.tracking.results import Event, Track

_WAY_SECONDS = 0.1
OFFER_REACH = 32
"""How many frames ahead of the thread an offer is kept."""


class _Offer(NamedTuple):
    """A frame's results without its pictures, and the state after it."""

    tracks: list[Track] | None
    events: list[Event]
    seconds: dict[str, float]
    after: Checkpoint


class Analysis:
    """The results of one plan on one source. They are the same as `corrfd track` gives.

    `log` may run ahead of `checkpoints`, as that of a saved analysis does. The thread then checks it frame
    by frame while it makes the checkpoints, and drops it from the first frame that comes out differently.
    """

    def __init__(
        self,
        source: SeekableSource,
        plan: Plan,
        log: TrackLog | None = None,
        checkpoints: Checkpoints | None = None,
        *,
        first: int = 0,
        detector: Detector | None = None,
    ) -> None:
        self.source = source
        self.plan = plan
        self.log = log or TrackLog()
        self.checkpoints = checkpoints or Checkpoints()
        self.first = first
        """The number of the source's first frame."""
        self.detector = detector or Detector.from_settings(plan.settings)
        self.reached = self.checkpoints.last.next
        """The thread has passed all frames before this one."""
        self.complete = False
        """Whether the log covers the whole source."""
        self.diverged: int | None = None
        """The frame from which a log that was handed in turned out to be wrong."""
        self.error: Exception | None = None
        """Why the thread stopped early."""
        self._count: int | None = None
        self._thread: threading.Thread | None = None
        self._cancelled = threading.Event()
        self._giving_way = False
        self._offers: dict[int, _Offer] = {}
        self._starting = threading.Lock()

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def last(self) -> int:
        """The number of the source's last frame; an estimate until the source or the analysis knows."""
        if self.complete:
            return max(self.log.stop - 1, self.first)
        count = self._count or round((self.source.duration or 0) * self.source.fps)
        return max(count - 1, self.log.stop - 1, self.first)

    @property
    def progress(self) -> float:
        """The share of the source that the thread has passed."""
        return min(max((self.reached - self.first) / (self.last + 1 - self.first), 0.0), 1.0)

    def start(self) -> None:
        """Begin, or go on after `cancel`."""
        with self._starting:
            if not self.running:
                self._cancelled.clear()
                self.error = None
                self._thread = threading.Thread(target=self._run, name="corrfd analysis")
                self._thread.start()

    def cancel(self) -> None:
        """Ask the thread to stop after the current frame. What it has done is kept."""
        self._cancelled.set()

    def give_way(self) -> None:
        """Leave the processor to more urgent work for a moment, before the next frame not offered."""
        self._giving_way = True

    def offer(self, moment: FrameResult, after: Checkpoint) -> None:
        """Hand in an exact frame and the state after it, for the thread to take if it is close behind."""
        index, reached = moment.frame.index, self.reached
        if reached <= index < max(reached, self.first) + OFFER_REACH:
            offer = _Offer(moment.tracks, moment.events, moment.seconds, after)
            self._offers = {n: old for n, old in self._offers.items() if n >= reached} | {index: offer}

    def wait(self, timeout: float | None = None) -> None:
        if self._thread:
            self._thread.join(timeout)

    def finish(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Run to the end, calling `meanwhile` every so often. An error of the thread is raised here."""
        while not self.complete:
            meanwhile()
            self.start()
            self.wait(0.05)
            if self.error and not self.running:
                raise self.error

    def revised(self, plan: Plan) -> "Analysis":
        """Stop, and give an analysis under another plan, with the frames that the change leaves alone."""
        detector = plan.detector_after(self.plan, self.detector)
        self.cancel()
        self.wait()
        stop = self.plan.first_difference(plan)
        log, checkpoints = self.log.part(0, stop), self.checkpoints.until(stop)
        revised = Analysis(self.source, plan, log, checkpoints, first=self.first, detector=detector)
        revised._count = self._count
        return revised

    def _run(self) -> None:
        try:
            self._count = self.source.frame_count
            self._analyse()
        except Exception as error:  # whoever waits for the analysis reports it
            self.error = error

    def _analyse(self) -> None:
        cursor = Runner(self.plan, self.detector)
        cursor.restore(self.checkpoints.last)
        checkpointed = thread_time()
        for frame in self.source.frames(max(cursor.next, self.first)):
            pause = _WAY_SECONDS if self._giving_way and frame.index not in self._offers else 0
            if self._cancelled.wait(pause):
                break
            self._giving_way &= not pause
            if offer := self._offers.get(frame.index):
                cursor.restore(offer.after)
                moment = FrameResult(frame, self.plan, offer.tracks, offer.events)
                checkpointed -= sum(offer.seconds.values())  # a replay would take this long too
            else:
                moment = cursor.advance(frame)
            if frame.index < self.log.stop and not self.log.agrees_with(moment):
                self._drop_log(frame.index)
            if frame.index >= self.log.stop:
                self.log.append(moment)
            self.reached = cursor.next
            if thread_time() - checkpointed > self.checkpoints.spacing:
                self.checkpoints.add(cursor.checkpoint())
                checkpointed = thread_time()
        if cursor.next > self.checkpoints.last.next:
            self.checkpoints.add(cursor.checkpoint())
        if not self._cancelled.is_set():
            if cursor.next < self.log.stop:
                self._drop_log(cursor.next)
            self.complete = True

    def _drop_log(self, index: int) -> None:
        self.complete = False
        self.log = self.log.part(0, index)
        self.diverged = index
