"""Rendering a surface in relief, on the processor, so that it needs no OpenGL."""

import math

import cv2
import numpy as np

from corrfd.export import colour_table
from corrfd.kernels.jit import kernel
from corrfd_app.models.plots import RELIEF_HEIGHT, Plot, Viewpoint

_LOWEST, _HIGHEST = -0.25, 1.3  # Heights are cut off at these shares of the colour bar's range.
_SAMPLES = 256
_GRID_LINES = 32


def render_relief(
    plot: Plot,
    colour_map: str,
    viewpoint: Viewpoint,
    placement: tuple[float, float, float],
    pixels: np.ndarray,
) -> None:
    """Draw a surface into (H, W, 4) BGRA pixels, and leave the rest of them as they are.

    `placement` has the x and y of the floor's middle, and the length of its longer side, in pixels.
    """
    width, depth = plot.floor_sides
    shares = np.ascontiguousarray(plot.shares(_SAMPLES).clip(_LOWEST, _HIGHEST))
    slope = cv2.Sobel(shares, cv2.CV_32F, 1, 0, scale=max(shares.shape) * RELIEF_HEIGHT / 8)
    light = 0.92 + 0.25 * slope / (1 + abs(slope))  # The light comes from the left.
    # The floor is lifted off black, so that the lowland shows against the background.
    colours = colour_table(colour_map)[:, ::-1] * np.float32(0.86) + np.array([46, 36, 32], np.float32)
    azimuth, elevation = math.radians(viewpoint.azimuth), math.radians(viewpoint.elevation)
    left, top, scale = map(float, placement)
    _render(
        shares, light.astype(np.float32), colours, width, depth, azimuth, elevation, left, top, scale, pixels
    )


@kernel
def _render(
    shares: np.ndarray,
    light: np.ndarray,
    colours: np.ndarray,
    width: float,
    depth: float,
    azimuth: float,
    elevation: float,
    left: float,
    top: float,
    scale: float,
    pixels: np.ndarray,
) -> None:
    """March over the floor from front to back, and fill each column of pixels up to its rising horizon."""
    rows, columns = shares.shape
    cos, sin = math.cos(azimuth), math.sin(azimuth)
    tilt, rise = math.sin(elevation), RELIEF_HEIGHT * math.cos(elevation) * scale
    horizons = np.full(pixels.shape[1], -1)  # -1 until a column has met the floor
    reach = int((width * abs(sin) + depth * abs(cos)) / 2 * scale) + 1
    for towards in range(reach, -reach, -1):
        for column in range(pixels.shape[1]):
            x = ((column - left) * cos + towards * sin) / scale + width / 2
            y = (towards * cos - (column - left) * sin) / scale + depth / 2
            if not (0 <= x < width and 0 <= y < depth):
                continue
            u, v = max(x / width * columns - 0.5, 0), max(y / depth * rows - 0.5, 0)
            i, j = int(v), int(u)
            below, beside = min(i + 1, rows - 1), min(j + 1, columns - 1)
            upper = shares[i, j] + (u - j) * (shares[i, beside] - shares[i, j])
            lower = shares[below, j] + (u - j) * (shares[below, beside] - shares[below, j])
            share = upper + (v - i) * (lower - upper)
            row = max(int(top + towards * tilt - share * rise), 0)
            if horizons[column] < 0:
                horizons[column] = min(row + 1, len(pixels))
            if row >= horizons[column]:
                continue
            # A wire mesh lies on the surface. Its lines fade out over a pixel or two.
            across, along = x * _GRID_LINES + 0.5, y * _GRID_LINES + 0.5
            distance = min(abs(across - int(across) - 0.5), abs(along - int(along) - 0.5) * tilt)
            wire = 30 * max(1 - distance * scale / _GRID_LINES, 0)
            for filled in range(row, horizons[column]):
                level = min(max(int(255 * (share - (filled - row) / rise)), 0), 255)
                for channel in range(3):
                    pixels[filled, column, channel] = min(colours[level, channel] * light[i, j] + wire, 255)
                pixels[filled, column, 3] = 255
            horizons[column] = row
