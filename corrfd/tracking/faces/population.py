"""All the face tracks of a video, and the steps that take them through one frame."""

from dataclasses import dataclass, field

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.settings import Settings
from corrfd.tracking.clock import FrameClock
from corrfd.tracking.faces import association
from corrfd.tracking.faces.tentative import MISS, TentativeTrack, accumulate, detection_evidence
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.motion import FrameSize
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Coasting, Pairing, Timing, learning_rate_for
from corrfd.tracking.results import Event


@packable
@dataclass
class FacePopulation:
    """The faces that are in sight or remembered, and the detections that may become faces."""

    tracks: list[FaceTrack] = field(default_factory=list)
    tentative: list[TentativeTrack] = field(default_factory=list)
    last_id: int = 0
    """The last identity that was given out. Drawn targets are numbered in the same series."""

    def new_id(self) -> int:
        """Return an identity that has not been used."""
        self.last_id += 1
        return self.last_id

    def resize(self, old: FrameSize, new: FrameSize) -> None:
        """Move all faces to a frame that has been stretched to another size."""
        self.tentative = []
        for track in self.tracks:
            track.motion = track.motion.resized(old, new)
            track.steady_box = track.motion.box


class FrameUpdate:
    """Takes a population through one frame. `run` lists the steps."""

    def __init__(
        self, faces: FacePopulation, settings: Settings, frame: FrameSampler, clock: FrameClock
    ) -> None:
        self._faces, self._settings, self._frame = faces, settings, frame
        self._now, self._continuity = clock.now, clock.continuity
        self._area = settings.region.clipped(*frame.size) if settings.region else Box(0, 0, *frame.size)
        self._events: list[Event] = []

    def run(self, detections: list[Face]) -> list[Event]:
        """Update the tracks with this frame's detections, and return the events."""
        for track in self._faces.tracks:
            track.match = None
            if track.life.visible:
                track.match = track.appearance.locate(self._frame, track.predicted(self._now), Pairing.spread)
        self._end_stale()
        visible = [track for track in self._faces.tracks if track.life.visible]
        pairs = association.pair_visible(visible, detections, self._area, self._now)
        for t, f in pairs:
            self._correct(visible[t], detections[f])
        taken = {f for _, f in pairs}
        self._recover_or_begin([face for f, face in enumerate(detections) if f not in taken])
        for track in visible:
            self._coast_or_lose(track)
        return self._events

    def _end_stale(self) -> None:
        """End the tracks that have been out of sight for too long to be recognised by their position."""
        is_time_lapse = self._continuity == "time-lapse"
        for track in self._faces.tracks:
            if track.match:
                is_stale = is_time_lapse and not track.appearance.is_unchanged(track.match)
            else:
                is_stale = self._now - track.life.since > Timing.memory
            if is_stale:
                self._events += track.life.enter("ended", self._now)
        self._faces.tracks = [track for track in self._faces.tracks if track.life.state != "ended"]
        if is_time_lapse:
            self._faces.tentative = []

    def _correct(self, track: FaceTrack, face: Face) -> None:
        box = track.correct(self._frame, self._area, face, learning_rate_for(self._settings, "detected"))
        track.move(box, self._now, detection_evidence(face.score, self._settings.threshold))
        if not track.life.visible:
            track.report(self._frame)  # so that the event has the new box
        self._events += track.life.enter("tracked", self._now)

    def _recover_or_begin(self, faces: list[Face]) -> None:
        """Decide whether each detection without a track is a known face, a new one, or not yet either."""
        now, threshold, known = self._now, self._settings.threshold, self._faces
        seen, missed = accumulate(known.tentative, faces, threshold)
        sure = [n for n, face in enumerate(faces) if face.score >= threshold or seen[n].confirmed]
        absent = [track for track in known.tracks if track.last_seen < now]
        used = set()
        sure_faces = [faces[n] for n in sure]
        for t, f, match in association.reidentify(absent, sure_faces, self._frame, self._area, now):
            track = absent[t]
            # A filter that still holds its face where it was is not called away by a lookalike.
            if not (track.match and track.match.peak > match.peak and track.can_coast(now)):
                track.match = match
                self._correct(track, faces[sure[f]])
                used.add(sure[f])
        for n in sure:
            # A frame with no recent past has nothing else to go by, and may be all there is.
            is_proven = seen[n].confirmed or self._continuity != "continuous"
            if n not in used and is_proven and self._is_large_enough(faces[n]):
                track = FaceTrack.start(known.new_id(), self._settings.features, self._frame, faces[n], now)
                known.tracks.append(track)
                self._events.append(track.life.event("begin"))
                used.add(n)
        known.tentative = missed + [new for n, new in enumerate(seen) if n not in used and new.evidence > 0]

    def _is_large_enough(self, face: Face) -> bool:
        """The detector also finds faces a little below `min_face`. They keep a track, but begin none.

        A detection without eyes is another object, whose model has sizes of its own.
        """
        box = face.box
        is_clipped = box.y <= self._area.y or box.y + box.h >= self._area.y + self._area.h
        return face.eyes is None or is_clipped or box.h >= self._settings.min_face

    def _coast_or_lose(self, track: FaceTrack) -> None:
        """Let a face without a detection follow its filter, which learns nothing and so cannot drift."""
        now = self._now
        if track.last_seen < now and track.can_coast(now) and self._is_in_the_open(track.matched_box()):
            track.move(track.matched_box(), now, MISS)
            self._events += track.life.enter("coasting", now)
        elif track.last_seen < now or track.coasting_allowance < 0:
            self._events += track.life.enter("lost", now)

    def _is_in_the_open(self, box: Box) -> bool:
        """Return True if a box is centred in the searched area, and is not on the face of another track."""
        (x, y), area = box.centre, self._area
        others = [track.motion.box for track in self._faces.tracks if track.last_seen == self._now]
        is_inside = 0 <= x - area.x <= area.w and 0 <= y - area.y <= area.h
        return is_inside and not (others and iou(box, others).max() > Coasting.max_iou)
