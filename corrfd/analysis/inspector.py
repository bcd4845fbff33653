"""Any frame of an analysis, with its working, recomputed from the nearest known state."""

from collections.abc import Callable
from time import thread_time

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.checkpoints import Checkpoint
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.runner import Runner
from corrfd.errors import SourceError
from corrfd.sources import Frame

_NEARBY_BYTES = 16 << 20


class Inspector:
    """It remembers the states of the frames that it passed lately, so that a step back costs one frame.

    It stays on one thread, which need not be the analysis's.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._cursor = Runner(analysis.plan, analysis.detector)
        self._nearby: dict[int, Checkpoint] = {}
        self._nearby_bytes = 0
        self._frame_seconds = 0.01

    def delay(self, index: int) -> float:
        """About how many seconds `prepare` would take."""
        start = max(self._start(index).next, self.analysis.first)
        if start < self._cursor.next <= index:
            start = self._cursor.next
        return (index - start) * self._frame_seconds

    def prepare(self, index: int, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Bring the engine to the state before a frame. False if it was interrupted."""
        cursor, start = self._cursor, self._start(index)
        if not start.next <= cursor.next <= index:
            cursor.restore(start)
        for passed in range(max(cursor.next, self.analysis.first), index):
            if interrupted():
                return False
            try:
                self._advance(self.analysis.source.read(passed))
            except SourceError:
                continue  # the analysis left this frame out too
        return True

    def exact(self, frame: Frame, *, trace: bool = True, views: bool = True) -> FrameResult:
        """The same result however the frame was reached."""
        self.prepare(frame.index)
        return self._advance(frame, trace=trace, views=views)

    def glance(self, frame: Frame, *, trace: bool = True) -> FrameResult:
        """What is known without a replay: logged tracks, if any, and a search of this frame by itself."""
        analysis, log = self.analysis, self.analysis.log
        logged = frame.index < log.stop
        search = analysis.detector.search(frame.image, trace=trace) if trace or not logged else None
        tracks = log.tracks_at(frame.index) if logged else None
        seconds = search.seconds if search else {}
        return FrameResult(frame, analysis.plan, tracks, log.events_at(frame.index), search, None, seconds)

    def _start(self, index: int) -> Checkpoint:
        start = self.analysis.checkpoints.before(index)
        nearest = max((known for known in self._nearby if known <= index), default=-1)
        return self._nearby[nearest] if nearest > start.next else start

    def _remember(self) -> Checkpoint:
        checkpoint = self._nearby.get(self._cursor.next)
        if checkpoint is None:
            checkpoint = self._nearby[self._cursor.next] = self._cursor.checkpoint()
            self._nearby_bytes += checkpoint.nbytes
            while self._nearby_bytes > _NEARBY_BYTES or len(self._nearby) > 256:
                self._nearby_bytes -= self._nearby.pop(next(iter(self._nearby))).nbytes
        return checkpoint

    def _advance(self, frame: Frame, *, trace: bool = False, views: bool = False) -> FrameResult:
        self._remember()
        started = thread_time()
        moment = self._cursor.advance(frame, trace=trace, views=views)
        # A frame that had to compile or plan says nothing about the next.
        seconds = min(thread_time() - started, 4 * self._frame_seconds)
        self._frame_seconds = max(0.8 * self._frame_seconds + 0.2 * seconds, 1e-3)
        self.analysis.offer(moment, self._remember())
        return moment
