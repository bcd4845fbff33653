"""One tracked face: its motion, its appearance and its life cycle, and how a frame updates them."""

import math
from dataclasses import dataclass, field
from typing import Self

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.tracking.faces import smoothing
from corrfd.tracking.faces.appearance import FaceAppearance
from corrfd.tracking.faces.tentative import MISS
from corrfd.tracking.filter.mosse import Match, Mosse
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.life_cycle import LifeCycle
from corrfd.tracking.motion import Motion, part_inside
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Coasting, Correction, MeanPeak, Pairing
from corrfd.tracking.results import Track


@packable
@dataclass(slots=True, eq=False)
class FaceTrack:
    """All that is known about one face. Times are in seconds."""

    life: LifeCycle
    motion: Motion
    appearance: FaceAppearance
    steady_box: Box
    """The box of `motion` with its jitter damped. This is what gets reported."""
    score: float
    """The score of the last detection."""
    eyes: tuple[float, ...]
    """The x and y of both eyes, from the centre of the box and in its sizes. It may be empty."""
    last_seen: float
    """The time of the last frame in which the face had a box."""
    coasting_allowance: float = Coasting.first_allowance
    """How much longer the face may coast. Detections raise it, so a false start soon ends."""
    match: Match | None = field(default=None, init=False)
    """The filter's match in the last frame, if it was run."""

    @classmethod
    def start(cls, id: int, features: str, frame: FrameSampler, face: Face, now: float) -> Self:
        """Begin a track at a detection."""
        box = face.box
        mosse, match = Mosse.start(features, frame, box, Pairing.spread)
        life = LifeCycle(id, box, since=now)
        self = cls(life, Motion(box), FaceAppearance(mosse), box, face.score, _eyes_in(box, face), now)
        self.match = match
        return self

    def predicted(self, now: float) -> Box:
        """Return where the face's motion would have taken it."""
        return self.motion.predicted(min(now - self.last_seen, Correction.max_prediction))

    def matched_box(self) -> Box:
        """Return where the filter puts the face in this frame."""
        assert self.match is not None
        return self.appearance.box_at(self.match, self.motion.box)

    def correct(self, frame: FrameSampler, area: Box, face: Face, rate: float) -> Box:
        """Learn from this frame's detection at the learning `rate`, and return the box to move to."""
        match, mosse, box = self.match, self.appearance.mosse, self.matched_box()
        assert match is not None
        # The detector clips its boxes to the area that it searches, so compare it with that part.
        visible = part_inside(box, area)
        across = (face.box.centre[0] - visible.centre[0]) / box.w
        down = (face.box.centre[1] - visible.centre[1]) / box.h
        is_close = math.hypot(across, down) < Correction.max_distance
        agrees = self.life.visible and is_close and match.peak > Correction.min_peak * mosse.mean_peak
        mosse.record_peak(max(match.peak, MeanPeak.floor), MeanPeak.face_rate)
        if agrees:
            speed = math.hypot(*self.motion.velocity) / box.w
            gain = max(smoothing.correction_gain(face.score, speed), 1 / mosse.frames)
            shift = gain * across, gain * down
            box = smoothing.corrected(box, visible, face.box, shift, gain)
            self.appearance.refine(match, box, shift, rate)
        else:
            box, gain = face.box, 1.0
            self.appearance.realign(frame, box, rate)
        self.score = face.score
        eyes = zip(self.eyes, _eyes_in(box, face), strict=True)
        self.eyes = tuple(old + gain * (new - old) for old, new in eyes)
        return box

    def can_coast(self, now: float) -> bool:
        """Return True if the filter alone is sure enough of the face, and may still be trusted."""
        has_time = self.coasting_allowance >= now - self.last_seen
        return has_time and self.match is not None and self.appearance.is_recognisable(self.match)

    def move(self, box: Box, now: float, evidence: float) -> None:
        """Move to this frame's box. The frame's `evidence` adds to the coasting allowance, or uses it up."""
        elapsed = max(now - self.last_seen, 1e-3)
        # The scale makes a frame without a detection cost exactly its own duration.
        allowance = min(self.coasting_allowance + evidence / -MISS * elapsed, Coasting.max_allowance)
        if self.life.visible:
            self.motion = self.motion.moved(box, elapsed, Correction.velocity_rate)
            self.steady_box = smoothing.steadied(self.steady_box, box)
        else:
            self.motion, self.steady_box = Motion(box), box
            allowance = max(allowance, Coasting.first_allowance)
        self.coasting_allowance, self.last_seen = allowance, now

    def report(self, frame: FrameSampler) -> Track:
        """Return the face as the caller sees it, and remember that box for later events."""
        assert self.match is not None
        (x, y), (_, _, w, h), eyes = self.steady_box.centre, self.steady_box, None
        if self.eyes:
            ax, ay, bx, by = self.eyes
            eyes = (x + ax * w, y + ay * h), (x + bx * w, y + by * h)
        self.life.box = self.steady_box.clipped(*frame.size)
        return Track(
            self.life.id, self.life.box, self.match.psr, self.score, eyes, "detected", self.life.state
        )


def _eyes_in(box: Box, face: Face) -> tuple[float, ...]:
    if face.eyes is None:
        return ()
    (x, y), ((ax, ay), (bx, by)) = box.centre, face.eyes
    return (ax - x) / box.w, (ay - y) / box.h, (bx - x) / box.w, (by - y) / box.h
