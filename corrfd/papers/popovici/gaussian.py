"""Anisotropic Gaussian filters (Popovici, section 2.2): an edge that is scaled, bent, rotated and translated.

A filter is six numbers: its centre x, y in the window, its rotation in radians, its bending radius, and its
scales across and along the edge.
"""

import numpy as np

from corrfd.papers.popovici.window import COLUMNS, PIXELS, ROWS

_RADII, _SCALES_ACROSS, _SCALES_ALONG = (1.5, 40), (0.2, 2), (0.6, 7)  # ranges in pixels
_Y, _X = (np.mgrid[:ROWS, :COLUMNS].reshape(2, PIXELS) + 0.5).astype(np.float32)


def generating_function(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The edge that every filter is made from: x exp(-|x| - y²) (Popovici, equation 6)."""
    # The floor keeps the far tails from becoming denormal numbers, which multiply slowly.
    return x * np.exp(np.maximum(-np.abs(x) - y * y, -25))


def bend(x: np.ndarray, y: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Map points to coordinates across and along a bent edge (Popovici, section 2.2).

    The edge is a half circle about (radius, 0), and continues straight from both of its ends.
    """
    on_circle = x < radius
    across = radius - np.where(on_circle, np.sqrt((x - radius) ** 2 + y * y), np.abs(y))
    along = np.where(on_circle, radius * np.arctan2(y, radius - x), x - radius + radius * (np.pi / 2))
    return across, along


def draw(count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw random filters, as (count, 6) float32. Radii and scales are uniform in their logarithms."""
    centre_and_angle = rng.uniform(0, (COLUMNS, ROWS, 2 * np.pi), (count, 3))
    low, high = np.log([_RADII, _SCALES_ACROSS, _SCALES_ALONG]).T
    radius_and_scales = np.exp(rng.uniform(low, high, (count, 3)))
    return np.hstack([centre_and_angle, radius_and_scales]).astype(np.float32)


def check(filters: np.ndarray) -> None:
    """Raise ValueError unless these are filters whose kernels are finite."""
    if filters.dtype != np.float32 or filters.shape[1:] != (6,):
        raise ValueError("its Gaussian filters are not rows of six 32-bit floats")
    if not ((np.abs(filters) < 1e4).all() and (filters[:, 3:] > 1e-2).all()):
        raise ValueError("a Gaussian filter has an impossible position, radius or scale")


def kernels(filters: np.ndarray) -> np.ndarray:
    """Each filter's weight on every pixel, as (N, PIXELS) float32."""
    x0, y0, angle, radius, scale_across, scale_along = filters.T[:, :, None]
    x, y, cos, sin = _X - x0, _Y - y0, np.cos(angle), np.sin(angle)
    across, along = bend(x * cos - y * sin, x * sin + y * cos, radius)
    return generating_function(across / scale_across, along / scale_along)
