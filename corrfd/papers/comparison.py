"""Every filter design on one target, side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.results import Point
from corrfd.errors import InputError
from corrfd.features.patches import Octaves
from corrfd.images import to_grey
from corrfd.papers.alignment import cut
from corrfd.papers.designs import DESIGNS, correlate, design_filter, preprocess

SIDE = 64
_SPAN = 2.0  # a patch's side, in sides of a square with the box's area


@dataclass(frozen=True)
class DesignResult:
    """How one design does on the test frame."""

    design: str
    filter: np.ndarray
    """(SIDE, SIDE) float32."""
    surface: np.ndarray
    """(SIDE, SIDE) float32. Designs differ in gain, so show each in its own range."""
    psr: float
    """Of the highest peak, against the whole surface less the 5×5 samples around it."""
    peak: Point
    """Where in the test frame that peak lies."""
    error: float
    """Its distance in pixels from the centre of the test box."""


def _patch(image: np.ndarray, box: Box) -> tuple[np.ndarray, float]:
    """The preprocessed patch around a box, and how many pixels lie between its samples."""
    step = _SPAN * (box.w * box.h) ** 0.5 / SIDE
    patch = cut(Octaves(to_grey(image)), complex(*box.centre), step, (SIDE, SIDE), (1 + 1j) * SIDE / 2)
    return preprocess(patch), step


def compare_designs(
    images: Sequence[np.ndarray],
    boxes: Sequence[Iterable[float]],
    test_image: np.ndarray,
    test_box: Iterable[float],
) -> list[DesignResult]:
    """Build each of `DESIGNS` from a target's boxes in a few frames, and try it around its box in another."""
    if not len(images) or len(images) != len(boxes):
        raise InputError(f"give one box for each of one or more frames, not {len(boxes)} for {len(images)}")
    patches = np.array([_patch(image, as_box(box))[0] for image, box in zip(images, boxes, strict=True)])
    box = as_box(test_box, "test_box")
    test, step = _patch(test_image, box)
    outcomes = []
    for design in DESIGNS:
        taps = design_filter(design, patches)
        surface = correlate(test, taps)
        row, column = divmod(int(surface.argmax()), SIDE)
        shift = complex(column - SIDE // 2, row - SIDE // 2) * step
        ratio = peak_psr(surface, row, column)
        peak = box.centre[0] + shift.real, box.centre[1] + shift.imag
        outcomes.append(DesignResult(design, taps, surface, ratio, peak, abs(shift)))
    return outcomes
