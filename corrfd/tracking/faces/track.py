"""A face that is in sight: its filter and its box, and how a frame updates them."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from corrfd.appearance.heads import roll_of
from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.tracking.faces import smoothing
from corrfd.tracking.faces.face_filter import FaceFilter
from corrfd.tracking.faces.person import Person
from corrfd.tracking.faces.tentative import MISS
from corrfd.tracking.filter.mosse import Match, Mosse
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.motion import Motion, part_inside
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Coasting, Correction, MeanPeak, Pairing, Recognition
from corrfd.tracking.results import Track


@packable
@dataclass(slots=True, eq=False)
class FaceTrack:
    """A person's face, from when it comes into sight until it is lost. Times are in seconds."""

    person: Person
    filter: FaceFilter
    steady_box: Box
    """The box of the person's motion with its jitter damped. This is what gets reported."""
    score: float
    """The score of the last detection."""
    eyes: tuple[float, ...]
    """The x and y of both eyes, from the centre of the box and in its sizes. Some models find no eyes."""
    roll: float
    """Clockwise, in radians."""
    checked: float
    """The time at which the face's looks were last found to be the person's."""
    trust: float = 1.0
    """From 0 to 1: how sure it is that the filter has stayed on the same face since then."""
    last_peak: float = 1.0
    """The filter's absolute peak in the frame before."""
    coasting_allowance: float = Coasting.first_allowance
    """How much longer the face may coast. Detections raise it, so a false start soon ends."""
    match: Match = field(init=False, repr=False)
    """The filter's match in the last frame. A track that was just restored has none."""
    has_jumped: bool = field(default=False, init=False)
    """True if that match was suddenly worse, although the face had been still and well followed."""
    covered: float = -1e9
    """When the detector last saw only a part of the face."""

    @classmethod
    def start(cls, person: Person, features: str, frame: FrameSampler, face: Face, now: float) -> Self:
        """Begin to follow a person's face from a detection."""
        box = face.box
        mosse, match = Mosse.start(features, frame, box, Pairing.spread)
        person.motion, person.last_seen, person.life.box = Motion(box), now, box.clipped(*frame.size)
        self = cls(
            person, FaceFilter(mosse), box, face.score, _eyes_in(box, face), roll_of(box, face.eyes), now
        )
        self.match = match
        return self

    @property
    def speed(self) -> float:
        """In widths of the face a second."""
        return math.hypot(*self.person.motion.velocity) / self.person.motion.box.w

    def predicted(self, now: float) -> Box:
        """Return where the face's motion would have taken it."""
        return self.person.motion.predicted(min(now - self.person.last_seen, Correction.max_prediction))

    def locate(self, frame: FrameSampler, now: float) -> None:
        """Run the filter on the next frame. A sudden fall of its peak may mean another face."""
        self.match = self.filter.locate(frame, self.predicted(now), Pairing.spread)
        steadiness = float(
            np.interp(self.match.peak / max(self.last_peak, 1e-6), Recognition.steady_peaks, (0, 1))
        )
        was_calm = self.last_peak > Recognition.low_peak and self.speed < Recognition.walking_speed
        if was_calm:
            self.trust = min(self.trust, steadiness)
        elif steadiness < 1 or self.last_peak <= Recognition.low_peak:
            self.doubt()
        self.has_jumped = was_calm and steadiness < 1
        self.last_peak = self.match.peak

    def doubt(self) -> None:
        """Note that the filter may have slid to another face."""
        self.trust = min(self.trust, Recognition.doubtful_trust)

    def needs_check(self, now: float) -> bool:
        """Return True if the face's looks must be checked in this frame."""
        return self.has_jumped or (self.trust < 1 and now - self.checked >= Recognition.doubtful_interval)

    def matched_box(self) -> Box:
        """Return where the filter puts the face in this frame."""
        return self.filter.box_at(self.match, self.person.motion.box)

    def correct(self, frame: FrameSampler, area: Box, face: Face, rate: float) -> Box:
        """Learn from this frame's detection at the learning `rate`, and return the box to move to."""
        match, mosse, box = self.match, self.filter.mosse, self.matched_box()
        # The detector clips its boxes to the area that it searches, so compare it with that part.
        visible = part_inside(box, area)
        across = (face.box.centre[0] - visible.centre[0]) / box.w
        down = (face.box.centre[1] - visible.centre[1]) / box.h
        is_close = math.hypot(across, down) < Correction.max_distance
        agrees = is_close and match.peak > Correction.min_peak * mosse.mean_peak
        mosse.record_peak(max(match.peak, MeanPeak.floor), MeanPeak.face_rate)
        if agrees:
            gain = max(smoothing.correction_gain(face.score, self.speed), 1 / mosse.frames)
            shift = gain * across, gain * down
            box = smoothing.corrected(box, visible, face.box, shift, gain)
            self.filter.refine(match, box, shift, rate)
        else:
            box, gain = face.box, 1.0
            self.filter.realign(frame, box, rate)
        self.score, self.roll = face.score, math.remainder(roll_of(face.box, face.eyes, self.roll), math.tau)
        self.eyes = smoothing.blended_eyes(self.eyes, _eyes_in(box, face), gain)
        return box

    def can_coast(self, now: float) -> bool:
        """Return True if the filter alone is sure enough of the face, and may still be trusted."""
        return self.coasting_allowance >= now - self.person.last_seen and self.filter.is_reliable(self.match)

    def move(self, box: Box, now: float, evidence: float) -> None:
        """Move to this frame's box. The frame's `evidence` adds to the coasting allowance, or uses it up."""
        person = self.person
        elapsed = max(now - person.last_seen, 1e-3)
        # The scale makes a frame without a detection cost exactly its own duration.
        allowance = self.coasting_allowance + evidence / -MISS * elapsed
        self.coasting_allowance = min(allowance, Coasting.max_allowance)
        person.motion, person.last_seen = person.motion.moved(box, elapsed, Correction.velocity_rate), now
        self.steady_box = smoothing.steadied(self.steady_box, box)

    def report(self, frame: FrameSampler) -> Track:
        """Return the face as the caller sees it, and remember that box for later events."""
        (x, y), (_, _, w, h), life, eyes = self.steady_box.centre, self.steady_box, self.person.life, None
        if self.eyes:
            ax, ay, bx, by = self.eyes
            eyes = (x + ax * w, y + ay * h), (x + bx * w, y + by * h)
        life.box = self.steady_box.clipped(*frame.size)
        return Track(life.id, life.box, self.match.psr, self.score, eyes, "detected", life.state)


def _eyes_in(box: Box, face: Face) -> tuple[float, ...]:
    if face.eyes is None:
        return ()
    (x, y), ((ax, ay), (bx, by)) = box.centre, face.eyes
    return (ax - x) / box.w, (ay - y) / box.h, (bx - x) / box.w, (by - y) / box.h
