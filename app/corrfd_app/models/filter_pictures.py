"""A filter of one or many channels as one picture, and as a spectrum."""

import cv2
import numpy as np

from corrfd_app import engine


def portrait(filter: np.ndarray) -> np.ndarray:
    """What a (channels, rows, columns) filter looks for, from -1 to 1.

    For the detector's channels this is the picture whose gradients come closest to the eight directions'
    weights, plus the brightness weights. Other filters are the sum of their channels.
    """
    if len(filter) != len(engine.NAMES):
        return signed(filter.sum(axis=0))
    _, rows, columns = filter.shape
    angles = np.arange(len(filter) - 1) * np.pi / 4
    across, down = (np.tensordot(wave(angles), filter[:-1], 1) for wave in (np.cos, np.sin))
    shape = 2 * rows, 2 * columns  # padded, so that opposite edges do not meet
    u, v = np.fft.rfftfreq(shape[1])[None], np.fft.fftfreq(shape[0])[:, None]
    # Least-squares integration. The constant damps the broad shading, which the weights say little about.
    spectrum = (
        -1j * (u * np.fft.rfft2(across, shape) + v * np.fft.rfft2(down, shape)) / (u * u + v * v + 0.01)
    )
    return signed(signed(np.fft.irfft2(spectrum, shape)[:rows, :columns]) + 0.5 * signed(filter[-1]))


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
    large = cv2.resize(values.astype(np.float32), None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    return (large * 127.5 + 127.5).clip(0, 255).astype(np.uint8)
