"""One target, any object."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.detection.results import Point
from corrfd.errors import InputError
from corrfd.settings import Settings
from corrfd.tracking import search
from corrfd.tracking.designs import DESIGNS
from corrfd.tracking.mosse import FIRST_MATCH, LEAST_PEAK, Match, Mosse, learning_weight, take_sample
from corrfd.tracking.results import State, View
from corrfd.tracking.size import Size, measure, slope_shape
from corrfd.tracking.window import Picture

# Peaks, as shares of the target's usual one.
_WEAK = 0.58  # below this, search more widely
_LOST = 0.32
_FOUND = 0.4
_FOUND_FAR = 0.65
_HOLLOW = 0.2  # lost too if the inner peak is below this
_EMPTIED = 0.42  # or falls at once to this share of what it was
_LEARN = 0.35, 0.75  # learning fades out between these

_FOUND_PSR = 1.3  # times the design's `lost_psr`

# Distances, in sizes of the target.
_SPREAD = 1.25  # of its likely place
_OFF_CENTRE = 0.25  # a peak further from the middle of its window is looked at again
_FAR = 3.0

_LONG_GONE = 30  # frames
_MOMENTUM = 0.35
_USUAL_RATE = 0.02  # slow, or something that creeps over the target would become usual
_LARGEST = 100  # times the frame's longer side
_SMALLEST = 10.0  # pixels: a side that is shorter takes in its surroundings
_SLIMMEST = 4.0  # so does one that is this many times shorter than the other


@dataclass
class _Course:
    """What a tracker knows apart from its filter."""

    x: float
    y: float
    """The target's centre."""
    w: float
    h: float
    frame: tuple[int, int]
    usual: float
    """Running mean of the peak."""
    inner: float
    """The inner peak when the target was last seen."""
    dx: float = 0.0
    dy: float = 0.0
    """The last step."""
    age: int = 1
    """Frames in which the target was seen."""
    missing: int = 0
    """Frames since the target was seen."""


