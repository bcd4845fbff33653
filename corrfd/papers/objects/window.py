"""The window that a filter sees: cutting it from a picture, and sliding filters over a whole picture."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.tiled import Correlator
from corrfd.detection.results import Level
from corrfd.features.patches import Octaves, octave_for
from corrfd.papers.alignment import cut_patch
from corrfd.papers.designs import cosine_window

MAX_SIDE = 65
"""The most samples along a side of a window."""
_CONTEXT = 2  # A window is this many times as wide and high as the target.
_FEWEST_SAMPLES, _MOST_SAMPLES = 12, 24  # The side of a square with the target's area.
_FLAT = 0.03  # Contrast that counts as none, as a deviation of the logarithm of grey.
_NEIGHBOURHOOD = 13, 13  # The samples over which contrast is evened out.
_REACH = 12  # Two passes over the neighbourhood see this far.
_EDGE_FADE = 0.04, 0.3, 0.7, 0.96
_LOGARITHMS = np.log1p(np.arange(256, dtype=np.float32))


class TargetShape(NamedTuple):
    """The width and height of a target in a filter's samples."""

    width: float
    height: float

    @classmethod
    def of(cls, boxes: Sequence[Box]) -> Self:
        """The shape for some examples: their median box, at about its own resolution if that is low."""
        w, h = np.median([box[2:] for box in boxes], axis=0).tolist()
        side = (w * h) ** 0.5
        scale = min(max(side, _FEWEST_SAMPLES), _MOST_SAMPLES) / side
        scale = min(scale, (MAX_SIDE - 1) / _CONTEXT / max(w, h))
        return cls(w * scale, h * scale)

    @property
    def window(self) -> tuple[int, int]:
        """The rows and columns of the window around the target. Both are odd, so that it has a middle."""
        rows, columns = (2 * max(round(side * _CONTEXT / 2), 4) + 1 for side in (self.height, self.width))
        return rows, columns

    def step(self, box: Box) -> float:
        """The pixels between samples at which the target has the area of a box."""
        return (box.w * box.h / (self.width * self.height)) ** 0.5

    def cut(self, octaves: Octaves, box: Box) -> np.ndarray:
        """The window around a box of a picture, with `even_contrast`, under a cosine window."""
        rows, columns = (side + 2 * _REACH for side in self.window)
        middle = complex(columns, rows) / 2
        grey = cut_patch(octaves, complex(*box.centre), self.step(box), (rows, columns), middle)
        patch = even_contrast(grey.round().astype(np.uint8))[_REACH:-_REACH, _REACH:-_REACH]
        return patch * cosine_window(self.window)


def even_contrast(grey: np.ndarray) -> np.ndarray:
    """The logarithm of a uint8 picture, less its local mean, over its local deviation.

    Teli normalises a whole patch at once. On a whole frame, that lets any sharp texture outshine the target.
    """
    detail: np.ndarray = cv2.LUT(grey, _LOGARITHMS)
    detail -= cv2.blur(detail, _NEIGHBOURHOOD)
    return detail / cv2.sqrt(cv2.blur(detail * detail, _NEIGHBOURHOOD) + np.float32(_FLAT**2))


class SlidingFilters:
    """Correlates some (filters, rows, columns) taps with whole pictures, after `even_contrast`.

    The taps are scaled so that a response lies between about -1 and 1, as a correlation coefficient does.
    """

    def __init__(self, taps: np.ndarray, shape: TargetShape) -> None:
        kernels = taps * cosine_window(
            shape.window
        )  # The examples lay under this window, and a frame does not.
        kernels /= np.maximum(np.linalg.norm(kernels, axis=(1, 2), keepdims=True), 1e-30)
        self._correlate = Correlator(kernels[:, None] / kernels[0].size ** 0.5, tile=128)
        self._shape = shape

    def level(self, octaves: Octaves, step: float) -> Level:
        """The surfaces on a picture that is sampled every `step` pixels."""
        pictures = octaves.pictures
        octave = octave_for(step, len(pictures))
        height, width = (side << octave for side in pictures[octave].shape)
        small = cv2.resize(pictures[octave], (max(round(width / step), 1), max(round(height / step), 1)))
        picture = even_contrast(small)
        for lines in (picture, picture.T):  # A sharp filter would answer the step to the zeros outside.
            for n, share in enumerate(_EDGE_FADE[: len(lines)]):
                lines[[n, -1 - n]] *= share
        surfaces = self._correlate(picture[None])
        return Level(step * self._shape.height, surfaces, Box(0, 0, width, height))
