"""Playback of a camera or a stream. A pause turns its last ten seconds into a video to step through."""

import threading
from collections import deque
from dataclasses import replace

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.plan import Plan, Seed
from corrfd.analysis.runner import Runner
from corrfd.detection.detector import Detector
from corrfd.errors import CorrfdError, SourceError
from corrfd.sources import Frame, Source
from corrfd.tracking.results import Track
from corrfd_app.playback.channel import PlayerChannel
from corrfd_app.playback.history import FrameHistory
from corrfd_app.playback.seekable import SeekablePlayback
from corrfd_app.playback.status import FrameSpan, PlaybackState, PlayerStatus


class LivePlayback:
    """Tracks the newest frame of a live source, and drops those that arrive in the meantime.

    The frames that it tracks are numbered consecutively, so that the history can be replayed like a video.
    """

    def __init__(self, channel: PlayerChannel, source: Source) -> None:
        self._channel = channel
        self._source = source
        self._newest: deque[Frame] = deque(maxlen=1)
        plan = channel.status.intent.plan
        self._restart(plan, Detector.from_settings(plan.settings), 0)

    def run(self) -> None:
        """Play until the channel is closed."""
        channel = self._channel
        capture = threading.Thread(target=self._capture, name="corrfd capture")
        capture.start()
        try:
            while not (status := channel.status).state.finished:
                if status.state is not PlaybackState.LIVE and self._history:
                    self._review_history()
                elif self._newest:
                    self._track(self._newest.pop(), status)
                else:
                    channel.wait(status, ready=lambda: self._newest)
        finally:
            channel.close()
            self._source.close()
            capture.join()

    def _restart(self, plan: Plan, detector: Detector, index: int) -> None:
        """Start again with no tracks and no history. The next frame gets the number `index`."""
        self._detector, self._runner, self._history = detector, Runner(plan, detector), FrameHistory(index)
        self._runner.next = index
        self._channel.publish(model=detector.model)

    def _capture(self) -> None:
        """Read frames without a break, so that neither a pause nor a slow engine starves a recording."""
        channel = self._channel
        try:
            for frame in self._source:
                self._newest.append(frame)
                channel.notify()
                status = channel.status
                # While the source runs live, `_track` records the frames that need boxes.
                if (recorder := status.intent.recorder) and (status.analysis or not recorder.overlays):
                    recorder.add(frame)
            raise SourceError(f"{self._source.name} has ended")
        except Exception as error:
            channel.disconnected(error)

    def _track(self, frame: Frame, status: PlayerStatus) -> None:
        intent = status.intent
        try:
            if intent.plan != self._runner.plan:
                self._change_plan(intent.plan)
            before = self._runner.checkpoint()
            numbered = replace(frame, index=before.next)
            result = self._runner.advance(numbered, trace=intent.needs_trace, views=intent.needs_views)
        except Exception as error:  # Other settings may get past it, so wait for them.
            self._channel.report_error(error)
            self._channel.wait(status)
            return
        span = FrameSpan(self._history.first, numbered.index, self._history.log)
        self._channel.publish(result=result, answered_seek=intent.seek, live_span=span)
        self._history.add(result, before)
        if intent.recorder and intent.recorder.overlays:
            intent.recorder.add(frame, result.tracks or ())

    def _change_plan(self, requested: Plan) -> None:
        """Use a new plan from the next frame on. Newly drawn boxes are moved to that frame."""
        old, index = self._runner.plan, self._runner.next
        added = [Seed(index, seed.box) for seed in requested.seeds[len(old.seeds) :]]
        if requested.settings == old.settings and added:
            self._runner.plan = replace(requested, seeds=(*old.seeds, *added))
        else:
            try:
                detector = requested.detector_after(old, self._detector)
            except CorrfdError as error:  # The model does not load, so the old plan stays.
                self._channel.report_error(error)
            else:
                kept = _drawn_seeds(self._history.log.tracks_at(index - 1), index) if requested.seeds else []
                self._restart(replace(requested, seeds=(*kept, *added)), detector, index)
        self._channel.correct_plan(requested, self._runner.plan)

    def _review_history(self) -> None:
        """Play the history as a video until the user goes live again, then adopt any change made to it."""
        channel, original = self._channel, self._history_as_analysis()
        playback = SeekablePlayback(channel, original, self._history.last)
        playback.run()
        analysis = playback.analysis
        if analysis is not original and not channel.status.state.finished:
            analysis.finish()
            analysis.wait()
            self._restart(analysis.plan, analysis.detector, analysis.checkpoints.last.next)
            self._runner.restore(analysis.checkpoints.last)
        channel.publish(analysis=None)

    def _history_as_analysis(self) -> Analysis:
        """Wrap the history as an analysis.

        Boxes that were drawn before the history begins are moved to its start, so that they are still
        tracked if a new setting has the history analysed again.
        """
        history, runner = self._history, self._runner
        first, log = history.first, history.log.part(history.first, history.last + 1)
        begun = {event.id for event in log.events_at(first) if event.kind == "begin"}
        older = _drawn_seeds([track for track in log.tracks_at(first) if track.id not in begun], first - 1)
        newer = [seed for seed in runner.plan.seeds if seed.frame >= first]
        plan = replace(runner.plan, seeds=(*older, *newer))
        self._channel.correct_plan(runner.plan, plan)
        runner.plan = plan
        clip = history.clip(self._source.name, self._source.fps)
        checkpoints = history.checkpoints(runner.checkpoint())
        return Analysis(clip, plan, log, checkpoints, first=first, detector=self._detector)


def _drawn_seeds(tracks: list[Track], index: int) -> list[Seed]:
    """Seeds on frame `index` that continue those of the tracks that the user drew."""
    return [Seed(index, track.box) for track in tracks if track.origin == "drawn"]
