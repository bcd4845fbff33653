"""Follows one drawn target from frame to frame: finds it, decides whether it is lost, and learns from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.detection.results import Point
from corrfd.errors import InputError
from corrfd.tracking.filter.mosse import Match, Mosse
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.filter.size import SizeEstimate, estimate_size
from corrfd.tracking.motion import FrameSize, Motion
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Following, MeanPeak, Sizing
from corrfd.tracking.results import TargetState, View
from corrfd.tracking.target import search

_LARGEST_BOX = 100  # times the frame's longer side
_ANYWHERE = 100.0  # a spread so wide that all peaks of a window count alike


@packable
@dataclass(eq=False)
class TargetFollower:
    """All that is known about one drawn target."""

    mosse: Mosse
    motion: Motion
    frame_size: FrameSize
    mean_slope: np.ndarray
    """The running mean of `SizeEstimate.slope`."""
    inner_peak: float
    """The inner peak when the target was last seen."""
    missed_frames: int = 0
    """The number of frames since the target was last seen."""
    match: Match | None = field(default=None, init=False)
    """The match in the last frame."""

    @classmethod
    def start(cls, features: str, frame: FrameSampler, drawn: Iterable[float]) -> tuple[Self, TargetState]:
        """Learn the target in a box that the user gave. A box that cannot be followed raises InputError."""
        box, (width, height) = as_box(drawn), frame.size
        where = f"the {width}×{height} frame"
        if min(box.clipped(width, height)[2:]) <= 0:
            raise InputError(f"box {tuple(box)} lies outside {where}")
        if max(box.w, box.h) > _LARGEST_BOX * max(width, height):
            raise InputError(f"box {tuple(box)} is over {_LARGEST_BOX} times the size of {where}")
        mosse, match = Mosse.start(features, frame, _padded(box), Following.spread)
        self = cls(mosse, Motion(box), frame.size, estimate_size(mosse, match, None).slope, mosse.mean_peak)
        self.match = match
        return self, TargetState(box, match.psr, False)

    @property
    def confidence(self) -> float:
        """The last relative peak, up to 1."""
        return min(self.match.peak / self.mosse.mean_peak, 1.0) if self.match else 0.0

    def view(self) -> View | None:
        """Return the last frame's patch, filter and surface, or None just after a snapshot is restored."""
        return self.match and self.mosse.view(self.match, lost=self.missed_frames > 0)

    def update(self, frame: FrameSampler, learning_rate: float) -> TargetState:
        """Look for the target in the next frame, and learn from it if it is found."""
        if frame.size != self.frame_size:
            self._resize(frame)
        match = self.match = self._find(frame)
        size = estimate_size(self.mosse, match, self.mean_slope)
        limits = Following.keep
        if self.missed_frames:
            psr = Following.found_psr if self.missed_frames > 2 else limits.psr
            limits = limits._replace(peak=self._peak_to_be_found(), psr=psr)
        if (
            self.mosse.accepts(match, size.inner_peak, limits)
            and size.inner_peak >= Following.inner_drop * self.inner_peak
            and not self._is_leaving(match)
        ):
            self._accept(match, size, learning_rate)
        else:
            self.missed_frames += 1
            self.motion = Motion(self.motion.box)
        return TargetState(self.motion.box, match.psr, self.missed_frames > 0)

    def _peak_to_be_found(self) -> float:
        """A longer search meets more chance matches, so in the end a near one needs as much as a far one."""
        share = min(self.missed_frames / Following.long_gone, 1)
        return Following.found_peak + (Following.found_far_peak - Following.found_peak) * share

    def _find(self, frame: FrameSampler) -> Match:
        """Return the best peak where the target should be, unless it is weak and a further one is better."""
        mosse, parameters = self.mosse, self.mosse.design.parameters
        _, _, w, h = expected = _padded(self.motion.predicted(Following.momentum))

        def distance(match: Match, point: Point) -> float:
            return math.hypot((match.x - point[0]) / w, (match.y - point[1]) / h)

        def merit(match: Match) -> float:
            return match.peak * (
                1 + math.exp(-0.5 * (distance(match, expected.centre) / Following.spread) ** 2)
            )

        match = mosse.locate(frame, expected, Following.spread)
        if self.missed_frames or match.peak < Following.weak_peak * mosse.mean_peak:
            reach = w * parameters.reach, h * parameters.reach
            if self.missed_frames < 3 or self.missed_frames % 2:
                centres = search.around(expected.centre, reach)
            else:
                centres = search.sweep(frame.size, reach, self.missed_frames // 2)
            rival = max((mosse.locate(frame, Box.around(*at, w, h), _ANYWHERE) for at in centres), key=merit)
            is_near = distance(rival, expected.centre) < Following.far
            needed = self._peak_to_be_found() if is_near else Following.found_far_peak
            is_strong = rival.peak > needed * mosse.mean_peak
            if is_strong and rival.psr > Following.found_psr * parameters.min_psr:
                match = max(match, rival, key=merit)
        if distance(match, match.window.extent.centre) > Following.recentre:
            match = mosse.locate(frame, Box.around(match.x, match.y, w, h), 0.3)
        return match

    def _is_leaving(self, match: Match) -> bool:
        """Return True if most of the target is outside the frame, and more of it than before."""
        box = self.motion.box
        moved = Box.around(match.x, match.y, box.w, box.h)
        now, before = (math.prod(each.clipped(*self.frame_size)[2:]) for each in (moved, box))
        return now < 0.4 * box.w * box.h and now < 0.9 * before

    def _accept(self, match: Match, size: SizeEstimate, learning_rate: float) -> None:
        """Move to a match, and learn from it as far as it can be trusted."""
        low, high = Following.learning_peaks
        trust = min(max((match.peak / self.mosse.mean_peak - low) / (high - low), 0), 1)
        (_, _, w, h), zoom = self.motion.box, size.zoom ** ((1 + trust) / 2)
        fits = w * zoom <= self.frame_size[0] or h * zoom <= self.frame_size[1]
        if (zoom > 1 and fits) or (zoom < 1 and max(w, h) * zoom >= Sizing.min_side):
            w, h = w * zoom, h * zoom
        box = Box.around(match.x, match.y, w, h)
        self.motion = Motion(box) if self.missed_frames else self.motion.moved(box, 1, 1)
        self.missed_frames, self.inner_peak = 0, size.inner_peak
        self.mosse.record_peak(match.peak, MeanPeak.drawn_rate)
        weight = trust * self.mosse.learning_weight(learning_rate)
        self.mosse.learn(match.window, (match.x, match.y), weight)
        self.mean_slope = self.mean_slope + np.float32(weight) * (size.slope - self.mean_slope)

    def _resize(self, frame: FrameSampler) -> None:
        """Move to a frame of another size. It is taken to be stretched, unless a crop matches better."""
        stretched = Motion(self.motion.box).resized(self.frame_size, frame.size)
        if_cropped, if_stretched = (
            self.mosse.locate(frame, _padded(motion.box), Following.spread).peak
            for motion in (self.motion, stretched)
        )
        if if_cropped <= max(if_stretched, Following.found_far_peak * self.mosse.mean_peak):
            self.motion = stretched
        self.frame_size = frame.size


def _padded(box: Box) -> Box:
    """Return what the filter takes for the target: its box, widened if that is tiny or thin."""
    least = max(box.w / Sizing.max_aspect, box.h / Sizing.max_aspect, Sizing.min_side)
    return Box.around(*box.centre, max(box.w, least), max(box.h, least))
