"""Playing and stepping through a source that can be read in any order."""

from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from corrfd.analysis.analysis import OFFER_REACH, Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.inspector import Inspector
from corrfd.errors import CorrfdError, SourceError
from corrfd_app.playback.desk import Desk, Seek, Wish

_PATIENCE = 0.15  # seconds of replay that a seek waits for; past it, the picture and boxes come first
_SLACK = 0.1  # seconds that playback may lag before it skips frames
_POLL = 0.05


class _Clock(NamedTuple):
    wall: float
    time: float
    speed: float

    def now(self) -> float:
        return self.time + (monotonic() - self.wall) * self.speed


class Review:
    def __init__(self, desk: Desk, analysis: Analysis, index: int) -> None:
        self._desk = desk
        self._index = index
        self._seek: Seek | None = None
        self._moment: FrameResult | None = None
        self._clock: _Clock | None = None
        self._adopt(analysis)

    def run(self, done: Callable[[Wish], bool] = lambda wish: False) -> None:
        """Serve wishes until the desk stops, or one of them is `done`."""
        desk = self._desk
        while not desk.stopped and not done(wish := desk.wish):
            try:
                self._serve(wish)
            except Exception as error:  # the window reports it, and other settings may get past it
                desk.report(error)
                desk.ask(playing=False)
                desk.wait(desk.wish)

    def _adopt(self, analysis: Analysis) -> None:
        self.analysis = self._desk.analysis = analysis
        self._desk.detector = analysis.detector
        self._inspector = Inspector(analysis)
        self._ready: dict[int, FrameResult | None] = {}
        self._unstarted = True

    def _serve(self, wish: Wish) -> None:
        moment = self._moment
        if wish.plan != self.analysis.plan:
            self._revise(wish)
        elif wish.seek is not self._seek and wish.seek is not None:
            self._seek, index = wish.seek, wish.seek.index
            self._show(self.analysis.source.index_at(wish.seek.seconds) if index is None else index, wish)
        elif moment is None or moment.plan != wish.plan:
            self._show(self._index, wish)
        elif self._unstarted:  # only now, so that it does not hold up the first picture
            self._unstarted = False
            self.analysis.start()
        elif wish.playing:
            self._play(moment, wish)
        else:
            self._clock = None
            self._rest(moment, wish)

    def _revise(self, wish: Wish) -> None:
        try:
            self._adopt(self.analysis.revised(wish.plan))
        except CorrfdError as error:  # a model that does not load
            self._desk.report(error)
            self._desk.amend(wish.plan, self.analysis.plan)

    def _show(self, index: int, wish: Wish) -> None:
        """Show the frame of this number, or else the nearest that the source has."""
        self._clock = None
        index, direction = max(index, self.analysis.first), 1 if index >= self._index else -1
        while not self._desk.stopped:
            try:
                return self._publish(self._compute(index, wish, _PATIENCE))
            except IndexError:
                if index <= self.analysis.first:
                    raise SourceError(f"{self.analysis.source.name} has no frame that can be read") from None
                index, direction = min(index, self.analysis.source.frame_count or index) - 1, -1
            except SourceError as error:
                self._desk.report(error)
                if self._desk.wish is not wish or index + direction < self.analysis.first:
                    return self._keep(error)
                index += direction

    def _keep(self, error: SourceError) -> None:
        """Answer a seek with the frame that is showing."""
        if self._moment is None or self._moment.plan != self.analysis.plan:
            raise error
        self._publish(self._moment)

    def _compute(self, index: int, wish: Wish, patience: float) -> FrameResult:
        inspector, source = self._inspector, self.analysis.source
        trace, views = wish.trace or not wish.playing, wish.views or not wish.playing
        if ready := self._ready.get(index):
            return ready
        if inspector.delay(index) > patience:
            return inspector.glance(source.read(index), trace=trace)
        inspector.prepare(index)
        return inspector.exact(source.read(index), trace=trace, views=views)

    def _publish(self, moment: FrameResult) -> None:
        self._moment, self._index = moment, moment.frame.index
        self._desk.publish(moment, self._seek)

    def _play(self, shown: FrameResult, wish: Wish) -> None:
        source = self.analysis.source
        if self._clock is None or self._clock.speed != wish.speed:
            self._clock = _Clock(monotonic(), shown.frame.time, wish.speed)
        clock, index = self._clock, self._index + 1
        if clock.now() - shown.frame.time > _SLACK * wish.speed + 1 / source.fps:
            due = source.index_at(clock.now())
            # Rather play slowly than outrun the analysis and lose the identities.
            index = max(index, due if shown.tracks is None else min(due, self.analysis.log.stop - 1))
            if index < due:
                self._clock = None
        try:
            if wish.loop and not wish.loop[0] <= index <= wish.loop[1]:
                raise IndexError
            moment = self._compute(index, wish, 0.5 / source.fps / wish.speed)
        except IndexError:
            return self._reach_end(wish)
        except SourceError:  # the source lists the damage among its problems
            self._index = index
            return
        early = (moment.frame.time - clock.now()) / wish.speed
        # At its own pace, playback tracks for the analysis too. Faster, it skips frames and needs that ahead.
        lead = -OFFER_REACH // 2 if moment.exact and wish.speed <= 1 else source.fps * wish.speed
        if early < 0 and self.analysis.reached > index + lead:
            self.analysis.give_way()
        if not self._desk.wait(wish, early):
            self._publish(moment)

    def _reach_end(self, wish: Wish) -> None:
        if wish.loop is None:
            self._desk.ask(playing=False)
        elif not self._desk.wait(wish, 1 / self.analysis.source.fps / wish.speed):
            self._show(wish.loop[0], wish)

    def _rest(self, moment: FrameResult, wish: Wish) -> None:
        """While paused, complete the frame's working, and then get its neighbours ready."""
        desk, inspector, index = self._desk, self._inspector, moment.frame.index

        def interrupted() -> bool:
            return desk.wish is not wish

        if moment.trace is not None and moment.views is not None:
            if not self._get_neighbour_ready(moment, interrupted):
                desk.wait(wish)
        elif index <= self.analysis.reached or inspector.delay(index) <= _PATIENCE:
            if inspector.prepare(index, interrupted):
                self._publish(inspector.exact(moment.frame))
        elif moment.trace is None or (moment.tracks is None) == (index < self.analysis.log.stop):
            self._publish(inspector.glance(moment.frame))
        else:
            desk.wait(wish, _POLL)

    def _get_neighbour_ready(self, moment: FrameResult, interrupted: Callable[[], bool]) -> bool:
        """Compute the frame after or before this one, so that a step costs only its paint. False if done."""
        index = moment.frame.index
        self._ready = {n: ready for n, ready in self._ready.items() if abs(n - index) == 1} | {index: moment}
        for neighbour in (index + 1, index - 1):
            if neighbour not in self._ready and self.analysis.first <= neighbour <= self.analysis.last:
                try:
                    if self._inspector.prepare(neighbour, interrupted):
                        self._ready[neighbour] = self._inspector.exact(self.analysis.source.read(neighbour))
                except (IndexError, SourceError):
                    self._ready[neighbour] = None
                return True
        return False
