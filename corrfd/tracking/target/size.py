"""Measures a target's size and proportions, each with a one-dimensional MOSSE filter.

The target is cut out at a row of sizes, and the filter runs along that row, as in Danelljan, Häger, Khan and
Felsberg, "Accurate scale estimation for robust visual tracking", 2014. A row of proportions works alike.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.filter.features import GRADIENT_WEIGHTS
from corrfd.tracking.filter.mosse import Match
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Sizing

_CELLS = 6  # the side of a sample
_TILE = (_CELLS + 2) * CELL  # its side in pixels, with a rim of one cell that keeps its neighbours out
_WEIGHTS = np.array(GRADIENT_WEIGHTS, np.float32)
_SHIFTS = np.linspace(-2, 2, 161)  # the steps along a row at which the response is evaluated


class _Row:
    """The fixed arrays of a filter along a row of samples. So short a transform is fastest as a matrix."""

    def __init__(self, length: int) -> None:
        steps = np.arange(length) - length // 2
        self.angles = 2 * np.pi * np.arange(1, length // 2 + 1) / length
        fourier = np.exp(-1j * np.outer(self.angles, steps))
        taper = np.cos(np.pi * steps / (length + 1)) ** 2
        # The mean of the samples is taken out before the taper, or it would pull every peak to the middle.
        self.forward = ((fourier - (fourier @ taper / taper.sum())[:, None]) * taper).astype(np.complex64)
        goal = (fourier @ np.exp(-(steps**2) / 2)).real
        self.inverse = np.exp(1j * np.outer(_SHIFTS, self.angles)) * goal * 2 / length
        """Multiplies by the spectrum of the wanted Gaussian, and transforms back to `_SHIFTS`."""


_row = cache(_Row)


def size_spectra(match: Match, width: float, height: float) -> list[np.ndarray]:
    """Return the spectra along sizes and along proportions of a target of so many cells at a match."""
    patch, (across, down) = match.window.patch, match.window.position((match.x, match.y))
    side, zooms = Sizing.context * _TILE / _CELLS, _zooms(Sizing.scale_step, Sizing.aspect_step)
    samples = _samples(patch, across * len(patch), down * len(patch), width * side, height * side, zooms)
    return [_row(len(row)).forward @ row for row in (samples[: Sizing.scales], samples[Sizing.scales :])]


@cache
def _zooms(scale_step: float, aspect_step: float) -> np.ndarray:
    """Return the factors of the width and the height of each sample."""
    scales = scale_step ** (np.arange(Sizing.scales) - Sizing.scales // 2)
    aspects = aspect_step ** ((np.arange(Sizing.aspects) - Sizing.aspects // 2) / 2)
    return np.array([*zip(scales, scales, strict=True), *zip(aspects, 1 / aspects, strict=True)])


@packable
@dataclass(frozen=True, slots=True, eq=False)
class SizeFilter:
    """A MOSSE filter along one row of samples. A spectrum is (frequencies, features) complex64."""

    first: np.ndarray
    """The spectrum of the first frame, the only one whose box is known to be right."""
    mean: np.ndarray
    energy: np.ndarray

    @classmethod
    def start(cls, spectrum: np.ndarray) -> Self:
        """Learn from one frame."""
        return cls(spectrum, spectrum, np.vecdot(spectrum, spectrum).real)

    def shift(self, spectrum: np.ndarray) -> float:
        """Return how many steps along the row the target lies. A low peak is believed only in part."""
        product = np.vecdot(self.mean, spectrum) + Sizing.anchor * np.vecdot(self.first, spectrum)
        energy = self.energy + Sizing.regulariser * self.energy.sum() / len(self.energy) + 1e-6
        response = (_row(2 * len(energy) + 1).inverse @ (product / energy)).real
        best = response.argmax()
        return float(_SHIFTS[best]) * math.sqrt(min(max(response[best], 0), 1))

    def learned(self, spectrum: np.ndarray, shift: float, weight: float) -> Self:
        """Return the filter after a frame whose target lay `shift` steps along the row."""
        phase = (weight * np.exp(1j * shift * _row(2 * len(spectrum) + 1).angles)).astype(np.complex64)
        energy = (1 - weight) * self.energy + weight * np.vecdot(spectrum, spectrum).real
        return type(self)(self.first, (1 - weight) * self.mean + phase[:, None] * spectrum, energy)


@short_kernel
def _samples(patch: np.ndarray, x: float, y: float, w: float, h: float, zooms: np.ndarray) -> np.ndarray:
    """Return (zooms, features): the channels of a w×h rectangle around (x, y) of a patch, at each zoom."""
    strip = np.empty((_TILE, len(zooms) * _TILE), np.uint8)
    for n in range(len(zooms)):
        lefts, rights = _neighbours(x, w * zooms[n, 0], len(patch))
        tops, bottoms = _neighbours(y, h * zooms[n, 1], len(patch))
        line = np.empty(len(patch), np.float32)
        for row in range(_TILE):
            upper, lower = patch[tops[row]], patch[tops[row] + 1]
            for column in range(len(line)):
                line[column] = upper[column] + bottoms[row] * (np.float32(lower[column]) - upper[column])
            for column in range(_TILE):
                left, right = line[lefts[column]], line[lefts[column] + np.uint32(1)]
                strip[row, n * _TILE + column] = np.uint8(left + rights[column] * (right - left) + 0.5)
    cells = np.empty((CHANNELS, _CELLS + 2, len(zooms) * (_CELLS + 2)), np.float32)
    write_channels(strip, cells, 0, 0)
    samples = np.empty((len(zooms), CHANNELS, _CELLS, _CELLS), np.float32)
    for n, channel, row, column in np.ndindex(samples.shape):
        value = cells[channel, row + 1, n * (_CELLS + 2) + column + 1]
        samples[n, channel, row, column] = _WEIGHTS[channel] * value
    return samples.reshape(len(zooms), -1)


@short_kernel
def _neighbours(centre: float, length: float, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixel before each of a tile's samples along one axis, and the weight of the one after."""
    before, weights = np.empty(_TILE, np.uint32), np.empty(_TILE, np.float32)
    for n in range(_TILE):
        position = min(max(centre - 0.5 + ((n + 0.5) / _TILE - 0.5) * length, 0), limit - 1.001)
        before[n], weights[n] = int(position), position - int(position)
    return before, weights
