"""Playback of a source whose frames can be read in any order: playing, seeking and stepping."""

from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from corrfd.analysis.analysis import OFFER_REACH, Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.inspector import Inspector
from corrfd.analysis.plan import Plan
from corrfd.errors import CorrfdError, SourceError
from corrfd_app.playback.channel import PlayerChannel
from corrfd_app.playback.status import PlaybackState, PlayerStatus, Seek

_MAX_REPLAY_SECONDS = 0.15
"""If replaying the trackers up to a frame would take longer, a seek shows the picture and boxes first."""
_MAX_LAG_SECONDS = 0.1
"""Playback that falls further behind than this skips frames."""
_POLL_SECONDS = 0.05
"""How often a paused frame checks whether the analysis has reached it."""


class _PlaybackClock(NamedTuple):
    """Maps the wall clock to the video's time, from an instant at which both were known."""

    wall_time: float
    video_time: float
    speed: float

    def now(self) -> float:
        """The time in the video, in seconds, that should be showing."""
        return self.video_time + (monotonic() - self.wall_time) * self.speed


class SeekablePlayback:
    """Shows the frames of an analysis as the channel's orders ask, starting with frame `index`.

    A new plan replaces `analysis` by a revised one. An analysis that `is_saved` comes back with its plan,
    because today's model or tracker might not give its tracks again.
    """

    def __init__(
        self, channel: PlayerChannel, analysis: Analysis, index: int, *, is_saved: bool = False
    ) -> None:
        self._channel = channel
        self._saved = analysis if is_saved else None
        self._index = index
        self._answered_seek: Seek | None = None
        self._shown: FrameResult | None = None
        self._clock: _PlaybackClock | None = None
        self._use_analysis(analysis)

    def run(self) -> None:
        """Follow the orders until the channel is closed or, for a paused live source, goes live again.

        The analysis has stopped when this returns.
        """
        channel = self._channel
        while not (status := channel.status).state.finished and status.state is not PlaybackState.LIVE:
            try:
                self._take_next_step(status)
            except Exception as error:  # Other settings may get past it, so wait for them.
                channel.report_error(error)
                channel.pause()
                channel.wait(channel.status)
        self.analysis.cancel()
        self.analysis.wait()

    def _use_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._inspector = Inspector(analysis)
        self._prefetched: dict[int, FrameResult | None] = {}
        self._analysis_started = False
        self._channel.publish(analysis=analysis, model=analysis.detector.model)

    def _take_next_step(self, status: PlayerStatus) -> None:
        """Do the one most urgent thing."""
        shown, plan, seek = self._shown, status.intent.plan, status.intent.seek
        if plan != self.analysis.plan:
            self._change_plan(plan)
        elif seek is not None and seek is not self._answered_seek:
            self._answered_seek, source = seek, self.analysis.source
            self._show(source.index_at(seek.seconds) if seek.index is None else seek.index, status)
        elif shown is None or shown.plan != plan:
            self._show(self._index, status)
        elif not self._analysis_started:  # Starting it earlier would delay the first picture.
            self._analysis_started = True
            self.analysis.start()
        elif status.state is PlaybackState.PLAYING:
            self._play_next_frame(shown, status)
        else:
            self._clock = None
            self._work_while_paused(shown, status)

    def _change_plan(self, plan: Plan) -> None:
        if self._saved and plan == self._saved.plan:
            self.analysis.cancel()
            self.analysis.wait()
            return self._use_analysis(self._saved)
        try:
            self._use_analysis(self.analysis.revised(plan))
        except CorrfdError as error:  # The model does not load, so the old plan stays.
            self._channel.report_error(error)
            self._channel.correct_plan(plan, self.analysis.plan)

    def _show(self, index: int, status: PlayerStatus) -> None:
        """Show frame `index` or, if it is damaged or past the end, the nearest one that can be read."""
        channel, source, first = self._channel, self.analysis.source, self.analysis.first
        self._clock = None
        index, direction = max(index, first), 1 if index >= self._index else -1
        while not channel.status.state.finished:
            try:
                return self._publish(self._compute(index, status, _MAX_REPLAY_SECONDS))
            except IndexError:
                if index <= first:
                    raise SourceError(f"{source.name} has no frame that can be read") from None
                index, direction = min(index, source.frame_count or index) - 1, -1
            except SourceError as error:
                channel.report_error(error)
                index += direction
                if index < first or not channel.status.same_orders(status):
                    if self._shown is None or self._shown.plan != self.analysis.plan:
                        raise
                    return self._publish(self._shown)  # The seek is answered with the frame that is showing.

    def _compute(self, index: int, status: PlayerStatus, max_replay_seconds: float) -> FrameResult:
        """The exact result for a frame or, if the replay would take too long, what is known without one."""
        inspector, source, paused = self._inspector, self.analysis.source, not status.state.playing
        trace, views = status.intent.needs_trace or paused, status.intent.needs_views or paused
        if prefetched := self._prefetched.get(index):
            return prefetched
        if inspector.delay(index) > max_replay_seconds:
            return inspector.glance(source.read(index), trace=trace)
        inspector.prepare(index)
        return inspector.exact(source.read(index), trace=trace, views=views)

    def _publish(self, result: FrameResult) -> None:
        self._shown, self._index = result, result.frame.index
        self._channel.publish(result=result, answered_seek=self._answered_seek)

    def _play_next_frame(self, shown: FrameResult, status: PlayerStatus) -> None:
        """Compute the next frame, and publish it when it is due."""
        source, speed, loop = self.analysis.source, status.intent.speed, status.intent.loop
        if self._clock is None or self._clock.speed != speed:
            self._clock = _PlaybackClock(monotonic(), shown.frame.time, speed)
        clock, index = self._clock, self._index + 1
        if clock.now() - shown.frame.time > _MAX_LAG_SECONDS * speed + 1 / source.fps:
            due = source.index_at(clock.now())
            # Skipping past the analysis would lose the identities, so playback slows down instead.
            index = max(index, due if shown.tracks is None else min(due, self.analysis.log.stop - 1))
            if index < due:
                self._clock = None
        if loop and not loop[0] <= index <= loop[1]:
            return self._loop_or_pause(status)
        try:
            result = self._compute(index, status, 0.5 / source.fps / speed)
        except IndexError:
            return self._loop_or_pause(status)
        except SourceError:  # The source lists the damaged frame among its problems.
            self._index = index
            return
        seconds_early = (result.frame.time - clock.now()) / speed
        # Late playback takes the processor from the analysis, if the analysis is far enough on. Up to normal
        # speed it may even trail, since it reuses playback's exact frames. Faster playback skips frames, and
        # needs the analysis to be a second ahead.
        needed_lead = -OFFER_REACH // 2 if result.exact and speed <= 1 else source.fps * speed
        if seconds_early < 0 and self.analysis.reached > index + needed_lead:
            self.analysis.give_way()
        if not self._channel.wait(status, seconds_early):
            self._publish(result)

    def _loop_or_pause(self, status: PlayerStatus) -> None:
        """Handle the end of the source or of the loop."""
        if status.intent.loop is None:
            self._channel.pause()
        elif not self._channel.wait(status, 1 / self.analysis.source.fps / status.intent.speed):
            self._show(status.intent.loop[0], status)

    def _work_while_paused(self, shown: FrameResult, status: PlayerStatus) -> None:
        """Complete the paused frame with its tracks, trace and views, and then prefetch its neighbours."""
        channel, inspector, index = self._channel, self._inspector, shown.frame.index

        def interrupted() -> bool:
            return not channel.status.same_orders(status)

        if shown.trace is not None and shown.views is not None:
            if not self._prefetch_neighbour(shown, interrupted):
                channel.wait(status)
        elif index <= self.analysis.reached or inspector.delay(index) <= _MAX_REPLAY_SECONDS:
            if inspector.prepare(index, interrupted):
                self._publish(inspector.exact(shown.frame))
        elif shown.trace is None or (shown.tracks is None) == (index < self.analysis.log.stop):
            # The frame lacks its trace, or the log has gained or dropped its tracks since it was shown.
            self._publish(inspector.glance(shown.frame))
        else:
            channel.wait(status, _POLL_SECONDS)

    def _prefetch_neighbour(self, shown: FrameResult, interrupted: Callable[[], bool]) -> bool:
        """Compute the next or the previous frame, so that a step is instant. False if both were ready."""
        analysis, index = self.analysis, shown.frame.index
        neighbours = {n: result for n, result in self._prefetched.items() if abs(n - index) == 1}
        self._prefetched = neighbours | {index: shown}
        for neighbour in (index + 1, index - 1):
            if neighbour not in self._prefetched and analysis.first <= neighbour <= analysis.last:
                try:
                    if self._inspector.prepare(neighbour, interrupted):
                        self._prefetched[neighbour] = self._inspector.exact(analysis.source.read(neighbour))
                except (IndexError, SourceError):
                    self._prefetched[neighbour] = None
                return True
        return False
