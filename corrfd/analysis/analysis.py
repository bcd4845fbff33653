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
from corrfd.analysis.splice import Splice
from corrfd.detection.detector import Detector
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import SeekableSource
from corrfd.tracking.results import Event, Track

OFFER_REACH = 32
"""`Analysis.offer` keeps a frame only if it is fewer than this many frames ahead of the thread."""
_GIVE_WAY_SECONDS = 0.1
_POLL_SECONDS = 0.05


class _OfferedFrame(NamedTuple):
    """A frame that another thread has tracked: its results without any pictures, and the state after it."""

    tracks: list[Track] | None
    events: list[Event]
    seconds: float
    after: Checkpoint


class Analysis:
    """The tracks of one video under one plan, computed on a thread. They equal those of `corrfd track`.

    The `log` that is handed in may reach further than the `checkpoints`, as that of a saved analysis does.
    The thread then tracks those frames again to make the checkpoints. It never changes what is logged, even
    if another model or another version of the tracker makes the replay come out differently.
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
        """The number of the source's first frame. A clip from a live source need not start at 0."""
        self.detector = detector or Detector.from_settings(plan.settings)
        self.reached = self.checkpoints.last.next
        """The number of the first frame that the thread has not tracked yet."""
        self.complete = False
        """True if the log covers the whole source."""
        self.diverged: int | None = None
        """The first frame at which the replay differs from the log that was handed in. It is set once."""
        self.splice: Splice | None = None
        """Joins the frames after such a log to it."""
        self.error: Exception | None = None
        """The error that stopped the thread, if one did."""
        self._frame_count: int | None = None
        self._thread: threading.Thread | None = None
        self._start_lock = threading.Lock()
        self._cancelled = threading.Event()
        self._giving_way = self._replay_differs = False
        self._offered: dict[int, _OfferedFrame] = {}

    @property
    def running(self) -> bool:
        """True while the thread is at work."""
        return self._thread is not None and self._thread.is_alive()

    @property
    def last(self) -> int:
        """The number of the source's last frame. It is an estimate until the frames have been counted."""
        if self.complete:
            return max(self.log.stop - 1, self.first)
        count = self._frame_count or round((self.source.duration or 0) * self.source.fps)
        return max(count - 1, self.log.stop - 1, self.first)

    @property
    def progress(self) -> float:
        """The share of the source that the thread has tracked, from 0 to 1."""
        return min(max((self.reached - self.first) / (self.last + 1 - self.first), 0.0), 1.0)

    def start(self) -> None:
        """Start the thread, unless it is running. After `cancel`, it continues where it stopped."""
        with self._start_lock:
            if not self.running:
                self._cancelled.clear()
                self.error = None
                self._thread = threading.Thread(target=self._run, name="corrfd analysis")
                self._thread.start()

    def cancel(self) -> None:
        """Ask the thread to stop after the current frame. The frames that it has tracked are kept."""
        self._cancelled.set()

    def give_way(self) -> None:
        """Make the thread pause briefly before its next frame, so that playback gets the processor."""
        self._giving_way = True

    def offer(self, result: FrameResult, after: Checkpoint) -> None:
        """Hand in an exact result and the state after it, so that the thread need not track that frame."""
        index, reached = result.frame.index, self.reached
        if reached <= index < max(reached, self.first) + OFFER_REACH:
            offered = {number: old for number, old in self._offered.items() if number >= reached}
            offered[index] = _OfferedFrame(result.tracks, result.events, sum(result.seconds.values()), after)
            self._offered = offered  # replaced whole, because the thread reads it without a lock

    def wait(self, timeout: float | None = None) -> None:
        """Wait until the thread has stopped, or for at most `timeout` seconds."""
        if self._thread:
            self._thread.join(timeout)

    def finish(
        self, meanwhile: Callable[[], None] = lambda: None, *, progress: ProgressCallback = no_progress
    ) -> None:
        """Track the remaining frames and wait for them. An error that stops the thread is raised here."""
        while not self.complete:
            meanwhile()
            total = self.last + 1 - self.first
            progress("Analysing the remaining frames", round(self.progress * total), total)
            self.start()
            self.wait(_POLL_SECONDS)
            if self.error and not self.running:
                raise self.error

    def revised(self, plan: Plan) -> "Analysis":
        """Stop, and return an analysis under another plan, with the frames that the change cannot affect."""
        detector = plan.detector_after(self.plan, self.detector)
        self.cancel()
        self.wait()
        stop = self.plan.first_affected_frame(plan)
        log, checkpoints = self.log.part(0, stop), self.checkpoints.until(stop)
        revised = Analysis(self.source, plan, log, checkpoints, first=self.first, detector=detector)
        revised._frame_count = self._frame_count
        revised._replay_differs = self._replay_differs and log.stop > 0
        return revised

    def _run(self) -> None:
        try:
            self._frame_count = self.source.frame_count
            self._track_remaining_frames()
        except Exception as error:  # whoever waits for the analysis reports it
            self.error = error

    def _track_remaining_frames(self) -> None:
        runner = Runner(self.plan, self.detector)
        runner.restore(self.checkpoints.last)
        checkpoint_time = thread_time()
        for frame in self.source.frames(max(runner.next, self.first)):
            if self._giving_way and frame.index not in self._offered:
                self._cancelled.wait(_GIVE_WAY_SECONDS)
                self._giving_way = False
            if self._cancelled.is_set():
                break
            if offered := self._offered.get(frame.index):
                runner.restore(offered.after)
                result = FrameResult(frame, self.plan, offered.tracks, offered.events)
                checkpoint_time -= offered.seconds  # count the time that a replay of this frame would take
            else:
                result = runner.advance(frame)
            self._log_or_compare(result)
            self.reached = runner.next
            if thread_time() - checkpoint_time > self.checkpoints.spacing:
                self.checkpoints.add(runner.checkpoint())
                checkpoint_time = thread_time()
        if runner.next > self.checkpoints.last.next:
            self.checkpoints.add(runner.checkpoint())
        if not self._cancelled.is_set():
            if runner.next < self.log.stop:  # the video is shorter than the log
                self._note_difference(runner.next)
            self.complete = True

    def _log_or_compare(self, result: FrameResult) -> None:
        if result.frame.index < self.log.stop:
            if not (self._replay_differs or self.log.agrees_with(result)):
                self._note_difference(result.frame.index)
        elif self._replay_differs:
            self.splice = self.splice or Splice(self.log, result)
            self.log.append(self.splice.adapt(result))
        else:
            self.log.append(result)

    def _note_difference(self, index: int) -> None:
        if not self._replay_differs:
            self._replay_differs, self.diverged = True, index
