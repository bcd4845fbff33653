"""Colours for tracks and colour maps for surfaces, chosen to be readable with common colour blindness."""

from functools import cache

import cv2
import numpy as np

from corrfd.errors import InputError

_OPENCV_MAPS = {
    "inferno": cv2.COLORMAP_INFERNO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "cividis": cv2.COLORMAP_CIVIDIS,
    "magma": cv2.COLORMAP_MAGMA,
    "grey": None,
}
COLOUR_MAPS = tuple(_OPENCV_MAPS)
"""The names of the colour maps. The first is the default."""

# Okabe and Ito's palette as RGB, without its black and dark blue, on which dark text cannot be read.
_PALETTE = ((86, 180, 233), (230, 159, 0), (0, 158, 115), (240, 228, 66), (204, 121, 167), (213, 94, 0))


def identity_colour(identity: int) -> tuple[int, int, int]:
    """The colour of the track with this identity, as red, green and blue from 0 to 255."""
    return _PALETTE[(identity - 1) % len(_PALETTE)]


@cache
def colour_table(name: str) -> np.ndarray:
    """One of `COLOUR_MAPS` as a read-only (256, 3) uint8 array of RGB, from low values to high."""
    if name not in _OPENCV_MAPS:
        raise InputError(f"colour_map must be one of {', '.join(COLOUR_MAPS)}, not {name!r}")
    ramp, code = np.arange(256, dtype=np.uint8)[:, None], _OPENCV_MAPS[name]
    table = ramp.repeat(3, axis=1) if code is None else cv2.applyColorMap(ramp, code)[:, 0, ::-1].copy()
    table.flags.writeable = False
    return table


def colourise(
    surface: np.ndarray, value_range: tuple[float, float] | None = None, colour_map: str = COLOUR_MAPS[0]
) -> np.ndarray:
    """Turn a (rows, columns) surface into a uint8 BGR image.

    `value_range` gives the values at the two ends of the colour map. By default they are the surface's lowest
    and highest finite values.
    """
    finite = surface[np.isfinite(surface)] if value_range is None else surface
    low, high = value_range or ((float(finite.min()), float(finite.max())) if finite.size else (0, 1))
    scaled = (surface.astype(np.float32) - low) * (255 / (high - low) if high > low else 0)
    levels = np.fmin(np.fmax(scaled + 0.5, 0), 255).astype(np.uint8)  # unlike clip, these turn NaN into 0
    return colour_table(colour_map)[:, ::-1].take(levels, axis=0)
