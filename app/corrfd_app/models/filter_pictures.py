"""A filter of one or many channels as one picture, and as a spectrum."""

from functools import cache

import cv2
import numpy as np

from corrfd_app import engine

_DIRECTIONS = np.array([wave(np.arange(8) * np.pi / 4) for wave in (np.cos, np.sin)], np.float32)


def portrait(filter: np.ndarray) -> np.ndarray:
    """What a (channels, rows, columns) filter looks for, from -1 to 1.

    For the detector's channels this is the picture whose gradients come closest to the eight directions'
    weights, plus the brightness weights. Other filters are the sum of their channels.
    """
    if len(filter) != len(engine.NAMES):
        return signed(filter.sum(axis=0))
    _, rows, columns = filter.shape
    across, down = (_DIRECTIONS @ filter[:-1].reshape(len(filter) - 1, -1)).reshape(2, rows, columns)
    (v, waves_down, slopes_down), (u, waves_across, slopes_across) = _cosines(rows), _cosines(columns)
    # Least-squares integration. The constant damps the broad shading, which the weights say little about.
    amplitudes = waves_down @ across @ slopes_across.T + slopes_down @ down @ waves_across.T
    amplitudes /= u**2 + v[:, None] ** 2 + 0.01
    return signed(signed(waves_down.T @ amplitudes @ waves_across) + 0.5 * signed(filter[-1]))


@cache
def _cosines(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frequencies of the cosine transform, its waves as rows, and their slopes over 2π."""
    frequencies = np.arange(length) / (2 * length)
    phases = 2 * np.pi * np.outer(frequencies, np.arange(length) + 0.5)
    waves = np.cos(phases)
    waves[0] /= 2**0.5
    return frequencies, waves, -frequencies[:, None] * np.sin(phases)


def spectrum(filter: np.ndarray, side: int = 48) -> np.ndarray:
    """A filter's power over all its channels, from 0 to 1 for 40 dB, with DC in the middle."""
    shape = [max(side, each) for each in filter.shape[1:]]
    power = np.fft.fftshift((abs(np.fft.fft2(filter, shape)) ** 2).sum(axis=0))
    return (1 + np.log10(power / max(power.max(), 1e-30) + 1e-4) / 4).clip(0, 1)


def signed(values: np.ndarray) -> np.ndarray:
    """Scaled to lie from -1 to 1, with 0 kept."""
    return values / max(float(abs(values).max()), 1e-20)


def as_grey(values: np.ndarray) -> np.ndarray:
    """From -1 to 1 as uint8, with small pictures enlarged smoothly."""
    factor = max(64 // max(values.shape), 1)
    grey = cv2.convertScaleAbs(values, alpha=127.5, beta=127.5)
    return cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
