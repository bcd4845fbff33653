"""Cuts patches of a fixed size from a frame. The cost hardly depends on how much of it they cover."""

import math

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.images import check_size, to_grey
from corrfd.kernels.jit import short_kernel

_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class FrameSampler:
    """A frame to cut patches from. Only the pixels that a patch needs are turned to grey."""

    def __init__(self, image: np.ndarray) -> None:
        colour = isinstance(image, np.ndarray) and image.shape[2:] in ((3,), (4,))
        self._image = image if colour and image.dtype == np.uint8 and image.size else to_grey(image)
        self.size = image.shape[1], image.shape[0]
        """The width and height of the frame."""
        check_size(*self.size)

    def thumbnail(self, side: int) -> np.ndarray:
        """Return the whole frame as (side, side) uint8, from the few pixels nearest to each sample."""
        return to_grey(cv2.resize(self._image, (side, side)))

    def patch(self, extent: Box, side: int) -> np.ndarray:
        """Return a rectangle of the frame as (side, side) uint8. Beyond the frame, its edge repeats."""
        x, y, w, h = extent
        columns, rows = _span(x, w, side, self.size[0]), _span(y, h, side, self.size[1])
        part = self._image[rows, columns]
        if part.ndim == 3 and columns.step == 1:
            part = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY)
        elif part.ndim == 3:
            part.flags.writeable = False  # one compiled kernel then serves read-only frames too
            part = _strided_to_grey(part)
        across, down = columns.step, rows.step
        left, top = (x - columns.start - 0.5) / across + 0.5, (y - rows.start - 0.5) / down + 0.5
        return resample(part, left, top, w / across, h / down, side)

    def colour_patch(self, extent: Box, side: int) -> np.ndarray:
        """Return a rectangle of the frame as (side, side, 3) BGR, from the few pixels nearest each sample."""
        patch = resample(self._image, *extent, side)
        return (
            cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)
            if patch.ndim == 2
            else np.ascontiguousarray(patch[..., :3])
        )


def resample(image: np.ndarray, x: float, y: float, w: float, h: float, side: int) -> np.ndarray:
    """Return a rectangle of a picture with `side` rows and columns, by linear interpolation."""
    across, down = w / side, h / side
    matrix = np.array(((across, 0, x + across / 2 - 0.5), (0, down, y + down / 2 - 0.5)))
    return cv2.warpAffine(image, matrix, (side, side), flags=_WARP, borderMode=cv2.BORDER_REPLICATE)


def _span(start: float, length: float, samples: int, limit: int) -> slice:
    """Return the pixels to read along one axis: all, or in a large rectangle up to 1.5 for each sample."""
    stride = 1 if length < 2.5 * samples else min(math.ceil(length / (1.5 * samples)), limit)
    # The same pixels are read wherever the rectangle lies, so a still scene stays still.
    first = min(max(math.floor(start) - stride, 0), limit - 1) // stride * stride
    return slice(first, max(math.ceil(start + length) + 2 * stride, first + 1), stride)


@short_kernel
def _strided_to_grey(bgr: np.ndarray) -> np.ndarray:
    """Convert to grey exactly as OpenCV does, but without first copying the pixels together."""
    rows, columns, _ = bgr.shape
    grey = np.empty((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            grey[y, x] = (bgr[y, x, 0] * 3735 + bgr[y, x, 1] * 19235 + bgr[y, x, 2] * 9798 + 16384) >> 15
    return grey
