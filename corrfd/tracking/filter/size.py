"""Looks closely at a peak: how large the target is there, and whether its inside matches too."""

import math
from typing import NamedTuple

import numpy as np

from corrfd.kernels.jit import short_kernel
from corrfd.tracking.filter.mosse import CORE, Match, Mosse
from corrfd.tracking.filter.sampling import resample
from corrfd.tracking.parameters import Sizing

_INNER = 8  # the side, in cells, of the part of the filter that lies well inside the target


class SizeEstimate(NamedTuple):
    """The target's size at a peak."""

    zoom: float
    """How many times larger the target is than the window assumed."""
    inner_peak: float
    slope: np.ndarray
    """The features of a larger patch, less those of a smaller one."""


def estimate_size(mosse: Mosse, match: Match, mean_slope: np.ndarray | None) -> SizeEstimate:
    """Fit a parabola to the filter's responses at three sizes. An unbounded filter keeps its size.

    Even at the right size the parabola leans a little, which would shrink or swell a still target for ever.
    `mean_slope`, the mean slope of the frames that the filter has learned, cancels that.
    """
    if mosse.design.parameters.support is None:
        return SizeEstimate(1.0, match.peak, np.empty(0, np.float32))
    features = [_features_at(mosse, match, zoom) for zoom in (1 / Sizing.step, 1.0, Sizing.step)]
    slope = features[2] - features[0]
    (smaller, _), (same, inner), (larger, _) = (_peaks(mosse, each) for each in features)
    lean = larger - smaller - _peaks(mosse, slope if mean_slope is None else mean_slope)[0]
    curvature = max(2 * same - smaller - larger, 0) + Sizing.stiffness * abs(same) + 1e-20
    return SizeEstimate(Sizing.step ** min(max(lean / (2 * curvature), -1), 1), inner, slope)


def inner_peak(mosse: Mosse, match: Match) -> float:
    """Return the peak that the filter would give if all of it matched as well as its part inside the target.

    The support reaches past the target, so a still background keeps up the peak after the target has gone.
    """
    if mosse.design.parameters.support is None:
        return match.peak
    return _peaks(mosse, _features_at(mosse, match, 1.0))[1]


def _features_at(mosse: Mosse, match: Match, zoom: float) -> np.ndarray:
    patch, (left, top, width, height) = match.window.patch, match.window.extent
    x, y = (match.x - left) / width * len(patch), (match.y - top) / height * len(patch)
    side = CORE * mosse.design.cell
    length, features = side * zoom, np.empty_like(mosse.core)
    mosse.design.extract(resample(patch, x - length / 2, y - length / 2, length, length, side), features)
    return features


def _peaks(mosse: Mosse, features: np.ndarray) -> tuple[float, float]:
    parameters = mosse.design.parameters
    features = features.reshape(mosse.core.shape)  # refuses a slope from a damaged snapshot
    return _responses(features, mosse.core, mosse.design.taper, _INNER, parameters.norm * parameters.cells)


@short_kernel
def _responses(
    features: np.ndarray, taps: np.ndarray, taper: np.ndarray, inner: int, scale: float
) -> tuple[float, float]:
    """Return the peak and the inner peak that `taps`, scaled to a norm of `scale`, give on `features`."""
    channels, side, _ = taps.shape
    inside = np.zeros((side, side), np.float32)
    for row in range((side - inner) // 2, (side + inner) // 2):
        for column in range((side - inner) // 2, (side + inner) // 2):
            inside[row, column] = 1
    flags, middle = inside.reshape(-1), taper.shape[1] // 2
    whole = part = energy = part_energy = np.float32(0)
    for channel in range(channels):
        values, h = features[channel].reshape(-1), taps[channel].reshape(-1)
        mean = np.float32(0)
        for n in range(len(h)):
            mean += values[n]
        mean /= np.float32(len(h))
        weight = taper[channel, middle, middle]
        for n in range(len(h)):
            product = (values[n] - mean) * weight * h[n]
            whole += product
            part += product * flags[n]
            energy += h[n] * h[n]
            part_energy += h[n] * h[n] * flags[n]
    norm = math.sqrt(energy) + 1e-20
    # If the target is flat inside, the inner part has little energy, so the result tends to the peak.
    return float(scale * whole / norm), float(
        scale * (part + 0.1 * whole) / (part_energy / norm + 0.1 * norm)
    )
