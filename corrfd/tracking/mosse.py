"""The online MOSSE filter, on any number of channels.

With F the spectra of the windows seen so far and G that of a Gaussian peak, the filter of channel c is

    H[c] = G · mean(conj F[c]) / (mean(sum over c of |F[c]|²) + λ)

which for one channel is Bolme's. It is then cut to the target's neighbourhood, so that the window can be much
wider than the target without the filter learning the background.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.fftw import transform
from corrfd.correlation.peaks import psr, vertex
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.designs import Design
from corrfd.tracking.results import View
from corrfd.tracking.window import Picture

MIDDLE = 16
"""Side in cells of a patch that holds the support."""
FIRST_MATCH = 0.6
"""The peak to expect of later frames, as a share of that of the one frame that a new filter has learned."""
LEAST_PEAK = 0.2
"""No target is expected to peak lower, as clutter does this well."""


class Sample(NamedTuple):
    """A window of a frame, ready to be correlated or learned."""

    extent: Box
    window: np.ndarray
    spectrum: np.ndarray


class Match(NamedTuple):
    """The best place for the target in a sample."""

    x: float
    y: float
    peak: float
    """About 1 for the learned appearance itself."""
    psr: float
    surface: np.ndarray
    sample: Sample


def take_sample(design: Design, picture: Picture, x: float, y: float, w: float, h: float) -> Sample:
    """The window around a target of w×h pixels that is centred on (x, y)."""
    span = design.cells / design.target
    extent = Box.around(x, y, w * span, h * span)
    window = picture.window(extent, design.cells * design.cell)
    fft = transform(design.shape)
    design.describe(window, fft.space)
    _centre_and_taper(fft.space, design.window)
    fft.forward()
    return Sample(extent, window, fft.spectrum.copy())


def learning_weight(rate: float, frames: int) -> float:
    """The weight of the newest of `frames` samples. Early ones are averaged evenly, unless `rate` is 0."""
    return rate and max(rate, 1 / (frames + 1))


class Mosse:
    """A filter and the running means that it is solved from.

    Learning replaces the arrays and never writes into them, so a snapshot need not copy them.
    """

    def __init__(self, design: Design, mean: np.ndarray, energy: np.ndarray) -> None:
        self.design = design
        self.mean = mean
        """Of the spectra, each shifted so that the target is in the middle."""
        self.energy = energy
        self._solve()

    @classmethod
    def start(cls, design: Design, sample: Sample) -> Self:
        spectrum, nothing = sample.spectrum, np.zeros(sample.spectrum.shape[1:], np.float32)
        return cls(design, *_blend(spectrum, nothing, spectrum, 0.0, 0.0, 1.0))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.mean": self.mean, f"{name}.energy": self.energy}

    @classmethod
    def from_arrays(cls, design: Design, arrays: dict[str, np.ndarray], name: str) -> Self:
        mean = np.array(arrays[f"{name}.mean"], np.complex64)
        energy = np.array(arrays[f"{name}.energy"], np.float32)
        if mean.shape != transform(design.shape).spectrum.shape or energy.shape != mean.shape[1:]:
            raise ValueError("its filters were made for other features")
        return cls(design, mean, energy)

    def learn(self, sample: Sample, x: float, y: float, rate: float) -> None:
        """Take in a sample whose target is centred on (x, y). A shift of phase saves cutting a new window."""
        left, top, width, height = sample.extent
        across, down = (x - left) / width - 0.5, (y - top) / height - 0.5
        self.mean, self.energy = _blend(self.mean, self.energy, sample.spectrum, across, down, rate)
        self._solve()

    def _solve(self) -> None:
        design = self.design
        fft = transform(design.shape)
        _divide(self.mean, self.energy, design.goal, design.regulariser, fft.spectrum)
        if design.support is None:
            self._filter, self._bias = _normalise(fft.spectrum, design.gain), (0.0, 0.0)
            return
        fft.inverse()
        self.taps = _bound(fft.space, design.mask, MIDDLE)
        """The middle of a bounded filter, upright."""
        fft.forward()
        self._filter = _normalise(fft.spectrum, design.gain)
        # A bounded filter peaks a little beside what it has learned. That would add up to a drift.
        middle = design.cells / 2
        row, column, _, _ = _best_peak(self._surface(self.mean), middle, middle, 2.0, 1)
        self._bias = row - middle, column - middle

    def _surface(self, spectrum: np.ndarray) -> np.ndarray:
        fft = transform(self.design.shape[1:])
        _correlate(spectrum, self._filter, fft.spectrum)
        fft.inverse()
        return fft.space

    def match(self, sample: Sample, x: float, y: float, spread: float) -> Match:
        """The best peak, where one far from (x, y) counts for less. `spread` is in sizes of the target."""
        design = self.design
        surface = self._surface(sample.spectrum).copy()
        left, top, width, height = sample.extent
        cells = design.cells
        row, column, peak, ratio = _best_peak(
            surface,
            (y - top) / height * cells,
            (x - left) / width * cells,
            spread * design.target,
            2 * round(2.5 * design.sigma) + 1,
        )
        row, column = row - self._bias[0], column - self._bias[1]
        return Match(left + column / cells * width, top + row / cells * height, peak, ratio, surface, sample)

    def response(self, match: Match, x: float, y: float) -> float:
        """The highest value of a match's surface within a sixth of the target's size of a point."""
        left, top, width, height = match.sample.extent
        cells, reach = self.design.cells, self.design.target / 6
        row, column = (y - top) / height * cells, (x - left) / width * cells
        return _highest(match.surface, row, column, reach)

    def view(self, match: Match, *, lost: bool) -> View:
        cells = self.design.cells
        fft = transform(self.design.shape)
        fft.spectrum[:] = self._filter
        fft.inverse()
        upright = (cells // 2 - np.arange(cells)) % cells
        # A surface's sample n stands for the point n cells from the window's edge, not n + ½.
        _, _, width, height = match.sample.extent
        extent = match.sample.extent.shifted(-width / cells / 2, -height / cells / 2)
        taps = fft.space[:, upright][:, :, upright]
        return View(match.sample.window.copy(), taps, match.surface.copy(), extent, match.psr, lost)


@short_kernel
def _centre_and_taper(features: np.ndarray, window: np.ndarray) -> None:
    for channel in range(len(features)):
        values, weights = features[channel].reshape(-1), window[channel].reshape(-1)
        total = np.float32(0)
        for n in range(len(values)):
            total += values[n]
        mean = total / np.float32(len(values))
        for n in range(len(values)):
            values[n] = (values[n] - mean) * weights[n]


@short_kernel
def _blend(
    mean: np.ndarray, energy: np.ndarray, spectrum: np.ndarray, across: float, down: float, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """The running means after a spectrum whose target lies off the middle by these shares of the window."""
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
        old, seen, new = (
            mean[channel].reshape(-1),
            spectrum[channel].reshape(-1),
            new_mean[channel].reshape(-1),
        )
        for n in range(len(new)):
            z = seen[n] * turns[n]
            new[n] = complex(keep * old[n].real + take * z.real, keep * old[n].imag + take * z.imag)
            power[n] += take * (z.real * z.real + z.imag * z.imag)
    return new_mean, new_energy


@short_kernel
def _divide(
    mean: np.ndarray, energy: np.ndarray, goal: np.ndarray, regulariser: float, out: np.ndarray
) -> None:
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
def _bound(taps: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """Cut a filter to its support, in place. Returns its middle, upright."""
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
def _correlate(spectrum: np.ndarray, filters: np.ndarray, out: np.ndarray) -> None:
    total = out.reshape(-1)
    total[:] = 0
    for channel in range(len(spectrum)):
        f, h = spectrum[channel].reshape(-1), filters[channel].reshape(-1)
        for n in range(len(total)):
            total[n] += f[n] * h[n]


@short_kernel
def _normalise(filters: np.ndarray, gain: float) -> np.ndarray:
    """A copy whose norm is `gain`, so that all filters answer noise alike. That of a flat target is zero."""
    source = filters.reshape(-1).view(np.float32)
    squares = np.float32(0)
    for n in range(len(source)):
        squares += source[n] * source[n]
    factor = np.float32(gain / math.sqrt(2 * squares) if squares > 1e-6 else 0.0)  # this is half the spectrum
    scaled = np.empty_like(filters)
    target = scaled.reshape(-1).view(np.float32)
    for n in range(len(source)):
        target[n] = source[n] * factor
    return scaled


@short_kernel
def _best_peak(
    surface: np.ndarray, y: float, x: float, spread: float, window: int
) -> tuple[float, float, float, float]:
    """Row and column to a fraction of a cell, height and PSR of the best peak under a bell around (x, y)."""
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
    place = np.empty((1, 2), np.int64)
    place[0, 0], place[0, 1] = r, c
    ratio = psr(surface, place, window)[0]
    # A peak is nearly a Gaussian, whose logarithm is a parabola.
    floor = 0.05 * best + 1e-20
    middle = math.log(max(surface[r, c], floor))
    up, below = math.log(max(surface[r - 1, c], floor)), math.log(max(surface[r + 1, c], floor))
    left, right = math.log(max(surface[r, c - 1], floor)), math.log(max(surface[r, c + 1], floor))
    dy, dx = vertex(up, middle, below), vertex(left, middle, right)
    height = math.exp(middle + (dy * (below - up) + dx * (right - left)) / 4)
    return r + dy, c + dx, height, ratio


@short_kernel
def _highest(surface: np.ndarray, y: float, x: float, reach: float) -> float:
    highest = 0.0
    for row in range(max(math.ceil(y - reach), 0), min(math.floor(y + reach) + 1, len(surface))):
        for column in range(max(math.ceil(x - reach), 0), min(math.floor(x + reach) + 1, len(surface))):
            highest = max(highest, surface[row, column])
    return highest
