"""One tracked face: a filter that follows it, steered by detections."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.tracking.designs import Design
from corrfd.tracking.mosse import FIRST_MATCH, LEAST_PEAK, Match, Mosse, learning_weight, take_sample
from corrfd.tracking.results import Track
from corrfd.tracking.size import inner_peak
from corrfd.tracking.window import Picture

# Distances are in sizes of the face, and peaks in shares of its usual one.
_SPREAD = 0.8  # of its likely place
_AGREE = 0.35  # a detection further than this from the filter's peak overrules it
_STILL_PLACE, _STILL_SIZE = 0.03, 0.07  # the shown box all but ignores changes well below these
_FOLLOWS = 0.3  # the peak at which the filter, and not a detection, gives the face's motion
_CARRIES = 0.5  # the peak, and inner peak, at which it carries the face alone

_MOST_CREDIT = 1.5  # seconds
_SLOW = 1.5  # sizes a second
_LONGEST_STEP = 0.2  # seconds of motion that are predicted
_UNCHANGED = 0.7  # the absolute peak, and inner peak, that keep an identity between frames far apart in time


@dataclass(slots=True, eq=False)
class TrackedFace:
    id: int
    mosse: Mosse
    box: Box
    """The best estimate, which may reach past the frame."""
    shown: Box
    """The same, steadied."""
    reported: Box
    """That of the last `Track`."""
    score: float
    eyes: tuple[float, ...]
    """Both eyes' x and y, from the box's centre and in its sizes."""
    usual: float
    """Running mean of the peak."""
    seen: float
    """The time of the last frame with a box."""
    offset: tuple[float, float] = (0.0, 0.0)
    """From the filter's peak to where detections put the centre, in sizes."""
    velocity: tuple[float, float] = (0.0, 0.0)
    """Pixels a second."""
    age: int = 1
    """Frames learned."""
    credit: float = 0.0
    """Seconds for which the filter may carry the face without a detection. Detections earn them."""
    lost: float | None = None
    """The time of the first frame without a box, while there is none."""
    match: Match | None = None
    """This frame's, if the filter was run."""

    @classmethod
    def start(cls, id: int, design: Design, picture: Picture, face: Face, time: float) -> Self:
        box = face.box
        sample = take_sample(design, picture, *box.centre, box.w, box.h)
        mosse = Mosse.start(design, sample)
        match = mosse.match(sample, *box.centre, _SPREAD)
        usual = max(FIRST_MATCH * match.peak, LEAST_PEAK)
        return cls(
            id, mosse, box, box, box, face.score, _eyes_in(face, box), usual, time, credit=0.1, match=match
        )

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names = (field.name for field in fields(self) if field.name not in ("mosse", "match"))
        return {name: getattr(self, name) for name in names}, self.mosse.arrays(str(self.id))

    @classmethod
    def unpack(cls, design: Design, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        self = cls(mosse=Mosse.from_arrays(design, arrays, str(header["id"])), **header)
        self.box, self.shown, self.reported = Box(*self.box), Box(*self.shown), Box(*self.reported)
        return self

    def expected(self, time: float) -> Box:
        step = min(time - self.seen, _LONGEST_STEP)
        return self.box.shifted(self.velocity[0] * step, self.velocity[1] * step)

    def look(self, picture: Picture, box: Box, spread: float = _SPREAD) -> Match:
        """Run the filter on the window around a box that may hold this face."""
        x, y = box.centre
        x, y = x - self.offset[0] * box.w, y - self.offset[1] * box.h
        return self.mosse.match(take_sample(self.mosse.design, picture, x, y, box.w, box.h), x, y, spread)

    def peak_box(self, match: Match) -> Box:
        """Where the filter puts the face."""
        w, h = self.box.w, self.box.h
        return Box.around(match.x + self.offset[0] * w, match.y + self.offset[1] * h, w, h)

    def likeness(self, match: Match, box: Box) -> float:
        """The filter's response at a box, against its usual peak."""
        x, y = box.centre
        return self.mosse.response(match, x - self.offset[0] * box.w, y - self.offset[1] * box.h) / self.usual

    def correct(
        self, picture: Picture, area: Box, face: Face, time: float, evidence: float, rate: float
    ) -> None:
        """Take up a detection. The filter gives the motion, and detections slowly correct place and size."""
        match = self.match
        assert match is not None
        peak = self.peak_box(match)
        # The detector clips its boxes to the area that it searches, so compare like with like.
        inside = part_in(area, peak)
        across = (face.box.centre[0] - inside.centre[0]) / peak.w
        down = (face.box.centre[1] - inside.centre[1]) / peak.h
        agree = match.peak > _FOLLOWS * self.usual and math.hypot(across, down) < _AGREE
        if agree and self.lost is None:
            # Where the filter sees no motion, a detection that differs is mostly noise.
            speed = math.hypot(*self.velocity) / peak.w
            gain = max((0.1 + 0.2 * face.score) * min(0.3 + speed / _SLOW, 1), 1 / (self.age + 1))
            self.offset = self.offset[0] + gain * across, self.offset[1] + gain * down
            # Size has no other source, so a change that is too large for noise is taken up faster.
            wider, taller = face.box.w / max(inside.w, 1), face.box.h / max(inside.h, 1)
            growth = min(gain * (1 + 5 * abs(math.log(wider * taller))), 0.7)
            growth *= (inside.w * inside.h / (peak.w * peak.h)) ** 4  # a part says little about the whole
            x, y = peak.centre
            box = Box.around(
                x + gain * across * peak.w,
                y + gain * down * peak.h,
                peak.w * wider**growth,
                peak.h * taller**growth,
            )
        else:
            box, self.offset, gain = face.box, (0.0, 0.0), 1.0

        self.age += 1
        self.score = face.score
        self.eyes = tuple(
            old + gain * (new - old) for old, new in zip(self.eyes, _eyes_in(face, box), strict=True)
        )
        self.usual += max(0.1, 1 / self.age) * (max(match.peak, LEAST_PEAK) - self.usual)
        self._move(box, time, evidence)
        weight = learning_weight(rate, self.age)
        if gain == 1:
            self.mosse.learn(
                take_sample(self.mosse.design, picture, *box.centre, box.w, box.h), *box.centre, weight
            )
        else:
            # Learning at the corrected centre moves the filter's peak toward it, and the offset gives way.
            self.mosse.learn(match.sample, *box.centre, weight)
            self.offset = self.offset[0] * (1 - weight), self.offset[1] * (1 - weight)

    def is_unchanged(self) -> bool:
        match = self.match
        return match is not None and min(match.peak, inner_peak(self.mosse, match)) > _UNCHANGED

    def can_carry(self, time: float) -> bool:
        """Whether the filter alone is sure enough of the face."""
        match = self.match
        return (
            match is not None
            and self.credit >= time - self.seen
            and match.psr > 1.3 * self.mosse.design.lost_psr
            and match.peak > _CARRIES * self.usual
            and inner_peak(self.mosse, match) > _CARRIES * self.usual
        )

    def carry(self, time: float) -> None:
        """Follow the filter through a frame without a detection. It learns nothing, so it cannot drift."""
        assert self.match is not None
        self._move(self.peak_box(self.match), time, -0.5)

    def _move(self, box: Box, time: float, evidence: float) -> None:
        step = max(time - self.seen, 1e-3)
        self.credit = min(self.credit + 2 * evidence * step, _MOST_CREDIT)
        (x, y), (old_x, old_y) = box.centre, self.box.centre
        if self.lost is None:
            vx, vy = self.velocity
            self.velocity = vx + 0.4 * ((x - old_x) / step - vx), vy + 0.4 * ((y - old_y) / step - vy)
            self.shown = _steadied(self.shown, box)
        else:
            self.velocity, self.shown, self.credit = (0.0, 0.0), box, max(self.credit, 0.1)
        self.box, self.seen, self.lost = box, time, None

    def stretch(self, across: float, down: float) -> None:
        """Move to a frame of another size."""
        x, y, w, h = self.box
        self.box = self.shown = Box(x * across, y * down, w * across, h * down)
        self.velocity = self.velocity[0] * across, self.velocity[1] * down

    def report(self, size: tuple[int, int]) -> Track:
        assert self.match is not None
        (x, y), (_, _, w, h), (ax, ay, bx, by) = self.shown.centre, self.shown, self.eyes
        eyes = (x + ax * w, y + ay * h), (x + bx * w, y + by * h)
        self.reported = self.shown.clipped(*size)
        return Track(self.id, self.reported, self.match.psr, self.score, eyes)


def part_in(area: Box, box: Box) -> Box:
    return box.shifted(-area.x, -area.y).clipped(area.w, area.h).shifted(area.x, area.y)


def _eyes_in(face: Face, box: Box) -> tuple[float, ...]:
    (x, y), ((ax, ay), (bx, by)) = box.centre, face.eyes
    return (ax - x) / box.w, (ay - y) / box.h, (bx - x) / box.w, (by - y) / box.h


def _steadied(shown: Box, box: Box) -> Box:
    """Move toward `box` by a share that grows with the distance, so noise is damped and motion is not."""
    (x, y), (to_x, to_y) = shown.centre, box.centre
    moved = ((to_x - x) ** 2 + (to_y - y) ** 2) / (box.w * _STILL_PLACE) ** 2
    grown = ((box.w / shown.w - 1) ** 2 + (box.h / shown.h - 1) ** 2) / (2 * _STILL_SIZE**2)
    go, grow = moved / (1 + moved), grown / (1 + grown)
    return Box.around(
        x + go * (to_x - x),
        y + go * (to_y - y),
        shown.w + grow * (box.w - shown.w),
        shown.h + grow * (box.h - shown.h),
    )
