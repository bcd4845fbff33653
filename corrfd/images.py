"""What counts as an image, and its conversion to the grey that the engine works on."""

import cv2
import numpy as np

from corrfd.errors import InputError

MAX_PIXELS = 250_000_000


def keep_freed_memory() -> None:
    """Make the C allocator reuse the memory of freed frames. Call it once, when a program starts.

    glibc returns a freed frame to the system, so every new frame is paged in again, which costs a quarter of
    the time of `corrfd track`. Once glibc has seen a large block freed, it keeps smaller ones (see
    mallopt(3)). This affects the whole process, so only corrfd's own programs call it, and the library
    never does.
    """
    np.empty(16 << 20, np.uint8)


def allow_large_images() -> None:
    """Raise Pillow's size limit to corrfd's, for the formats whose readers apply that limit themselves.

    This affects the whole process too, so the library never calls it.
    """
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def check_size(width: int, height: int, name: str = "the image") -> None:
    """Refuse a picture past the size limit. Readers call this before they decode."""
    if width * height > MAX_PIXELS:
        raise InputError(f"{name} is {width}×{height}, past the limit of {MAX_PIXELS // 10**6} megapixels")


def to_grey(image: np.ndarray) -> np.ndarray:
    """A contiguous (H, W) uint8 picture from a grey, BGR or BGRA one. It may be `image` itself."""
    if not isinstance(image, np.ndarray):
        hint = " (cv2.imread gives None for a file that it cannot read)" if image is None else ""
        raise InputError(f"image must be a NumPy array, not {type(image).__name__}{hint}")
    if image.dtype != np.uint8:
        raise InputError(f"image must have dtype uint8 with values from 0 to 255, not {image.dtype}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or image.size == 0:
        raise InputError(
            f"image must have shape (H, W), (H, W, 3) or (H, W, 4) and hold pixels, not {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])
    if image.shape[2:] in ((3,), (4,)):
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    # Numba would compile every kernel a second time for a read-only array.
    return np.require(image.reshape(image.shape[:2]), requirements=["C", "W"])
