"""Image files: one, or a folder of them as the frames of a video."""

import os
import re
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from corrfd.errors import InputError, SourceError
from corrfd.images import MAX_PIXELS, check_size
from corrfd.sources.base import Frame, SeekableSource

_HEIF = (".heic", ".heif")
IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp", *_HEIF),
)
# Pillow knows more, but one of those runs another program, and one claims MPEG video.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "JPEG2000", "AVIF")

# Pillow's own limit is below what a phone's camera makes.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """An image file as (H, W, 3) uint8 BGR: upright, and on white where it is transparent."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(*image.size, os.fspath(path))
            ImageOps.exif_transpose(image, in_place=True)
            return _to_bgr(image)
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


def is_still(path: Path) -> bool:
    """Whether a file is for `read_image` rather than the video decoder. Contents count before the name."""
    if path.suffix.lower() in (".mjpeg", ".mjpg"):
        return False
    try:
        with Image.open(path, formats=_FORMATS) as image:
            return not (image.format in ("GIF", "PNG") and getattr(image, "is_animated", False))
    except Image.DecompressionBombError:
        return True
    except Exception:  # as in `read_image`, which will say what is wrong
        return path.suffix.lower() in IMAGE_SUFFIXES


class StillImage(SeekableSource):
    """One image file, as a source of one frame."""

    def __init__(self, name: str) -> None:
        super().__init__(name, files=[Path(name)])
        self._image = read_image(name)

    @property
    def frame_count(self) -> int:
        return 1

    def read(self, index: int) -> Frame:
        if index != 0:
            raise self._outside(index)
        return Frame(self._image.copy(), 0, 0.0, file=self.name)


class Folder(SeekableSource):
    """The images in a folder, in the order 1, 2, 10. Other files, hidden ones and subfolders are left out."""

    def __init__(self, name: str) -> None:
        try:
            entries = [entry for entry in os.scandir(name) if not entry.name.startswith(".")]
        except OSError as error:
            raise SourceError(f"cannot read {name}: {error.strerror}") from None
        names = [e.name for e in entries if e.name.lower().endswith(IMAGE_SUFFIXES) and not e.is_dir()]
        if not names:
            hint = ": name the video or the subfolder that you mean" if entries else ""
            raise SourceError(f"the folder {name} holds no images{hint}")
        super().__init__(name, files=[Path(name, file) for file in sorted(names, key=_natural_order)])

    @property
    def frame_count(self) -> int:
        return len(self.files)

    def read(self, index: int) -> Frame:
        if not 0 <= index < len(self.files):
            raise self._outside(index)
        path = self.files[index]
        try:
            return Frame(read_image(path), index, index / self.fps, file=str(path))
        except InputError as error:
            raise SourceError(str(error)) from None


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
