"""A closer look at a peak: how large the target is there, and whether its inside matches too."""

import math
from typing import NamedTuple

import numpy as np

from corrfd.kernels.jit import short_kernel
from corrfd.tracking.designs import Design
from corrfd.tracking.mosse import MIDDLE, Match, Mosse
from corrfd.tracking.window import resample

_STEP = 1.08
_STIFFNESS = 0.1  # curvature added to the parabola over sizes, so that a flat one moves nothing
_INNER = 8  # side in cells of the part of the filter that lies well inside the target


class Size(NamedTuple):
    zoom: float
    """How much larger the target is than the window assumed."""
    inner_peak: float
    slope: np.ndarray
    """The features of a larger patch less those of a smaller one."""


def slope_shape(design: Design) -> tuple[int, ...]:
    return (0,) if design.support is None else (design.shape[0], MIDDLE, MIDDLE)


def measure(mosse: Mosse, match: Match, usual_slope: np.ndarray | None) -> Size:
    """Lay a parabola through the filter's answers at three sizes. An unbounded filter keeps its size.

    Even at the right size the parabola leans a little, which would shrink or swell a still target for ever.
    `usual_slope`, the mean slope of what the filter has learned, cancels that.
    """
    if mosse.design.support is None:
        return Size(1.0, match.peak, np.empty(0, np.float32))
    patches = _patches(mosse.design, match, (1 / _STEP, 1.0, _STEP))
    slope = patches[2] - patches[0]
    (smaller, _), (same, inner), (larger, _) = (_answer(mosse, patch) for patch in patches)
    lean = larger - smaller - _answer(mosse, slope if usual_slope is None else usual_slope)[0]
    curvature = max(2 * same - smaller - larger, 0) + _STIFFNESS * abs(same) + 1e-20
    return Size(_STEP ** min(max(lean / (2 * curvature), -1), 1), inner, slope)


def inner_peak(mosse: Mosse, match: Match) -> float:
    """The peak, had the whole filter matched as well as its part inside the target does.

    The support reaches past the target, so a still background keeps up a peak after the target has gone.
    """
    if mosse.design.support is None:
        return match.peak
    return _answer(mosse, _patches(mosse.design, match, (1.0,))[0])[1]


def _patches(design: Design, match: Match, sizes: tuple[float, ...]) -> np.ndarray:
    window = match.sample.window
    left, top, width, height = match.sample.extent
    x, y = (match.x - left) / width * len(window), (match.y - top) / height * len(window)
    side = MIDDLE * design.cell
    patches = np.empty((len(sizes), *slope_shape(design)), np.float32)
    for n, size in enumerate(sizes):
        length = side * size
        design.describe(resample(window, x - length / 2, y - length / 2, length, length, side), patches[n])
    return patches


def _answer(mosse: Mosse, patch: np.ndarray) -> tuple[float, float]:
    design = mosse.design
    return _responses(patch, mosse.taps, design.window, _INNER, design.gain * design.cells)


@short_kernel
def _responses(
    features: np.ndarray, taps: np.ndarray, window: np.ndarray, inner: int, gain: float
) -> tuple[float, float]:
    """The response to a patch of taps scaled to a norm of `gain`, and what their middle makes of it."""
    channels, side, _ = taps.shape
    inside = np.zeros((side, side), np.float32)
    for row in range((side - inner) // 2, (side + inner) // 2):
        for column in range((side - inner) // 2, (side + inner) // 2):
            inside[row, column] = 1
    flags, middle = inside.reshape(-1), window.shape[1] // 2
    whole = part = energy = part_energy = np.float32(0)
    for channel in range(channels):
        values, h = features[channel].reshape(-1), taps[channel].reshape(-1)
        mean = np.float32(0)
        for n in range(len(h)):
            mean += values[n]
        mean /= np.float32(len(h))
        weight = window[channel, middle, middle]
        for n in range(len(h)):
            product = (values[n] - mean) * weight * h[n]
            whole += product
            part += product * flags[n]
            energy += h[n] * h[n]
            part_energy += h[n] * h[n] * flags[n]
    norm = math.sqrt(energy) + 1e-20
    # A target that is flat inside has nothing to say there, and leans on the whole.
    return float(gain * whole / norm), float(gain * (part + 0.1 * whole) / (part_energy / norm + 0.1 * norm))
