"""Tracking a camera or a stream. A pause turns its last ten seconds into a video to review."""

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
from corrfd_app.playback.desk import Desk, Wish
from corrfd_app.playback.history import History
from corrfd_app.playback.review import Review


class Live:
    def __init__(self, desk: Desk, source: Source) -> None:
        self._desk = desk
        self._source = source
        self._detector = desk.detector = Detector.from_settings(desk.wish.plan.settings)
        self._cursor = Runner(desk.wish.plan, self._detector)
        self._history = desk.history = History()
        self._newest: deque[Frame] = deque(maxlen=1)

    def run(self) -> None:
        desk = self._desk
        capture = threading.Thread(target=self._capture, name="corrfd capture")
        capture.start()
        try:
            while not desk.stopped:
                wish = desk.wish
                if (not wish.playing or desk.ended) and self._history:
                    self._pause()
                elif self._newest:
                    self._track(self._newest.pop(), wish)
                else:
                    desk.wait(wish, ready=lambda: bool(self._newest))
        finally:
            desk.stop()
            self._source.close()
            capture.join()

    def _capture(self) -> None:
        """Read all the time, so that a recording loses no frame to a pause, nor a plain one to the engine."""
        desk = self._desk
        try:
            for frame in self._source:
                self._newest.append(frame)
                desk.nudge()
                if (recorder := desk.recorder) and (desk.analysis or not recorder.overlays):
                    recorder.add(frame)
            raise SourceError(f"{self._source.name} has ended")
        except Exception as error:  # the window reports it
            if not desk.stopped:
                desk.ended = True
                desk.report(error)
                desk.ask(playing=False)

    def _track(self, frame: Frame, wish: Wish) -> None:
        desk = self._desk
        try:
            if wish.plan != self._cursor.plan:
                self._revise(wish.plan)
            before = self._cursor.checkpoint()
            moment = self._cursor.advance(
                replace(frame, index=before.next), trace=wish.trace, views=wish.views
            )
        except Exception as error:  # the window reports it, and other settings may get past it
            desk.report(error)
            desk.wait(wish)
            return
        desk.publish(moment, wish.seek)
        self._history.add(moment, before)
        if (recorder := desk.recorder) and recorder.overlays:
            recorder.add(frame, moment.tracks or ())

    def _revise(self, asked: Plan) -> None:
        """Take up a plan from the next frame on. That is also where the boxes drawn since are placed."""
        old, index = self._cursor.plan, self._cursor.next
        added = [Seed(index, seed.box) for seed in asked.seeds[len(old.seeds) :]]
        if asked.settings == old.settings and added:
            self._cursor.plan = replace(asked, seeds=(*old.seeds, *added))
        else:
            try:
                self._detector = self._desk.detector = asked.detector_after(old, self._detector)
            except CorrfdError as error:  # a model that does not load
                self._desk.report(error)
                self._desk.amend(asked, old)
                return
            carried = _seeds(self._history.log.tracks_at(index - 1), index) if asked.seeds else []
            self._cursor = Runner(replace(asked, seeds=(*carried, *added)), self._detector)
            self._cursor.next = index
            self._history = self._desk.history = History()
        self._desk.amend(asked, self._cursor.plan)

    def _pause(self) -> None:
        desk, history, cursor = self._desk, self._history, self._cursor
        first, log = history.first, history.log.part(history.first, history.last + 1)
        # Boxes drawn before the history begins are carried to its start, so that a new setting keeps them.
        begun = {event.id for event in log.events_at(first) if event.kind == "begin"}
        carried = _seeds([track for track in log.tracks_at(first) if track.id not in begun], first - 1)
        plan = replace(cursor.plan, seeds=(*carried, *(s for s in cursor.plan.seeds if s.frame >= first)))
        desk.amend(cursor.plan, plan)
        cursor.plan = plan

        clip = history.clip(self._source.name, self._source.fps)
        checkpoints = history.checkpoints(cursor.checkpoint())
        unchanged = Analysis(clip, plan, log, checkpoints, first=first, detector=self._detector)
        review = Review(desk, unchanged, history.last)
        review.run(lambda wish: wish.playing and not desk.ended)
        analysis = review.analysis
        if analysis is not unchanged and not desk.stopped:
            analysis.finish()
            self._detector = analysis.detector
            self._cursor = Runner(analysis.plan, self._detector)
            self._cursor.restore(analysis.checkpoints.last)
            self._history = desk.history = History()
        analysis.cancel()
        analysis.wait()
        desk.analysis = None


def _seeds(tracks: list[Track], frame: int) -> list[Seed]:
    """Seeds that go on with the drawn objects among some tracks."""
    return [Seed(frame, track.box) for track in tracks if track.origin == "drawn"]
