"""Follows one drawn target from frame to frame: finds it, decides whether it is lost, and learns from it.

A filter that keeps learning soon learns whatever it has slipped onto, and is then sure of that. So the
follower also keeps an older copy of the target's appearance, its memory, which checks each match and
searches the frame when it disagrees.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from corrfd.boxes import Box, as_box
from corrfd.detection.results import Point
from corrfd.errors import InputError
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.motion import FrameSize, Motion
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Following, Memory, Sizing
from corrfd.tracking.results import Reason, TargetState, View
from corrfd.tracking.target import search
from corrfd.tracking.target.appearance import Sighting, TargetAppearance

_LARGEST_BOX = 100  # times the frame's longer side
_ANYWHERE = 100.0  # a spread so wide that all peaks of a window count alike
_HERE = 0.25  # a spread so narrow that only the peak at one place counts


@packable
@dataclass(eq=False)
class TargetFollower:
    """All that is known about one drawn target."""

    appearance: TargetAppearance
    memory: TargetAppearance
    """The appearance as it was when it was last trusted."""
    motion: Motion
    remembered_box: Box
    """The box at that time."""
    frame_size: FrameSize
    drawn_aspect: float
    """The width of the drawn box over its height."""
    mean_familiarity: float = 1.0
    """The running mean of the memory's relative peak at the match."""
    lowest_peak: float = 1.0
    """The lowest relative peak since the memory was renewed."""
    missed_frames: int = 0
    """The number of frames since the target was last seen."""
    searches: int = 0
    """The number of windows that the memory has searched."""
    reason: Reason | None = None
    sighting: Sighting | None = field(default=None, init=False)
    """The best match in the last frame."""

    @classmethod
    def start(cls, features: str, frame: FrameSampler, drawn: Iterable[float]) -> tuple[Self, TargetState]:
        """Learn the target in a box that the user gave. A box that cannot be followed raises InputError."""
        box, (width, height) = as_box(drawn), frame.size
        where = f"the {width}×{height} frame"
        if min(box.clipped(width, height)[2:]) <= 0:
            raise InputError(f"box {tuple(box)} lies outside {where}")
        if max(box.w, box.h) > _LARGEST_BOX * max(width, height):
            raise InputError(f"box {tuple(box)} is over {_LARGEST_BOX} times the size of {where}")
        appearance, sighting = TargetAppearance.start(features, frame, box)
        self = cls(appearance, appearance.copy(), Motion(box), box, frame.size, box.w / box.h)
        self.sighting = sighting
        return self, TargetState(box, sighting.match.psr, False)

    @property
    def confidence(self) -> float:
        """The last relative peak, up to 1."""
        return min(self.sighting.peak, 1.0) if self.sighting else 0.0

    def view(self) -> View | None:
        """Return the last frame's patch, filter and surface, or None just after a snapshot is restored."""
        mosse, lost = self.appearance.mosse, self.missed_frames > 0
        return self.sighting and mosse.view(self.sighting.match, lost=lost, reason=self.reason)

    def update(self, frame: FrameSampler, learning_rate: float) -> TargetState:
        """Look for the target in the next frame, and learn from it if it is found."""
        if frame.size != self.frame_size:
            self._resize(frame)
        sighting = self._search_nearby(frame)
        familiarity = self.memory.locate_in(sighting.match.window, sighting.centre, _HERE).peak
        self.lowest_peak = min(self.lowest_peak, sighting.peak)
        if self.lowest_peak > Memory.unbroken_peak:
            familiarity = max(familiarity, self.lowest_peak)
        if self.missed_frames or familiarity < Memory.doubt_familiarity:
            found = self._search_from_memory(frame)
            if found and found.peak > familiarity:
                sighting, familiarity, self.mean_familiarity = found, found.peak, 1.0
                self.motion = Motion(_moved(self.remembered_box, found.centre))
                if learning_rate:  # forget what was learned from the wrong thing
                    self.appearance = self.memory.copy()
        self.sighting = sighting
        self.mean_familiarity += Memory.rate * (min(familiarity, 1.0) - self.mean_familiarity)

        if loss := self._reason_for_loss(sighting, familiarity):
            if (
                not self.missed_frames
            ):  # the search that follows fails for other reasons, which hide the cause
                self.reason = "out of frame" if self._is_at_edge else loss
            self.missed_frames += 1
            self.motion = Motion(self.motion.box)
        else:
            self.reason = _reason(sighting, Following.weak_peak, familiarity < Memory.doubt_familiarity)
            self._accept(sighting, familiarity, learning_rate)
        return TargetState(self.motion.box, sighting.match.psr, self.missed_frames > 0, self.reason)

    def _search_nearby(self, frame: FrameSampler) -> Sighting:
        """Return the best peak where the target should be, unless it is weak and a further one is better."""
        appearance, expected = self.appearance, self.motion.predicted(Following.momentum)
        sighting = appearance.locate(frame, expected, Following.spread)
        # An appearance that the memory rejects may have learned what hid the target, so it may not leap.
        if sighting.peak >= Following.weak_peak or self.mean_familiarity < Memory.faint:
            return sighting

        def merit(each: Sighting) -> float:
            distance = math.dist(each.centre, expected.centre) / math.sqrt(expected.w * expected.h)
            return each.peak * (1 + math.exp(-0.5 * (distance / Following.spread) ** 2))

        centres = search.around(expected.centre, appearance.reach(expected))
        rival = max((appearance.locate(frame, _moved(expected, at), _ANYWHERE) for at in centres), key=merit)
        if self._is_found(rival, self._peak_to_be_found()) and merit(rival) > Following.rival_margin * merit(
            sighting
        ):
            return appearance.locate(frame, _moved(expected, rival.centre), _HERE)
        return sighting

    def _search_from_memory(self, frame: FrameSampler) -> Sighting | None:
        """Search a little more of the frame for the target as it is remembered."""
        memory, box = self.memory, self.remembered_box
        has_gone = self._is_at_edge or self.missed_frames >= Memory.late_frames
        needed = _late_peak(memory) if has_gone else Memory.found_peak
        for _ in range(4 if self.missed_frames else 1):
            self.searches += 1
            centre = search.sweep(box.centre, frame.size, memory.reach(box), self.searches)
            found = memory.locate(frame, _moved(box, centre), _ANYWHERE)
            if (
                found.peak > Following.weak_peak
            ):  # a peak off the centre of its window is lower than it could be
                found = memory.locate(frame, _moved(box, found.centre), _HERE)
                if self._is_found(found, needed):
                    return found
        return None

    def _is_found(self, sighting: Sighting, min_peak: float) -> bool:
        return sighting.peak > min_peak and self.appearance.is_distinct(sighting, Following.found_psr)

    def _peak_to_be_found(self) -> float:
        """A longer search meets more chance matches, so the peak that finds a lost target rises with time."""
        if self.missed_frames >= Memory.late_frames:
            return _late_peak(self.memory)
        first = Memory.found_peak if self._is_at_edge else Following.found_peak
        return first + (Memory.found_peak - first) * min(self.missed_frames / Following.long_gone, 1)

    def _reason_for_loss(self, sighting: Sighting, familiarity: float) -> Reason | None:
        """Return why a sighting cannot be taken for the target, or None if it can."""
        inside = self._share_inside(_moved(self.motion.box, sighting.centre))
        if inside < min(Following.min_inside, 0.9 * self._share_inside(self.motion.box)):
            return "out of frame"
        if not self.appearance.is_distinct(sighting):
            return "weak peak"
        is_fading = self.reason and not self.missed_frames
        if sighting.peak < Following.weak_peak and not is_fading and self.appearance.is_hollow(sighting):
            return "weak peak"
        min_peak = self._peak_to_be_found() if self.missed_frames else Following.lost_peak
        if self.missed_frames >= Following.long_gone and familiarity < min_peak:  # only the memory can tell
            return "unfamiliar"
        least = Memory.faint if sighting.peak < Memory.faint else Memory.lost_familiarity
        return _reason(sighting, min_peak, max(familiarity, self.mean_familiarity) < least)

    @property
    def _is_at_edge(self) -> bool:
        return self._share_inside(self.motion.box) < Following.edge_inside

    def _share_inside(self, box: Box) -> float:
        return math.prod(box.clipped(*self.frame_size)[2:]) / (box.w * box.h)

    def _accept(self, sighting: Sighting, familiarity: float, learning_rate: float) -> None:
        """Move to a sighting and learn from it. Now and then, commit a familiar appearance to memory."""
        box = self._resized_box(*self.appearance.learn(sighting, learning_rate))
        box = _moved(box, sighting.centre)
        self.motion = Motion(box) if self.missed_frames else self.motion.moved(box, 1, 1)
        self.missed_frames = 0
        is_due = self.appearance.mosse.frames % Memory.interval == 0
        if is_due and min(familiarity, self.mean_familiarity) > Memory.renew_familiarity:
            self.memory, self.remembered_box, self.lowest_peak = self.appearance.copy(), box, 1.0

    def _resized_box(self, larger: float, wider: float) -> Box:
        """Return the box after a change of size and proportions, unless that makes it tiny or too large."""
        box, (width, height) = self.motion.box, self.frame_size
        stretch = math.sqrt(wider * (self.drawn_aspect * box.h / box.w) ** Sizing.aspect_return)
        w, h = box.w * larger * stretch, box.h * larger / stretch
        is_too_large = w > max(width, box.w) or h > max(height, box.h)
        is_too_small = min(w, h) < min(box.w, box.h, Sizing.min_side)
        return box if is_too_large or is_too_small else Box.around(*box.centre, w, h)

    def _resize(self, frame: FrameSampler) -> None:
        """Move to a frame of another size. It is taken to be stretched, unless a crop matches better."""
        old, new = self.frame_size, frame.size
        stretched = Motion(self.motion.box).resized(old, new)
        if_cropped, if_stretched = (
            self.appearance.locate(frame, motion.box, Following.spread).peak
            for motion in (self.motion, stretched)
        )
        if if_cropped <= max(if_stretched, Following.weak_peak):
            self.motion, self.remembered_box = stretched, Motion(self.remembered_box).resized(old, new).box
            self.drawn_aspect *= new[0] / old[0] * old[1] / new[1]
        self.frame_size = new


def _reason(sighting: Sighting, min_peak: float, is_unfamiliar: bool) -> Reason | None:
    """Return what is wrong with a sighting. A low peak is blamed on the lower of its two factors."""
    if sighting.peak < min_peak:
        return "other colours" if sighting.colour_weight**2 < sighting.peak else "weak peak"
    return "unfamiliar" if is_unfamiliar else None


def _late_peak(memory: TargetAppearance) -> float:
    """Return the relative peak that finds a target which has probably gone for good."""
    return max(Memory.late_peak, Memory.lookalike_peak / memory.mosse.mean_peak)


def _moved(box: Box, centre: Point) -> Box:
    return Box.around(*centre, box.w, box.h)
