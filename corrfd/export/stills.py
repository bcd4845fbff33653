"""Saving single pictures: a frame with its boxes, or a correlation surface."""

import io
import os
from collections.abc import Sequence

import cv2
import numpy as np

from corrfd.detection.results import Face
from corrfd.errors import InputError
from corrfd.export.colours import COLOUR_MAPS, colourise
from corrfd.export.overlay import with_overlay
from corrfd.files import atomic_write, check_suffix, naming_write_errors, protect_inputs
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
    """Save an image as a PNG file, with boxes drawn on it.

    Parameters
    ----------
    path : str or path
        The file to write. Its name must end in ``.png``.
    image : ndarray of uint8, shape (H, W), (H, W, 3) or (H, W, 4)
        A grey, BGR or BGRA image. It is not changed.
    faces : sequence of Face or Track, default ()
        What to draw.
    source : Source, optional
        The source of the image. Its files are never replaced, even with `overwrite`.
    overwrite : bool, default False
        If True, an existing file is replaced.

    Raises
    ------
    OutputError
        If the file cannot or may not be written. An existing file is then left as it was.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     image = source.read(0).image
    >>> save_snapshot("faces.png", image, corrfd.Detector().detect(image))
    >>> cv2.imread("faces.png").shape
    (540, 960, 3)
    """
    check_suffix(path, [".png"])
    _save(path, _encode_png(with_overlay(image, faces)), source, overwrite)


def save_surface(
    path: str | os.PathLike[str],
    surface: np.ndarray,
    *,
    value_range: tuple[float, float] | None = None,
    colour_map: str = COLOUR_MAPS[0],
    source: Source | None = None,
    overwrite: bool = False,
) -> None:
    """Save a correlation surface, as its exact values or as a picture.

    Parameters
    ----------
    path : str or path
        The file to write. A ``.npy`` file gets the values, and a ``.png`` file a coloured pixel for each.
    surface : ndarray of float, shape (rows, columns)
        The surface. For a ``.npy`` file, it may have any shape.
    value_range : (float, float), optional
        The values at the two ends of the colour map. The default is the surface's lowest and highest.
    colour_map : {"inferno", "viridis", "cividis", "magma", "grey"}, default "inferno"
        The colours of a ``.png`` file.
    source : Source, optional
        The source of the surface. Its files are never replaced, even with `overwrite`.
    overwrite : bool, default False
        If True, an existing file is replaced.

    Raises
    ------
    InputError
        If the colour map is unknown, or the surface has the wrong shape for a picture.
    OutputError
        If the file cannot or may not be written. An existing file is then left as it was.

    Examples
    --------
    >>> save_surface("surface.png", np.array([[0.0, 0.5, 2.0]]), value_range=(0, 1), colour_map="grey")
    >>> cv2.imread("surface.png", cv2.IMREAD_GRAYSCALE).tolist()
    [[0, 128, 255]]
    """
    if check_suffix(path, [".npy", ".png"]) == ".npy":
        buffer = io.BytesIO()
        np.save(buffer, surface, allow_pickle=False)
        content = buffer.getvalue()
    elif surface.ndim == 2 and surface.size:
        content = _encode_png(colourise(surface, value_range, colour_map))
    else:
        raise InputError(f"a surface for a PNG must have the shape (rows, columns), not {surface.shape}")
    _save(path, content, source, overwrite)


def _encode_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def _save(path: str | os.PathLike[str], content: bytes, source: Source | None, overwrite: bool) -> None:
    protect_inputs(path, source.files if source else ())
    with naming_write_errors(path), atomic_write(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(content)
