"""Turning a filter of one or many channels into a picture, and into a spectrum."""

from functools import cache

import numpy as np

SPECTRUM_DECIBELS = 40
_DIRECTIONS = np.array([wave(np.arange(8) * np.pi / 4) for wave in (np.cos, np.sin)], np.float32)
"""The x and y components of the eight gradient channels' directions."""


def filter_picture(filter: np.ndarray) -> np.ndarray:
    """A picture, from -1 to 1, of what a filter of shape (channels, rows, columns) looks for.

    For gradient channels, this is the picture whose gradients best fit the weights of the eight
    directions, plus the weights of the brightness channel. A drawn target's two channels of colour are left
    out. Any other filter is the sum of its channels.
    """
    from corrfd.features.channels import NAMES

    if len(filter) == len(NAMES) + 2:
        filter = filter[: len(NAMES)]
    if len(filter) != len(NAMES):
        return normalised(filter.sum(axis=0))
    _, rows, columns = filter.shape
    across, down = (_DIRECTIONS @ filter[:-1].reshape(len(filter) - 1, -1)).reshape(2, rows, columns)
    v, waves_down, slopes_down = _cosine_basis(rows)
    u, waves_across, slopes_across = _cosine_basis(columns)
    # Least-squares integration of the gradients in a cosine basis, after Frankot and Chellappa (1988).
    # The constant damps broad shading, about which the weights say little.
    amplitudes = waves_down @ across @ slopes_across.T + slopes_down @ down @ waves_across.T
    amplitudes /= u**2 + v[:, None] ** 2 + 0.01
    return normalised(normalised(waves_down.T @ amplitudes @ waves_across) + 0.5 * normalised(filter[-1]))


@cache
def _cosine_basis(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cosine transform's frequencies, its basis waves as rows, and their derivatives divided by 2π."""
    frequencies = np.arange(length) / (2 * length)
    phases = 2 * np.pi * np.outer(frequencies, np.arange(length) + 0.5)
    waves = np.cos(phases)
    waves[0] /= 2**0.5
    return frequencies, waves, -frequencies[:, None] * np.sin(phases)


def spectrum(filter: np.ndarray, side: int = 48) -> np.ndarray:
    """A filter's power, summed over its channels, with frequency zero in the middle.

    It is in decibels, from -40 to 0 at its highest. The filter is padded to at least `side` samples.
    """
    shape = [max(side, each) for each in filter.shape[1:]]
    power = np.fft.fftshift((abs(np.fft.fft2(filter, shape)) ** 2).sum(axis=0))
    return 10 * np.log10(np.maximum(power / max(power.max(), 1e-30), 10 ** (-SPECTRUM_DECIBELS / 10)))


def normalised(values: np.ndarray) -> np.ndarray:
    """Scale values to lie between -1 and 1, leaving 0 where it is."""
    return values / max(float(abs(values).max()), 1e-20)
