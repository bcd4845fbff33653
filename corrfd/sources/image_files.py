"""Decoding image files, through Pillow."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from corrfd.errors import InputError, SourceError
from corrfd.images import MAX_PIXELS, check_size

_HEIF = (".heic", ".heif")
IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp", *_HEIF),
)
# Pillow knows more, but one of those runs another program, and one claims MPEG video.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "JPEG2000", "AVIF")

# Pillow's own limit is below what a phone's camera makes.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """An image file as (H, W, 3) uint8 BGR: upright, and on white where it is transparent."""
    with explaining(path), Image.open(path, formats=FORMATS) as image:
        return upright(image, path)


@contextmanager
def explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever Pillow raises into one line about the file."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        if Path(path).suffix.lower() in _HEIF:
            raise SourceError(f"{path} is a HEIF photo, which corrfd cannot read: save it as JPEG") from None
        raise SourceError(f"{path} is {'not an image' if os.path.getsize(path) else 'empty'}") from None
    except MemoryError:
        raise SourceError(f"there is not enough memory to read {path}") from None
    except Exception as error:  # each of Pillow's decoders has its own ways to fail on damaged bytes
        if isinstance(error, OSError) and error.strerror:
            raise SourceError(f"cannot read {path}: {error.strerror}") from None
        raise SourceError(f"{path} is damaged: {error}") from None


def upright(image: Image.Image, path: str | os.PathLike[str]) -> np.ndarray:
    check_size(*image.size, os.fspath(path))
    ImageOps.exif_transpose(image, in_place=True)
    return _to_bgr(image)


def _to_bgr(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # more than 8 bits of grey, which Pillow's conversion would clip
        values = np.nan_to_num(np.asarray(image, np.float32))
        # Cameras store 8 to 14 bits in files of 16, and floats run to 1.
        brightest = float(values.max())
        depths = (1, 8, 10, 12, 14, 16) if image.mode == "F" else (8, 10, 12, 14, 16)
        white = next((2**bits - 1 for bits in depths if brightest <= 2**bits - 1), brightest)
        return cv2.cvtColor(cv2.convertScaleAbs(values.clip(0), alpha=255 / white), cv2.COLOR_GRAY2BGR)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode == "L":
        return cv2.cvtColor(np.asarray(image), cv2.COLOR_GRAY2BGR)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def image_kind(path: str) -> Literal["still", "pages"] | None:
    """Whether a file is one image or several, or None if it is for the video decoder.

    Contents count before the name.
    """
    if path.lower().endswith((".mjpeg", ".mjpg")):
        return None
    try:
        with Image.open(path, formats=FORMATS) as image:
            # A JPEG's further pictures are previews and depth maps.
            if image.format == "MPO" or not getattr(image, "is_animated", False):
                return "still"
            return None if image.format in ("GIF", "PNG") else "pages"
    except Image.DecompressionBombError:
        return "still"
    except Exception:  # `read_image` will say what is wrong
        return "still" if path.lower().endswith(IMAGE_SUFFIXES) else None
