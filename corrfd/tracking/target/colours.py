"""Which colours belong to a target rather than to its surroundings.

Colours survive the blur and the changes of shape that defeat a filter. The histograms and their score are
those of Bertinetto, Valmadre, Golodetz, Miksik and Torr, "Staple: complementary learners for real-time
tracking", 2016. Here the score multiplies the filter's surface, so it can veto a peak but never make one.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from corrfd.detection.results import Point
from corrfd.kernels.jit import inlined, short_kernel
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Colours

_BINS = 16**3


@packable
@dataclass(frozen=True, slots=True, eq=False)
class ColourHistograms:
    """The colours of a target and of its surroundings. `pixels` are a window's, 2×2 for each cell."""

    shares: np.ndarray
    """(2, bins): the share of each colour in the target, and in its surroundings."""
    size: tuple[float, float]
    """The target's width and height, in cells."""

    def __post_init__(self) -> None:
        if self.shares.shape != (2, _BINS):
            raise ValueError("its histograms have the wrong shape")

    @classmethod
    def start(cls, pixels: np.ndarray, size: tuple[float, float]) -> Self:
        """Count the colours of a target in the centre of a window."""
        return cls(np.zeros((2, _BINS), np.float32), size).learned(pixels, (0.5, 0.5), 1.0)

    def learned(self, pixels: np.ndarray, centre: Point, weight: float) -> Self:
        """Return the running mean after a window whose target is at `centre`, in shares of the window."""
        (x, y), (w, h), side = centre, self.size, len(pixels)
        shares = _blend(self.shares, pixels, x * side, y * side, w, h, Colours.surroundings, weight)
        return type(self)(shares, self.size)

    def scores(self, pixels: np.ndarray) -> np.ndarray:
        """Return, for a box on each cell, the mean probability that its pixels belong to the target."""
        # A box's rim is mostly background, so it is left out. An even side puts the centre where a peak's is.
        inner = [max(2 * round(0.4 * side), 2) for side in self.size]
        return cv2.blur(_probabilities(self.shares, pixels), inner, borderType=cv2.BORDER_REPLICATE)


@inlined
def _bin(pixels: np.ndarray, y: int, x: int) -> int:
    return (pixels[y, x, 0] >> 4) * 256 + (pixels[y, x, 1] >> 4) * 16 + (pixels[y, x, 2] >> 4)


@short_kernel
def _blend(
    shares: np.ndarray,
    pixels: np.ndarray,
    x: float,
    y: float,
    half_w: float,
    half_h: float,
    outer: float,
    rate: float,
) -> np.ndarray:
    """Return `shares` after mixing in the colours in a box, and around it up to `outer` times its size."""
    counts = np.zeros_like(shares)
    totals = np.full(2, 1e-9)
    for row in range(len(pixels)):
        down = abs(row + 0.5 - y) / half_h
        for column in range(len(pixels) if down < outer else 0):
            across = abs(column + 0.5 - x) / half_w
            if across < outer:
                is_outside = across >= 1 or down >= 1
                # The nearer a pixel is to the centre, the more surely it is the target's.
                weight = 1.0 if is_outside else max(1 - 0.75 * (across * across + down * down), 0.0)
                counts[int(is_outside), _bin(pixels, row, column)] += weight
                totals[int(is_outside)] += weight
    for kind in range(2):
        keep, take = np.float32(1 - rate), np.float32(rate / totals[kind])
        for n in range(_BINS):
            share = keep * shares[kind, n] + take * counts[kind, n]
            counts[kind, n] = share if share > np.float32(1e-12) else np.float32(0)  # denormals are slow
    return counts


@short_kernel
def _probabilities(shares: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return each cell's mean probability of being the target. A colour that was never seen has ¼."""
    probability = (shares[0] + np.float32(1e-4)) / (shares[0] + shares[1] + np.float32(4e-4))
    cells = np.zeros((len(pixels) // 2, len(pixels) // 2), np.float32)
    for y in range(len(pixels)):
        for x in range(len(pixels)):
            cells[y // 2, x // 2] += np.float32(0.25) * probability[_bin(pixels, y, x)]
    return cells
