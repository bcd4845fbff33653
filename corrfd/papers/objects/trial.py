"""Trying all designs on whole frames: learnt ones, far ones, and those with noise or other light."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.results import Level, Point
from corrfd.features.patches import Octaves
from corrfd.papers.designs import DESIGNS, design_filter
from corrfd.papers.objects.training import DEFAULTS, MarkedPicture, cut_examples
from corrfd.papers.objects.window import SlidingFilters, TargetShape

NOISE = 25
"""The deviation of the added noise, in grey levels."""
_MAX_PICTURES = 8  # for each condition


@dataclass(frozen=True)
class Outcome:
    """How one design does under one condition. Each frame is searched whole, at the target's true size."""

    hits: int
    """The number of frames whose highest peak is on the target."""
    frames: int
    psr: float
    """The median peak-to-sidelobe ratio of the highest response on the target."""
    surface: Level
    """The surface of the last frame, around the target."""


@dataclass(frozen=True)
class DesignTrial:
    """One design's filter, and its outcome under each condition."""

    taps: np.ndarray
    outcomes: dict[str, Outcome]


def is_on_target(point: Point, box: Box) -> bool:
    """True if a point lies in the middle half of a box, across and down."""
    (x, y), (middle_x, middle_y) = point, box.centre
    return abs(x - middle_x) <= box.w / 4 and abs(y - middle_y) <= box.h / 4


def with_noise(grey: np.ndarray, box: Box) -> np.ndarray:
    """A picture with white noise added. The same picture always gets the same noise."""
    noise = np.random.default_rng(int(grey.sum())).standard_normal(grey.shape, np.float32)
    return (grey + NOISE * noise).clip(0, 255).astype(np.uint8)


def in_other_light(grey: np.ndarray, box: Box) -> np.ndarray:
    """A picture in which the edge of a shadow crosses the target, with a fifth of the light behind it."""
    across = (np.arange(grey.shape[1], dtype=np.float32) - box.centre[0]) / box.w
    return (grey * (0.6 - 0.4 * np.tanh(8 * across))).round().astype(np.uint8)


_Change = Callable[[np.ndarray, Box], np.ndarray]
LEARNT = "Learnt frames"
_CHANGES: dict[str, _Change] = {
    LEARNT: lambda grey, box: grey,
    "Far frames": lambda grey, box: grey,
    "Far, with noise": with_noise,
    "Far, half in shadow": in_other_light,
}
CONDITIONS = tuple(_CHANGES)


def try_designs(
    examples: Sequence[MarkedPicture],
    far: Sequence[MarkedPicture],
    **parameters: float,
) -> dict[str, DesignTrial]:
    """Build every design from some examples, and try it under each of `CONDITIONS`.

    `far` has the test frames. `parameters` go to `design_filter`.
    """
    patches, shape = cut_examples(examples)
    taps = np.array([design_filter(design, patches, **DEFAULTS | parameters) for design in DESIGNS])
    filters, outcomes = SlidingFilters(taps, shape), {}
    for condition, change in _CHANGES.items():
        pictures = examples if condition == LEARNT else far
        outcomes[condition] = _outcomes(filters, shape, pictures[-_MAX_PICTURES:], change)
    return {
        design: DesignTrial(taps[n], {condition: each[n] for condition, each in outcomes.items()})
        for n, design in enumerate(DESIGNS)
    }


def _outcomes(
    filters: SlidingFilters, shape: TargetShape, pictures: Sequence[MarkedPicture], change: _Change
) -> list[Outcome]:
    """The outcome of each design on some pictures, each of which is changed first."""
    hits, ratios = np.zeros(len(DESIGNS), int), np.zeros((len(pictures), len(DESIGNS)))
    for number, picture in enumerate(pictures):
        box = picture.boxes[0]
        level = filters.level(Octaves(change(picture.grey(), box)), shape.step(box))
        top, left = level.sample(box.x + box.w / 4, box.y + box.h / 4)
        bottom, right = level.sample(box.x + box.w * 3 / 4, box.y + box.h * 3 / 4)
        for n, surface in enumerate(level.surfaces):
            middle = surface[top : bottom + 1, left : right + 1]
            row, column = divmod(int(middle.argmax()), middle.shape[1])
            hits[n] += middle.max() >= surface.max()
            ratios[number, n] = peak_psr(surface, top + row, left + column)
    near = _around(level, box)
    return [
        Outcome(
            int(hits[n]), len(pictures), psr, Level(near.face_height, near.surfaces[n, None], near.extent)
        )
        for n, psr in enumerate(np.median(ratios, axis=0).tolist())
    ]


def _around(level: Level, box: Box) -> Level:
    """The part of a level that lies in a square of three times a box's size."""
    (x, y), reach = box.centre, 1.5 * (box.w * box.h) ** 0.5
    (top, left), (bottom, right) = level.sample(x - reach, y - reach), level.sample(x + reach, y + reach)
    (x0, y0), (x1, y1) = level.position(top - 0.5, left - 0.5), level.position(bottom + 0.5, right + 0.5)
    surfaces = level.surfaces[:, top : bottom + 1, left : right + 1].copy()
    return Level(level.face_height, surfaces, Box(x0, y0, x1 - x0, y1 - y0))
