"""Single pictures: a frame with its overlay, or a correlation surface."""

import io
import os
from collections.abc import Sequence

import cv2
import numpy as np

from corrfd.detection.results import Face
from corrfd.errors import InputError
from corrfd.export.colours import COLOUR_MAPS, colourise
from corrfd.export.overlay import with_overlay
from corrfd.export.targets import check_suffix, writing
from corrfd.files import atomic_write, protect_inputs
from corrfd.sources.base import Source
from corrfd.tracking.results import Track


def save_snapshot(
    path: str | os.PathLike[str],
    image: np.ndarray,
    faces: Sequence[Face | Track] = (),
    *,
    source: Source | None = None,
    overwrite: bool = False,
) -> None:
    """Save an image as PNG, with any faces drawn on it. The files of `source` are never replaced."""
    check_suffix(path, [".png"])
    _save(path, _png(with_overlay(image, faces)), source, overwrite)


def save_surface(
    path: str | os.PathLike[str],
    surface: np.ndarray,
    *,
    value_range: tuple[float, float] | None = None,
    colour_map: str = COLOUR_MAPS[0],
    source: Source | None = None,
    overwrite: bool = False,
) -> None:
    """Save a surface's exact values as .npy, or its colours as a .png with a pixel for each sample."""
    if check_suffix(path, [".npy", ".png"]) == ".npy":
        buffer = io.BytesIO()
        np.save(buffer, surface, allow_pickle=False)
        content = buffer.getvalue()
    elif surface.ndim == 2 and surface.size:
        content = _png(colourise(surface, value_range, colour_map))
    else:
        raise InputError(f"a surface for a PNG must have the shape (rows, columns), not {surface.shape}")
    _save(path, content, source, overwrite)


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def _save(path: str | os.PathLike[str], content: bytes, source: Source | None, overwrite: bool) -> None:
    protect_inputs(path, source.files if source else ())
    with writing(path), atomic_write(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(content)
