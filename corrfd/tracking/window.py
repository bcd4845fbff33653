"""A grey window of fixed size, cut from a frame at a cost that depends on neither's size."""

import numpy as np

from corrfd.boxes import Box
from corrfd.images import to_grey
from corrfd.jit import inlined, kernel


class Picture:
    """A frame to cut windows from. Only the pixels that a window needs are turned to grey."""

    __slots__ = ("_depth", "_rows", "size")

    def __init__(self, image: np.ndarray) -> None:
        plain = isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.flags.c_contiguous
        if not (plain and image.shape[2:] == (3,) and image.size):
            image = to_grey(image)
        self.size = image.shape[1], image.shape[0]
        """Width and height."""
        self._depth = 3 if image.ndim == 3 else 1
        self._rows = image.reshape(len(image), -1)
        self._rows.flags.writeable = False  # one compiled kernel then serves read-only frames too

    def window(self, extent: Box, side: int) -> np.ndarray:
        """`extent` as (side, side) uint8. Beyond the frame, its edge repeats."""
        out = np.empty((side, side), np.uint8)
        _resample(self._rows, self._depth, *extent, out)
        return out


@kernel
def _taps(start: float, length: float, count: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The two pixels that each of `count` samples blends, and the second one's weight.

    Where samples lie far apart, so do their two pixels, which then stand for the whole stretch.
    """
    step = length / count
    gap = max(np.floor(0.5 * step + 0.5), 1.0)
    pixels, weights = np.empty(2 * count, np.uint32), np.empty(count, np.float32)
    for n in range(count):
        centre = min(max(start + (n + 0.5) * step - 0.5, -gap), limit + gap)
        first = np.floor(centre - (gap - 1) / 2)
        pixels[2 * n] = min(max(first, 0.0), limit - 1.0)
        pixels[2 * n + 1] = min(max(first + gap, 0.0), limit - 1.0)
        weights[n] = (centre - first) / gap
    return pixels, weights


@inlined
def _grey(bgr: np.ndarray, x: int) -> np.float32:
    """OpenCV's own conversion to the last bit, so that a colour frame and its grey give the same window."""
    at = np.uint64(3) * np.uint64(x)
    total = bgr[at] * 3735 + bgr[at + np.uint64(1)] * 19235 + bgr[at + np.uint64(2)] * 9798
    return np.float32(np.int32(total + 16384) >> 15)


@kernel
def _read(row: np.ndarray, depth: int, first: int, columns: np.ndarray, out: np.ndarray) -> None:
    """The greys of a row's `columns`, or if none are given, of its pixels from `first` on."""
    if len(columns) and depth == 3:
        for n in range(len(out)):
            out[n] = _grey(row, columns[n])
    elif len(columns):
        for n in range(len(out)):
            out[n] = row[columns[n]]
    elif depth == 3:
        run = row[3 * first :]
        for n in range(len(out)):
            out[n] = _grey(run, n)
    else:
        run = row[first:]
        for n in range(len(out)):
            out[n] = run[n]


@kernel
def _resample(rows: np.ndarray, depth: int, x: float, y: float, w: float, h: float, out: np.ndarray) -> None:
    side = len(out)
    xs, across = _taps(x, w, side, rows.shape[1] // depth)
    ys, down = _taps(y, h, side, len(rows))
    first = np.int64(xs[0])
    count = np.int64(xs[-1]) + 1 - first
    # A short run of pixels is quicker to read whole, with vector instructions, than to pick from.
    if count <= 6 * side:
        columns, places = xs[:0], (xs - xs[0]).astype(np.uint32)
    else:
        columns, places, count = xs, np.arange(2 * side).astype(np.uint32), 2 * side
    upper, lower, line = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    for row in range(side):
        _read(rows[ys[2 * row]], depth, first, columns, upper)
        _read(rows[ys[2 * row + 1]], depth, first, columns, lower)
        share = down[row]
        for n in range(count):
            line[n] = upper[n] + share * (lower[n] - upper[n]) + np.float32(0.5)
        for n in range(side):
            left, right = line[places[2 * n]], line[places[2 * n + 1]]
            out[row, n] = np.int32(left + across[n] * (right - left))
