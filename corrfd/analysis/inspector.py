"""Recomputing any frame of an analysis, with its surfaces, by replaying from the nearest checkpoint."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import thread_time

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.checkpoints import Checkpoint
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.runner import Runner
from corrfd.analysis.splice import match_identities, renumbered
from corrfd.errors import SourceError
from corrfd.sources import Frame

_RECENT_BYTES = 16 << 20
_RECENT_COUNT = 256


class Inspector:
    """Gives the full result of any frame. Use it from one thread, which need not be the analysis's.

    It keeps a checkpoint for each frame that it passed recently, so that a step back costs only one frame.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._runner = Runner(analysis.plan, analysis.detector)
        self._recent: dict[int, Checkpoint] = {}  # by frame number, oldest first
        self._recent_bytes = 0
        self._seconds_per_frame = 0.01

    def delay(self, index: int) -> float:
        """Estimate how many seconds `prepare` would take for this frame."""
        start = max(self._nearest_checkpoint(index).next, self.analysis.first)
        if start < self._runner.next <= index:
            start = self._runner.next
        return (index - start) * self._seconds_per_frame

    def prepare(self, index: int, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Replay up to just before this frame. Return False if `interrupted` became true on the way."""
        runner, checkpoint = self._runner, self._nearest_checkpoint(index)
        if not checkpoint.next <= runner.next <= index:
            runner.restore(checkpoint)
        for earlier in range(max(runner.next, self.analysis.first), index):
            if interrupted():
                return False
            with suppress(SourceError):  # the analysis skipped this damaged frame too
                self._advance(self.analysis.source.read(earlier))
        return True

    def exact(self, frame: Frame, *, trace: bool = True, views: bool = True) -> FrameResult:
        """The result that tracking the video from its start gives for this frame. It may need a replay.

        Where the replay differs from the log, the tracks and events are the log's. Each track then has the
        view of the replayed tracker that overlaps it, if there is one.
        """
        self.prepare(frame.index)
        result = self._advance(frame, trace=trace, views=views)
        log, splice = self.analysis.log, self.analysis.splice
        if frame.index >= log.stop:
            return renumbered(result, splice.identity) if splice else result
        if log.agrees_with(result):
            return result
        tracks, replayed = log.tracks_at(frame.index), result.views
        matched = match_identities(result.tracks or [], tracks)
        kept_views = replayed and {matched[id]: view for id, view in replayed.items() if id in matched}
        return replace(result, tracks=tracks, events=log.events_at(frame.index), views=kept_views)

    def glance(self, frame: Frame, *, trace: bool = True) -> FrameResult:
        """A quick result without a replay: any logged tracks, and the detections in this frame alone."""
        analysis, log = self.analysis, self.analysis.log
        logged = frame.index < log.stop
        search = analysis.detector.search(frame.image, trace=trace) if trace or not logged else None
        tracks = log.tracks_at(frame.index) if logged else None
        seconds = search.seconds if search else {}
        return FrameResult(frame, analysis.plan, tracks, log.events_at(frame.index), search, seconds=seconds)

    def _nearest_checkpoint(self, index: int) -> Checkpoint:
        stored = self.analysis.checkpoints.before(index)
        recent = max((number for number in self._recent if number <= index), default=-1)
        return self._recent[recent] if recent > stored.next else stored

    def _keep_checkpoint(self) -> Checkpoint:
        """Add the runner's present state to the recent checkpoints, and return it."""
        checkpoint = self._recent.get(self._runner.next)
        if checkpoint is None:
            checkpoint = self._recent[self._runner.next] = self._runner.checkpoint()
            self._recent_bytes += checkpoint.nbytes
            while self._recent_bytes > _RECENT_BYTES or len(self._recent) > _RECENT_COUNT:
                self._recent_bytes -= self._recent.pop(next(iter(self._recent))).nbytes
        return checkpoint

    def _advance(self, frame: Frame, *, trace: bool = False, views: bool = False) -> FrameResult:
        self._keep_checkpoint()
        started = thread_time()
        result = self._runner.advance(frame, trace=trace, views=views)
        # Update the moving average. The cap keeps a frame that had to compile code from spoiling it.
        seconds = min(thread_time() - started, 4 * self._seconds_per_frame)
        self._seconds_per_frame = max(0.8 * self._seconds_per_frame + 0.2 * seconds, 1e-3)
        self.analysis.offer(result, self._keep_checkpoint())
        return result
