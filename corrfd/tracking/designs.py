"""The two kinds of tracker. They share all their code, and differ in these values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.kernels.jit import short_kernel

_LOG = np.log1p(np.arange(256, dtype=np.float32))


@dataclass(frozen=True, eq=False)
class Design:
    """Lengths are in cells, which are the samples of the features and of the surface."""

    describe: Callable[[np.ndarray, np.ndarray], None]
    """Writes the features of a uint8 window into a (channels, rows, columns) array."""
    weights: tuple[float, ...]
    """Of each channel."""
    cell: int
    """Pixels of the window to a cell."""
    cells: int
    """Side of the window."""
    target: float
    """Side of the target, which is stretched to a square."""
    reach: float
    """How far from the window's middle a target is still found, in its own sizes."""
    support: float | None
    """Side of the part of the filter that is not zero. None leaves it unbounded, and the size fixed."""
    taper: float
    """The share of the window that a cosine fades out."""
    sigma: float
    """Width of the Gaussian peak that the filter is asked for."""
    regulariser: float
    """Added to the energy spectrum, as a share of its mean."""
    gain: float
    """The filter's norm, chosen so that a usual target's own picture peaks at about 1."""
    learning_rate: float
    lost_psr: float
    """Below this peak-to-sidelobe ratio, a peak is no evidence of the target. Other limits are multiples."""

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return len(self.weights), self.cells, self.cells

    @cached_property
    def window(self) -> np.ndarray:
        """The channels' weights under the taper."""
        edge = np.minimum(np.arange(1, self.cells + 1), np.arange(self.cells, 0, -1)) / (self.cells + 1)
        fade = np.sin(np.pi * np.minimum(edge / self.taper, 0.5)) ** 2
        return np.multiply.outer(self.weights, np.outer(fade, fade)).astype(np.float32)

    @cached_property
    def goal(self) -> np.ndarray:
        """Spectrum of the surface that is wanted: a Gaussian on sample `cells // 2`. It is real."""
        bell = np.exp(-((np.arange(self.cells) - self.cells // 2) ** 2) / (2 * self.sigma**2))
        return np.fft.rfft2(np.outer(bell, bell)).real.astype(np.float32)

    @cached_property
    def mask(self) -> np.ndarray:
        """The support, laid out as the filter's inverse transform is: mirrored, and centred on (½, ½)."""
        assert self.support is not None
        distance = abs((np.arange(self.cells) + (self.cells - 1) / 2) % self.cells - self.cells / 2)
        inside = np.clip(self.support / 2 + 0.5 - distance, 0, 1)
        return np.outer(inside, inside).astype(np.float32)


@short_kernel
def _channels(window: np.ndarray, out: np.ndarray) -> None:
    write_channels(window, out, 0, 0)


@short_kernel
def _log_grey(window: np.ndarray, out: np.ndarray) -> None:
    """Bolme's preprocessing: the logarithm of each pixel, scaled to unit variance."""
    pixels, values = window.reshape(-1), out.reshape(-1)
    total = squares = 0.0
    for n in range(len(pixels)):
        values[n] = _LOG[pixels[n]] - _LOG[pixels[0]]
        total += values[n]
        squares += values[n] * values[n]
    values *= np.float32(1 / np.sqrt(max(squares / len(pixels) - (total / len(pixels)) ** 2, 0.0) + 1e-5))


DESIGNS = {
    "channels": Design(
        describe=_channels,
        weights=(1.0,) * (CHANNELS - 1) + (0.3,),
        cell=CELL,
        cells=32,
        target=9.0,
        reach=1.0,
        support=13.0,
        taper=0.2,
        sigma=0.82,
        regulariser=0.5,
        gain=0.0043,
        learning_rate=0.025,
        lost_psr=4,
    ),
    # Bolme, Beveridge, Draper and Lui, "Visual object tracking using adaptive correlation filters", 2010.
    "grey": Design(
        describe=_log_grey,
        weights=(1.0,),
        cell=1,
        cells=64,
        target=32,
        reach=0.35,
        support=None,
        taper=1.0,
        sigma=2.0,
        regulariser=0.01,
        gain=0.0015,
        learning_rate=0.125,
        lost_psr=7,
    ),
}
