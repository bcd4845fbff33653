"""Measures whether the inside of a target matches its filter, and not only its surroundings."""

import math

import numpy as np

from corrfd.features.channels import CHANNELS
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.filter.mosse import CORE, Match, Mosse
from corrfd.tracking.filter.sampling import resample


def inner_peak(mosse: Mosse, match: Match) -> float:
    """Return the peak that the filter would give if all of it matched as well as its part inside the target.

    The support reaches past the target, so a still background keeps up the peak after the target has gone.
    """
    design, parameters = mosse.design, mosse.design.parameters
    if parameters.support is None:
        return match.peak
    patch, side, taps = match.window.patch, CORE * design.cell, mosse.core[:CHANNELS]
    x, y = (share * len(patch) for share in match.window.position((match.x, match.y)))
    features = np.empty_like(taps)
    design.extract(resample(patch, x - side / 2, y - side / 2, side, side, side), features)
    columns, rows = (min(2 * int(cells / 2 - 0.25), CORE) for cells in design.target_cells(mosse.aspect))
    return _inner_response(features, taps, design.taper, rows, columns, parameters.norm * parameters.cells)


@short_kernel
def _inner_response(
    features: np.ndarray, taps: np.ndarray, taper: np.ndarray, rows: int, columns: int, scale: float
) -> float:
    """Return the peak that the central cells of `taps`, scaled to a norm of `scale`, give on `features`."""
    channels, side, _ = taps.shape
    inside = np.zeros((side, side), np.float32)
    for row in range((side - rows) // 2, (side + rows) // 2):
        for column in range((side - columns) // 2, (side + columns) // 2):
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
    return float(scale * (part + 0.1 * whole) / (part_energy / norm + 0.1 * norm))
