"""Decoding image files, through Pillow."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pkgutil import resolve_name
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from corrfd.errors import InputError, SourceError
from corrfd.images import MAX_PIXELS, check_size

IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"),
)
JPEG_START = b"\xff\xd8\xff"
SIGNATURE_BYTES = 16

# The first bytes of each format, and the class that reads it. `Image.open` is not used, because its size
# limit and its list of formats belong to the whole process, and one of those formats runs another program.
_READERS = {
    JPEG_START: "PIL.JpegImagePlugin:JpegImageFile",
    rb"\x89PNG": "PIL.PngImagePlugin:PngImageFile",
    rb"BM": "PIL.BmpImagePlugin:BmpImageFile",
    rb"GIF8": "PIL.GifImagePlugin:GifImageFile",
    rb"P[1-6f]\s": "PIL.PpmImagePlugin:PpmImageFile",
    rb"RIFF....WEBP": "PIL.WebPImagePlugin:WebPImageFile",
    rb"II[*+]\0|MM\0[*+]": "PIL.TiffImagePlugin:TiffImageFile",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
    rb"....ftyp(avi[fs]|m[is]f1)": "PIL.AvifImagePlugin:AvifImageFile",
    rb"....ftyp(he[iv][cxms]|m[is]f1)": "pillow_heif:HeifImageFile",
}
CONCATENATED_FORMATS = ("JPEG", "PNG", "PPM", "BMP")
"""The formats whose pictures are also written one after another, as a video."""


def read_image(path: str | os.PathLike[str], name: str | None = None) -> np.ndarray:
    """Read an image file. Of an animation or a stack, this gives the first picture.

    Parameters
    ----------
    path : str or path
        A JPEG, PNG, HEIC, WebP, AVIF, GIF, TIFF, BMP, JPEG 2000 or PNM file. Its extension does not matter.
    name : str, optional
        What to call the file in an error. The default is its path.

    Returns
    -------
    ndarray of uint8, shape (H, W, 3)
        The picture in BGR, upright, and white where it is transparent.

    Raises
    ------
    SourceError
        If the file is missing, damaged or not an image.
    InputError
        If it has more than 250 megapixels.

    Examples
    --------
    >>> Image.new("RGB", (4, 3), "red").save("red.png")
    >>> image = read_image("red.png")
    >>> image.shape, image[0, 0].tolist()
    ((3, 4, 3), [0, 0, 255])
    """
    name = name or os.fspath(path)
    with naming_image_errors(name), open_image(path) as image:
        return to_upright_bgr(image, name)


def image_readers(signature: bytes) -> list[str]:
    """The names of the classes that may be able to read a file that begins with these bytes."""
    return [reader for start, reader in _READERS.items() if re.match(start, signature, re.DOTALL)]


def open_image(file: str | os.PathLike[str] | BytesIO) -> ImageFile:
    """Read an image's header. Call it within `naming_image_errors`."""
    with (
        BytesIO(file.getbuffer()[:SIGNATURE_BYTES])
        if isinstance(file, BytesIO)
        else open(file, "rb") as start
    ):
        signature = start.read(SIGNATURE_BYTES)
    for reader in image_readers(signature):
        with suppress(SyntaxError):  # Pillow's way to say "not my format"
            if isinstance(file, BytesIO):
                file.seek(0)
            return resolve_name(reader)(file if isinstance(file, BytesIO) else os.fspath(file))
    raise UnidentifiedImageError("not an image" if signature else "empty")


@contextmanager
def naming_image_errors(name: str) -> Iterator[None]:
    """Turn whatever Pillow raises in the block into one line about the file called `name`."""
    try:
        yield
    except (InputError, SourceError):
        raise
    except Image.DecompressionBombError:  # the TIFF, GIF and WebP readers apply Pillow's limit themselves
        limit = min(2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXELS), MAX_PIXELS)
        whose = "" if limit == MAX_PIXELS else " that PIL.Image.MAX_IMAGE_PIXELS sets"
        raise InputError(f"{name} is past the limit of {limit // 10**6} megapixels{whose}") from None
    except UnidentifiedImageError as error:
        raise SourceError(f"{name} is {error}") from None
    except MemoryError:
        raise SourceError(f"there is not enough memory to read {name}") from None
    except Exception as error:  # each of Pillow's decoders has its own ways to fail on damaged bytes
        if isinstance(error, OSError) and error.strerror:
            raise SourceError(f"cannot read {name}: {error.strerror}") from None
        raise SourceError(f"{name} is damaged: {str(error).strip()}") from None


def to_upright_bgr(image: Image.Image, name: str, min_white: float = 0) -> np.ndarray:
    """Decode an image to (H, W, 3) uint8. Deep grey is scaled to its `white_level`, or to `min_white`."""
    check_size(*image.size, name)
    ImageOps.exif_transpose(image, in_place=True)
    if is_deep_grey(image):
        scale = 255 / max(white_level(image), min_white)
        return cv2.cvtColor(cv2.convertScaleAbs(_grey_values(image), alpha=scale), cv2.COLOR_GRAY2BGR)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode == "L":
        return cv2.cvtColor(np.asarray(image), cv2.COLOR_GRAY2BGR)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def is_deep_grey(image: Image.Image) -> bool:
    """True for more than 8 bits of grey, which Pillow's own conversion would clip."""
    return image.mode.startswith(("I", "F"))


def white_level(image: Image.Image) -> float:
    """The value of white in a deep grey image. Cameras store 8 to 16 bits in 16, and floats may run to 1."""
    brightest = float(_grey_values(image).max())
    depths = (1, 8, 10, 12, 14, 16) if image.mode == "F" else (8, 10, 12, 14, 16)
    return next((2**bits - 1 for bits in depths if brightest <= 2**bits - 1), brightest)


def image_kind(file: str | BytesIO) -> Literal["still", "pages", "video"] | None:
    """Say by its contents how an image file is to be read. None means that it is not an image file.

    "pages" are several pictures that Pillow reads, and a "video" is several that FFmpeg reads.
    """
    try:
        with open_image(file) as image:
            if getattr(image, "is_animated", False):
                return "video" if image.format in ("GIF", "PNG") else "pages"
            return "video" if another_picture_follows(image) else "still"
    except UnidentifiedImageError:
        return None
    except Exception:  # `read_image` will say what is wrong
        return "still"


def another_picture_follows(image: ImageFile) -> bool:
    """True if a picture of the same size comes straight after this one, as in raw Motion JPEG.

    Call it before the image is decoded.
    """
    # A photo that has previews or depth maps after it declares them in its MPF or XMP metadata.
    if image.format not in CONCATENATED_FORMATS or {"mp", "xmp"} & image.info.keys() or not image.fp:
        return False
    check_size(*image.size)
    most_bytes = 8 * image.width * image.height + (1 << 20)
    if image.format != "JPEG":  # the header has the size, so it is repeated
        image.fp.seek(0)
        data = image.fp.read(most_bytes)
        return data.find(data[: min(image.tile[0].offset, 33)], 1) > 0
    after_end = image.fp.read(most_bytes).partition(b"\xff\xd9")[2]  # the file stands past any thumbnail
    if start := re.match(rb"[\0\xff\r\n]*(?=\xff\xd8)", after_end):
        with suppress(OSError), open_image(BytesIO(after_end[start.end() :])) as following:
            return following.size == image.size
    return False


def _grey_values(image: Image.Image) -> np.ndarray:
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