class Tracker:
    """Follows the object in `box` from `image` on, with an online MOSSE filter and no face detector.

    `features` is "channels", or "grey" for Bolme's plain tracker, which keeps the box's size.
    `learning_rate` is the weight of the newest frame in the filter: 0.025 and 0.125 by default.
    A box with no area, or wholly outside the image, raises `InputError`.
    """

    def __init__(
        self,
        image: np.ndarray,
        box: Iterable[float],
        *,
        features: str = Settings.features,
        learning_rate: float | None = None,
    ) -> None:
        self._configure(Settings(features=features, learning_rate=learning_rate))
        picture, box = Picture(image), as_box(box)
        width, height = picture.size
        if min(box.clipped(width, height)[2:]) <= 0:
            raise InputError(f"box {tuple(box)} lies outside the {width}×{height} frame")
        if max(box.w, box.h) > _LARGEST * max(width, height):
            raise InputError(
                f"box {tuple(box)} is over {_LARGEST} times the size of the {width}×{height} frame"
            )
        self._course = course = _Course(*box.centre, box.w, box.h, picture.size, 0.0, 0.0)
        sample = take_sample(self._design, picture, *box.centre, *self._size())
        self._mosse = Mosse.start(self._design, sample)
        self._match: Match | None = self._mosse.match(sample, *box.centre, _SPREAD)
        self._slope = measure(self._mosse, self._match, None).slope
        course.usual = course.inner = max(FIRST_MATCH * self._match.peak, LEAST_PEAK)
        self.state = State(box, self._match.psr, False)
        """What the last frame gave."""

    def _configure(self, settings: Settings) -> None:
        self._design = DESIGNS[settings.features]
        self._rate = settings.learning_rate

    def update(self, image: np.ndarray) -> State:
        """Find the target in the next frame. The frame may differ in size from the last."""
        picture = Picture(image)
        if picture.size != self._course.frame:
            self._resize(picture)
        course = self._course
        match = self._match = self._find(picture)
        likeness = match.peak / course.usual
        size = measure(self._mosse, match, self._slope)
        least_psr = self._design.lost_psr * (_FOUND_PSR if course.missing > 2 else 1)
        lost = (
            likeness < (self._to_be_found() if course.missing else _LOST)
            or size.inner_peak < max(_HOLLOW * course.usual, _EMPTIED * course.inner)
            or match.psr < least_psr
            or self._is_leaving(match)
        )
        if lost:
            course.missing += 1
            course.dx = course.dy = 0.0
        else:
            self._move(match, likeness, size)
        box = self.state.box if lost else Box.around(course.x, course.y, course.w, course.h)
        self.state = State(box, match.psr, lost)
        return self.state

    @property
    def confidence(self) -> float:
        """From 0 to 1: the last peak against the target's usual one."""
        return min(self._match.peak / self._course.usual, 1.0) if self._match else 0.0

    def view(self) -> View | None:
        """The last frame's patch, filter and surface. None if there has been no frame since `unpack`."""
        return self._match and self._mosse.view(self._match, lost=self.state.lost)

    def pack(self, name: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """All state, as JSON values and arrays whose keys start with `name`."""
        header = {"course": dict(vars(self._course)), "box": self.state.box}
        return header, self._mosse.arrays(name) | {f"{name}.slope": self._slope}

    @classmethod
    def unpack(
        cls, settings: Settings, name: str, header: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> Self:
        self = cls.__new__(cls)
        self._configure(settings)
        self._course = course = replace(_Course(**header["course"]), frame=tuple(header["course"]["frame"]))
        self._mosse = Mosse.from_arrays(self._design, arrays, name)
        self._slope = np.array(arrays[f"{name}.slope"], np.float32).reshape(slope_shape(self._design))
        self._match = None
        self.state = State(Box(*header["box"]), 0.0, course.missing > 0)
        return self

    def _size(self) -> tuple[float, float]:
        """What the filter takes for the target: its box, widened if that is tiny or thin."""
        w, h = self._course.w, self._course.h
        return max(w, h / _SLIMMEST, _SMALLEST), max(h, w / _SLIMMEST, _SMALLEST)

    def _to_be_found(self) -> float:
        """The longer the search, the more chance matches it meets, until a near one counts as a far one."""
        return _FOUND + (_FOUND_FAR - _FOUND) * min(self._course.missing / _LONG_GONE, 1)

    def _distance(self, match: Match, x: float, y: float) -> float:
        w, h = self._size()
        return math.hypot((match.x - x) / w, (match.y - y) / h)

    def _look(self, picture: Picture, place: Point, spread: float = 100.0) -> Match:
        return self._mosse.match(take_sample(self._design, picture, *place, *self._size()), *place, spread)

    def _find(self, picture: Picture) -> Match:
        """The best peak where the target should be, unless that is weak and one further off is better."""
        course = self._course
        expected = course.x + _MOMENTUM * course.dx, course.y + _MOMENTUM * course.dy
        match = self._look(picture, expected, _SPREAD)
        if course.missing or match.peak < _WEAK * course.usual:
            w, h = self._size()
            reach = w * self._design.reach, h * self._design.reach
            if course.missing < 3 or course.missing % 2:
                places = search.around(expected, reach)
            else:
                places = search.anywhere(picture.size, reach, course.missing // 2)

            def worth(match: Match) -> float:
                return match.peak * (1 + math.exp(-0.5 * (self._distance(match, *expected) / _SPREAD) ** 2))

            rival = max((self._look(picture, place) for place in places), key=worth)
            needs = self._to_be_found() if self._distance(rival, *expected) < _FAR else _FOUND_FAR
            if (
                worth(rival) > worth(match)
                and rival.peak > needs * course.usual
                and rival.psr > _FOUND_PSR * self._design.lost_psr
            ):
                match = rival
        if self._distance(match, *match.sample.extent.centre) > _OFF_CENTRE:
            match = self._look(picture, (match.x, match.y), 0.3)
        return match

    def _is_leaving(self, match: Match) -> bool:
        """Whether most of the target is outside the frame, and more of it than before."""
        course = self._course
        now, before = (
            math.prod(Box.around(x, y, course.w, course.h).clipped(*course.frame)[2:])
            for x, y in ((match.x, match.y), (course.x, course.y))
        )
        return now < 0.4 * course.w * course.h and now < 0.9 * before

    def _move(self, match: Match, likeness: float, size: Size) -> None:
        """Accept a match, and learn from it as far as it can be trusted."""
        course, design = self._course, self._design
        if not course.missing:
            course.dx, course.dy = match.x - course.x, match.y - course.y
        course.x, course.y, course.missing = match.x, match.y, 0
        course.age += 1
        course.inner = size.inner_peak
        course.usual += max(_USUAL_RATE, 1 / course.age) * (match.peak - course.usual)
        trust = min(max((likeness - _LEARN[0]) / (_LEARN[1] - _LEARN[0]), 0), 1)

        zoom = size.zoom ** ((1 + trust) / 2)
        fits = course.w * zoom <= course.frame[0] or course.h * zoom <= course.frame[1]
        if (zoom > 1 and fits) or (zoom < 1 and max(course.w, course.h) * zoom >= _SMALLEST):
            course.w, course.h = course.w * zoom, course.h * zoom

        rate = learning_weight(design.learning_rate if self._rate is None else self._rate, course.age)
        self._mosse.learn(match.sample, match.x, match.y, trust * rate)
        if design.support is not None:
            self._slope = self._slope + np.float32(trust * rate) * (size.slope - self._slope)

    def _resize(self, picture: Picture) -> None:
        course = self._course
        across, down = picture.size[0] / course.frame[0], picture.size[1] / course.frame[1]
        before = replace(course, frame=picture.size)
        stretched = replace(
            before,
            x=course.x * across,
            y=course.y * down,
            w=course.w * across,
            h=course.h * down,
            dx=0.0,
            dy=0.0,
        )
        # The frame may have been cropped or padded instead.
        self._course = before
        unmoved = self._look(picture, (before.x, before.y), _SPREAD).peak
        self._course = stretched
        moved = self._look(picture, (stretched.x, stretched.y), _SPREAD).peak
        if unmoved > max(moved, _FOUND_FAR * course.usual):
            self._course = before
