"""Comparing all filter designs on one target: each is trained on a few frames and tested on another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.results import Point
from corrfd.errors import InputError
from corrfd.features.patches import Octaves
from corrfd.images import to_grey
from corrfd.papers.alignment import cut_patch
from corrfd.papers.designs import DESIGNS, correlate, design_filter, preprocess

SIDE = 64
_SPAN = 2.0  # A patch is this many times as wide as a square with the box's area.


@dataclass(frozen=True)
class DesignResult:
    """How one design does on the test frame.

    Attributes
    ----------
    design : str
        The design's name, as `design_filter` takes it.
    filter : (64, 64) float32 array
        The filter's taps.
    surface : (64, 64) float32 array
        Its correlation with the test patch. Designs differ in gain, so show each in its own range.
    psr : float
        The highest peak's peak-to-sidelobe ratio, against the whole surface less 5×5 samples around it.
    peak : (float, float)
        The x and y of that peak in the test frame, in pixels.
    error : float
        The peak's distance from the centre of the test box, in pixels.
    """

    design: str
    filter: np.ndarray
    surface: np.ndarray
    psr: float
    peak: Point
    error: float


def _patch(image: np.ndarray, box: Box) -> tuple[np.ndarray, float]:
    """The preprocessed patch around a box, and how many pixels lie between its samples."""
    step = _SPAN * (box.w * box.h) ** 0.5 / SIDE
    patch = cut_patch(Octaves(to_grey(image)), complex(*box.centre), step, (SIDE, SIDE), (1 + 1j) * SIDE / 2)
    return preprocess(patch), step


def compare_designs(
    images: Sequence[np.ndarray],
    boxes: Sequence[Iterable[float]],
    test_image: np.ndarray,
    test_box: Iterable[float],
) -> list[DesignResult]:
    """Build a filter of each design from a target's boxes in a few frames, and try it on another frame.

    Parameters
    ----------
    images : sequence of arrays
        The training frames, as uint8 (H, W, 3) BGR or (H, W) grey.
    boxes : sequence of (x, y, w, h)
        The target's box in each training frame, in pixels.
    test_image : array
        The frame to search.
    test_box : (x, y, w, h)
        The target's box in it. The search covers a square twice the size of this box.

    Returns
    -------
    list of DesignResult
        One for each of the nine designs.

    Raises
    ------
    InputError
        If an image or a box is not valid, or there is not one box for each of one or more images.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     image = source.read(0).image
    >>> box = (100, 100, 80, 80)
    >>> mosse = compare_designs([image], [box], image, box)[-1]
    >>> mosse.design, mosse.error
    ('mosse', 0.0)
    """
    if not len(images) or len(images) != len(boxes):
        raise InputError(f"give one box for each of one or more frames, not {len(boxes)} for {len(images)}")
    patches = np.array([_patch(image, as_box(box))[0] for image, box in zip(images, boxes, strict=True)])
    box = as_box(test_box, "test_box")
    test, step = _patch(test_image, box)
    results = []
    for design in DESIGNS:
        taps = design_filter(design, patches)
        surface = correlate(test, taps)
        row, column = divmod(int(surface.argmax()), SIDE)
        shift = complex(column - SIDE // 2, row - SIDE // 2) * step
        peak = box.centre[0] + shift.real, box.centre[1] + shift.imag
        results.append(DesignResult(design, taps, surface, peak_psr(surface, row, column), peak, abs(shift)))
    return results
