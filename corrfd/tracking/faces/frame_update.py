"""The steps that take the people of a video through one frame."""

from dataclasses import dataclass, field

import numpy as np

from corrfd.appearance.descriptor import describe
from corrfd.appearance.heads import face_height, roll_of
from corrfd.boxes import Box, iou
from corrfd.detection.model import Model
from corrfd.detection.results import Face
from corrfd.settings import Settings
from corrfd.tracking.clock import FrameClock
from corrfd.tracking.faces import recognition
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.faces.association import pair_visible
from corrfd.tracking.faces.person import Person, likeness
from corrfd.tracking.faces.population import FacePopulation
from corrfd.tracking.faces.second_look import with_second_looks
from corrfd.tracking.faces.tentative import MISS, TentativeTrack, accumulate, detection_evidence, sure_score
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.life_cycle import LifeCycle
from corrfd.tracking.motion import Motion, part_inside
from corrfd.tracking.parameters import Coasting, Confirmation, Recognition, learning_rate_for
from corrfd.tracking.results import Event, EventReason

_NEVER = -1e3  # the evidence for a pair that is ruled out


@dataclass(eq=False)
class _Sighting:
    """A detection whose identity is at stake."""

    face: Face
    run: TentativeTrack
    track: FaceTrack | None
    """The track that lies on it, if any."""
    part_of: Person | None = field(init=False)
    """The person who was here an instant ago, if this is the part of their face that is not covered."""
    roll: float = field(init=False)
    clarity: float = field(init=False)
    descriptor: np.ndarray = field(init=False)
    looks: dict[Person, float] = field(init=False)
    """The evidence, by looks alone, that it is each known person."""


