"""The inner loops of the MOSSE filter. A spectrum is (channels, rows, columns // 2 + 1) complex64."""

import math

import numpy as np

from corrfd.correlation.peaks import psr, vertex
from corrfd.kernels.jit import short_kernel


@short_kernel
def centre_and_taper(features: np.ndarray, taper: np.ndarray) -> None:
    """Subtract each channel's mean and multiply by the taper, in place."""
    for channel in range(len(features)):
        values, weights = features[channel].reshape(-1), taper[channel].reshape(-1)
        total = np.float32(0)
        for n in range(len(values)):
            total += values[n]
        mean = total / np.float32(len(values))
        for n in range(len(values)):
            values[n] = (values[n] - mean) * weights[n]


@short_kernel
def blend(
    mean: np.ndarray, energy: np.ndarray, spectrum: np.ndarray, across: float, down: float, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the running means of the spectrum and its energy (Bolme et al., 2010, equations 11 and 12).

    The target lies `across` and `down` from the window's centre, in shares of the window. A shift of phase
    centres it, which saves cutting a new window.
    """
    channels, rows, columns = mean.shape
    phase = np.empty((rows, columns), np.complex64)
    for column in range(columns):
        angle = 2 * math.pi * across * column
        phase[0, column] = complex(math.cos(angle), math.sin(angle))
    for row in range(1, rows):
        angle = 2 * math.pi * down * (row if row <= rows // 2 else row - rows)
        turn = np.complex64(complex(math.cos(angle), math.sin(angle)))
        for column in range(columns):
            phase[row, column] = phase[0, column] * turn
    new_mean, new_energy = np.empty_like(mean), np.empty_like(energy)
    keep, take = np.float32(1 - rate), np.float32(rate)
    turns, before, power = phase.reshape(-1), energy.reshape(-1), new_energy.reshape(-1)
    for n in range(len(power)):
        power[n] = keep * before[n]
    for channel in range(channels):
        old, new = mean[channel].reshape(-1), new_mean[channel].reshape(-1)
        seen = spectrum[channel].reshape(-1)
        for n in range(len(new)):
            z = seen[n] * turns[n]
            new[n] = complex(keep * old[n].real + take * z.real, keep * old[n].imag + take * z.imag)
            power[n] += take * (z.real * z.real + z.imag * z.imag)
    return new_mean, new_energy


@short_kernel
def solve(
    mean: np.ndarray, energy: np.ndarray, goal: np.ndarray, regulariser: float, out: np.ndarray
) -> None:
    """Write the spectrum of the filter into `out` (Bolme et al., 2010, equation 10, on several channels)."""
    power, wanted = energy.reshape(-1), goal.reshape(-1)
    total = np.float32(0)
    for n in range(len(power)):
        total += power[n]
    floor = np.float32(regulariser * total / len(power) + 1e-3)
    gains = np.empty_like(power)
    for n in range(len(power)):
        gains[n] = wanted[n] / (power[n] + floor)
    for channel in range(len(mean)):
        f, h = mean[channel].reshape(-1), out[channel].reshape(-1)
        for n in range(len(h)):
            h[n] = complex(f[n].real * gains[n], -f[n].imag * gains[n])


@short_kernel
def cut_to_support(taps: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """Multiply a filter by a mask in place, and return its central side×side cells, upright."""
    channels, cells, _ = taps.shape
    core = np.empty((channels, side, side), np.float32)
    inside = mask.reshape(-1)
    upright = np.empty(side, np.uint32)
    for n in range(side):
        upright[n] = (side // 2 - n) % cells
    for channel in range(channels):
        values = taps[channel].reshape(-1)
        for n in range(len(values)):
            values[n] *= inside[n]
        for row in range(side):
            for column in range(side):
                core[channel, row, column] = taps[channel, upright[row], upright[column]]
    return core


@short_kernel
def correlate(spectrum: np.ndarray, filters: np.ndarray, out: np.ndarray) -> None:
    """Write the spectrum of the surface into `out`: the products of the two, summed over the channels."""
    total = out.reshape(-1)
    total[:] = 0
    for channel in range(len(spectrum)):
        f, h = spectrum[channel].reshape(-1), filters[channel].reshape(-1)
        for n in range(len(total)):
            total[n] += f[n] * h[n]


@short_kernel
def normalised(filters: np.ndarray, norm: float) -> np.ndarray:
    """Return a copy with this norm, so that all filters answer noise alike. A flat target gives zeros."""
    source = filters.reshape(-1).view(np.float32)
    squares = np.float32(0)
    for n in range(len(source)):
        squares += source[n] * source[n]
    factor = np.float32(norm / math.sqrt(2 * squares) if squares > 1e-6 else 0.0)  # only half is stored
    scaled = np.empty_like(filters)
    target = scaled.reshape(-1).view(np.float32)
    for n in range(len(source)):
        target[n] = source[n] * factor
    return scaled


@short_kernel
def best_peak(
    surface: np.ndarray, y: float, x: float, spread: float, width: int
) -> tuple[float, float, float, float]:
    """Return the row, column, height and PSR of the peak that is highest under a Gaussian around (x, y).

    The position is to a fraction of a cell. The sidelobe leaves out `width`² cells around the peak.
    """
    cells = len(surface)
    across = np.empty(cells, np.float32)
    for column in range(cells):
        across[column] = math.exp(-0.5 * ((column - x) / spread) ** 2)
    best, r, c = np.float32(0), cells // 2, cells // 2
    for row in range(1, cells - 1):
        down = np.float32(math.exp(-0.5 * ((row - y) / spread) ** 2))
        for column in range(1, cells - 1):
            if surface[row, column] * across[column] * down > best:
                best, r, c = surface[row, column] * across[column] * down, row, column
    position = np.empty((1, 2), np.int64)
    position[0, 0], position[0, 1] = r, c
    ratio = psr(surface, position, width)[0]
    # A peak is nearly a Gaussian, whose logarithm is a parabola.
    floor = 0.05 * best + 1e-20
    middle = math.log(max(surface[r, c], floor))
    up, below = math.log(max(surface[r - 1, c], floor)), math.log(max(surface[r + 1, c], floor))
    left, right = math.log(max(surface[r, c - 1], floor)), math.log(max(surface[r, c + 1], floor))
    dy, dx = vertex(up, middle, below), vertex(left, middle, right)
    height = math.exp(middle + (dy * (below - up) + dx * (right - left)) / 4)
    return r + dy, c + dx, height, ratio


@short_kernel
def highest_near(surface: np.ndarray, y: float, x: float, reach: float) -> float:
    """Return the highest value within `reach` cells of a point, across and down, or 0 if that is more."""
    highest = 0.0
    for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, len(surface))):
        for column in range(max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, len(surface))):
            highest = max(highest, surface[row, column])
    return highest