@dataclass
class FrameUpdate:
    """Takes a population through one frame. `run` lists the steps."""

    faces: FacePopulation
    settings: Settings
    model: Model
    image: np.ndarray
    grey: np.ndarray
    clock: FrameClock
    interruption: EventReason | None
    """Why this frame does not follow on from the last, if it does not."""
    is_dropout: bool
    """True if the frame is suddenly dark, so that a face may be there unseen."""

    def __post_init__(self) -> None:
        self._frame, self._now, region = FrameSampler(self.grey), self.clock.now, self.settings.region
        self._area = region.clipped(*self._frame.size) if region else Box(0, 0, *self._frame.size)
        pace = min(Recognition.longest_followed / self.clock.interval, 1)
        self._continuity = 0 if self.interruption else Recognition.continuity * pace**2
        self._events: list[Event] = []

    def run(self, detections: list[Face]) -> list[Event]:
        """Update the people with this frame's detections, and return the events."""
        self._events += self.faces.forget(before=self._now - self.settings.remember)
        tracks = list(self.faces.tracks)
        for track in tracks:
            track.locate(self._frame, self._now)
        detections = with_second_looks(detections, tracks, self.model, self.settings, self.grey)
        for track in () if self.interruption or self.clock.is_slow else tracks:
            detections = self._with_parts_made_whole(detections, track)
        paired = {f: tracks[t] for t, f in pair_visible(tracks, detections, self._area, self._now)}
        self._doubt_crowded(tracks)
        sightings = self._follow_trusted(detections, paired)
        if sightings:
            self._identify(sightings)
        for track in tracks:
            self._coast_or_lose(track, displaced=track in paired.values())
        return self._events

    def _with_parts_made_whole(self, detections: list[Face], track: FaceTrack) -> list[Face]:
        """Turn a detection of just the uncovered part of a tracked face into a weak one of the whole face.

        The track then keeps its size, for as long as weak detections can keep it going.
        """
        whole = part_inside(track.matched_box(), self._area)
        parts = [face for face in detections if recognition.is_part(face.box, whole)]
        if not parts:
            return detections
        track.covered = self._now
        others = [face for face in detections if face not in parts]
        if (iou(whole, [face.box for face in others]) > Coasting.max_iou).any():
            return others
        weak = min(parts[0].score, Confirmation.weak_score * self.settings.threshold)
        return [*others, Face(whole, weak, parts[0].eyes)]

    def _doubt_crowded(self, tracks: list[FaceTrack]) -> None:
        """A filter can slide from one face to another that touches it."""
        if len(tracks) > 1:
            boxes = [track.matched_box() for track in tracks]
            for t in np.flatnonzero((iou(boxes, boxes) > Recognition.crowded_iou).sum(axis=1) > 1):
                tracks[t].doubt()

    def _follow_trusted(self, detections: list[Face], paired: dict[int, FaceTrack]) -> list[_Sighting]:
        """Correct the tracks that need no check. Return the other detections that are taken for faces."""
        follows_on = not (self.interruption or self.clock.is_slow)
        trusted = {f for f, track in paired.items() if follows_on and not track.needs_check(self._now)}
        # One of them is checked in each frame, so that a crowd costs no more than one face.
        due = [f for f in sorted(trusted) if self._now - paired[f].checked >= Recognition.check_interval]
        trusted -= set(sorted(due, key=lambda f: paired[f].checked)[:1])
        for f in sorted(trusted):
            self._correct(paired[f], detections[f])
        rest = {f: face for f, face in enumerate(detections) if f not in trusted}
        earlier = [] if self.interruption else self.faces.tentative
        runs, missed = accumulate(earlier, list(rest.values()), self.settings.threshold, self._now)
        self.faces.tentative = earlier if self.is_dropout and not rest else missed
        self.faces.tentative += [run for run in runs if run.evidence > 0]
        return [
            _Sighting(face, run, paired.get(f))
            for (f, face), run in zip(rest.items(), runs, strict=True)
            if f in paired
            or ((face.score >= self.settings.threshold or run.confirmed) and self._matters(face))
        ]

    def _matters(self, face: Face) -> bool:
        """Return True if a face can begin a track, or else lies where somebody was a moment ago."""
        if self._is_large_enough(face):
            return True
        recent = [p.motion.box for p in self.faces.people if 0 < self._now - p.last_seen < Recognition.moment]
        return bool(iou(face.box, recent).any())

    def _is_large_enough(self, face: Face) -> bool:
        """A face that is cut off may be larger than its box. An object without eyes has its own sizes."""
        box, area = face.box, self._area
        if face.eyes is None or box.y <= area.y or box.y + box.h >= area.y + area.h:
            return True
        return face_height(box, roll_of(box, face.eyes)) >= Confirmation.min_height * self.settings.min_face

    def _identify(self, sightings: list[_Sighting]) -> None:
        """Decide whether each sighting is a known person, a new one, or not yet either."""
        self._describe(sightings)
        tracks = [track for track in self.faces.tracks if track.person.last_seen < self._now]
        absent = list(self.faces.absent)
        evidence = self._evidence(tracks, absent, sightings)
        known = {s: p for p, s in assign(-evidence, 0.0)}
        for s, p in known.items():
            if p < len(tracks):
                self._confirm(tracks[p], sightings[s])
            else:
                self._recover(absent[p - len(tracks)], sightings[s])
        evidence[list(known.values())] = _NEVER
        for s, sighting in enumerate(sightings):
            if s not in known and self._is_new(sighting, evidence[:, s].max(initial=_NEVER)):
                self._begin(sighting)
        for s, p in known.items():
            if p < len(tracks):
                self._review_newcomer(tracks[p], sightings[s])

    def _describe(self, sightings: list[_Sighting]) -> None:
        boxes = []
        for sighting in sightings:
            face, track = sighting.face, sighting.track
            sighting.roll = roll_of(face.box, face.eyes, track.roll if track else 0.0)
            boxes.append(recognition.whole_box(face.box, sighting.roll, self._area))
            expected = track.person.motion.box if track else face.box
            sighting.clarity = recognition.clarity(
                face, boxes[-1], expected, self._area, self.settings.threshold
            )
            sighting.part_of = None if track else self._partly_covered(face.box)
            if sighting.part_of or (track and self._now - track.covered < Recognition.patience):
                sighting.clarity = 0.0
        descriptors = describe(self.image, boxes, [s.roll for s in sightings])
        people = self.faces.people
        last_seen = np.array([person.last_seen for person in people])
        for sighting, descriptor, alike in zip(
            sightings, descriptors, likeness(people, descriptors).T, strict=True
        ):
            sighting.descriptor, sighting.looks = descriptor, {}
            # For a face that is on probation, what counts is how long the others had been away when it came.
            own = sighting.track.person if sighting.track else None
            came = own.first_seen if own and own.is_on_probation(self._now) else self._now
            away = np.where(last_seen < came, came, self._now) - last_seen
            for person, looks in zip(
                people, recognition.evidence_of_looks(alike, away).tolist(), strict=True
            ):
                # An unclear face speaks less for anybody, and less against the track that lies on it.
                is_own = person is own or person is sighting.part_of
                weight = min(sighting.clarity, person.clarity) if looks > 0 or is_own else 1
                sighting.looks[person] = weight * looks

    def _partly_covered(self, box: Box) -> Person | None:
        """Return the person, if any, whose box of an instant ago holds this much smaller one."""
        for person in () if self.interruption else self.faces.people:
            last = person.motion.box
            is_recent = 0 < self._now - person.last_seen < Recognition.patience
            if is_recent and recognition.is_part(box, last):
                return person
        return None

    def _evidence(
        self, tracks: list[FaceTrack], absent: list[Person], sightings: list[_Sighting]
    ) -> np.ndarray:
        """Return the log odds that each of the tracks, and then each absent person, is each sighting."""
        people, faces = [track.person for track in tracks] + absent, [s.face.box for s in sightings]
        if not people:
            return np.zeros((0, len(faces)))
        evidence = np.array([[sighting.looks[person] for sighting in sightings] for person in people])
        evidence += recognition.evidence_of_position(people, faces, len(people), self._now)
        for t, track in enumerate(tracks):
            its_own = np.array([sighting.track is track for sighting in sightings])
            continuity = self._continuity * track.trust
            # A filter that holds its face speaks for the detection under it, and against lookalikes.
            evidence[t] += continuity * (its_own if its_own.any() else -int(track.can_coast(self._now)))
        return evidence

    def _correct(self, track: FaceTrack, face: Face) -> None:
        box = track.correct(self._frame, self._area, face, learning_rate_for(self.settings, "detected"))
        track.move(box, self._now, detection_evidence(face.score, self.settings.threshold))
        self._events += track.person.life.enter("tracked")

    def _confirm(self, track: FaceTrack, sighting: _Sighting) -> None:
        """Go on with a track that has passed a check. Only a clear face restores trust in it."""
        self._correct(track, sighting.face)
        self._settle(sighting)
        track.person.add_look(sighting.descriptor, sighting.clarity)
        track.checked = self._now
        if sighting.clarity > Recognition.clear:
            track.trust = 1.0

    def _recover(self, person: Person, sighting: _Sighting) -> None:
        self.faces.absent.remove(person)
        person.add_look(sighting.descriptor, sighting.clarity)
        self._start_track(person, sighting)
        self._events += person.life.enter("tracked")

    def _is_new(self, sighting: _Sighting, best_evidence: float) -> bool:
        """Return True if a sighting that is nobody known should get an identity now."""
        face, threshold = sighting.face, self.settings.threshold
        if sighting.part_of or not self._is_large_enough(face):
            return False
        whole = recognition.whole_box(face.box, 0.0, self._area)
        if face.eyes and whole.w > Confirmation.lying_down * whole.h and face.score < sure_score(threshold):
            return False
        if self.clock.is_slow or self.interruption:
            return True
        if best_evidence > -Recognition.doubt and self._now - sighting.run.since < Recognition.patience:
            return False
        return sighting.run.confirmed or face.score >= sure_score(threshold)

    def _begin(self, sighting: _Sighting) -> None:
        box, now = sighting.face.box, self._now
        person = Person(
            LifeCycle(self.faces.new_id(), box),
            Motion(box),
            sighting.descriptor[None],
            sighting.clarity,
            box,
            now,
            now,
        )
        self._start_track(person, sighting)
        self._events.append(person.life.event("begin"))

    def _start_track(self, person: Person, sighting: _Sighting) -> None:
        track = FaceTrack.start(person, self.settings.features, self._frame, sighting.face, self._now)
        self.faces.tracks.append(track)
        self._settle(sighting)

    def _settle(self, sighting: _Sighting) -> None:
        self.faces.tentative = [run for run in self.faces.tentative if run is not sighting.run]

    def _review_newcomer(self, track: FaceTrack, sighting: _Sighting) -> None:
        """Give a new face a remembered identity after all. People often come back turned away."""
        newcomer = track.person
        earlier = [person for person in self.faces.absent if person.last_seen < newcomer.first_seen]
        if not earlier or not newcomer.is_on_probation(self._now):
            return
        # Every review is one more chance of a false match, as if there were that many more people.
        chances = Recognition.reviews * len(self.faces.absent)
        position = recognition.evidence_of_position(
            earlier, [newcomer.first_box], chances, newcomer.first_seen
        )
        evidence = position[:, 0] + [sighting.looks[person] for person in earlier]
        if evidence.max() > 0:
            track.person = person = earlier[evidence.argmax()]
            self.faces.absent.remove(person)
            person.motion, person.last_seen = newcomer.motion, self._now
            person.add_look(sighting.descriptor, sighting.clarity)
            track.report(self._frame)  # so that the event has the new box
            self._events += newcomer.life.enter("ended", "recognised") + person.life.enter("tracked")

    def _coast_or_lose(self, track: FaceTrack, *, displaced: bool) -> None:
        """Let a face without a detection follow its filter, which learns nothing and so cannot drift.

        `displaced` is True if there was a detection under the filter.
        """
        now, person = self._now, track.person
        if person.last_seen == now:
            if track.coasting_allowance < 0:  # It has long had nothing but the faintest detections.
                self._events += self.faces.lose(track, "not detected")
            return
        box = person.motion.box if self.is_dropout else track.matched_box()
        reason = self.interruption or self._obstacle(box, displaced)
        if self.is_dropout and not self.interruption:
            track.move(track.predicted(now), now, 0.0)
        elif reason or not track.can_coast(now):
            self._events += self.faces.lose(track, reason or "not detected")
            return
        else:
            track.move(box, now, MISS)
        track.doubt()
        self._events += person.life.enter("coasting")

    def _obstacle(self, box: Box, displaced: bool) -> EventReason | None:
        """Return why no face can be followed in a box, if there is a reason."""
        (x, y), area = box.centre, self._area
        if not (0 <= x - area.x <= area.w and 0 <= y - area.y <= area.h):
            return "out of frame"
        if displaced:
            return "another person"
        others = [t.person.motion.box for t in self.faces.tracks if t.person.last_seen == self._now]
        return "behind another face" if others and iou(box, others).max() > Coasting.max_iou else None
