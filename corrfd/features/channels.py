"""The channels that the bank and the trackers correlate.

A cell of 4×4 pixels has nine values: the strength of the gradient in eight signed directions, and how much
brighter the cell is than its neighbours. All are divided by the gradient strength nearby, so a dark or hazy
face gives nearly the same channels as a well-lit one.
"""

import numpy as np

from corrfd.jit import inlined, kernel
from corrfd.simd import LANES, even_lanes, load, maximum, minimum, odd_lanes, sqrt, store, store_first, zeros

CELL = 4
NAMES = ("right", "down right", "down", "down left", "left", "up left", "up", "up right", "brightness")
CHANNELS = len(NAMES)
_DIRECTIONS = 8
_GROUP = CELL * LANES
_RAMPS = np.tile(np.array([[1, 3, 5, 7], [7, 5, 3, 1]], np.float32) / 32**2, LANES)
_NOISE = 1.0  # grey levels of gradient that count as none; a larger value loses dark faces first


def channels(grey: np.ndarray) -> np.ndarray:
    """The (9, H // 4, W // 4) float32 channels of an (H, W) uint8 picture."""
    out = np.empty((CHANNELS, grey.shape[0] // CELL, grey.shape[1] // CELL), np.float32)
    if out.size:
        write_channels(np.ascontiguousarray(grey), out, 0, 0)
    return out


def mirrored(cells: np.ndarray) -> np.ndarray:
    """The channels of the mirror image, from (..., 9, rows, columns) channels or filters."""
    return cells[..., [4, 3, 2, 1, 0, 7, 6, 5, 8], :, ::-1]


@kernel
def write_channels(grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
    """Put the channels of a picture of at least one cell into `out`, from cell (top, left)."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    # Planes: the directions, the brightness and the sum of the directions, each with a rim of one cell.
    cells = np.empty((CHANNELS + 1, rows + 2, columns + 2 + LANES), np.float32)
    _pool(grey, cells, rows, columns)
    for plane in range(_DIRECTIONS, CHANNELS + 1):
        for row in range(1, rows + 1):
            cells[plane, row, 0] = cells[plane, row, 1]
            cells[plane, row, columns + 1] = cells[plane, row, columns]
        for column in range(columns + 2):
            cells[plane, 0, column] = cells[plane, 1, column]
            cells[plane, rows + 1, column] = cells[plane, rows, column]
    _normalise(cells, rows, columns, out, top, left)


@inlined
def _read_row(grey: np.ndarray, y: int, lines: np.ndarray, start: int) -> None:
    """Put pixel row y into `lines` from `start + 3`, with its ends repeated."""
    height, width = grey.shape
    source = min(max(y, 0), height - 1)
    if width >= LANES:
        for x in range(0, width, LANES):
            at = min(x, width - LANES)
            store(lines, start + 3 + at, load(grey, source * width + at, LANES))
    else:
        for x in range(width):
            lines[start + 3 + x] = grey[source, x]
    for x in range(3):
        lines[start + x] = grey[source, 0]
        lines[start + 3 + width + x] = grey[source, width - 1]


@inlined
def _parts(lines: np.ndarray, above: int, here: int, below: int) -> tuple[np.ndarray, ...]:
    """A vector of pixels in nine channels. A gradient is split between the two directions around it."""
    gx = load(lines, here + 2, LANES) - load(lines, here, LANES)
    gy = load(lines, below + 1, LANES) - load(lines, above + 1, LANES)
    dx, dy = gx * 2**0.5, gy * 2**0.5
    return (
        maximum(gx - abs(gy), 0),
        maximum(minimum(dx, dy), 0),
        maximum(gy - abs(gx), 0),
        maximum(minimum(-dx, dy), 0),
        maximum(-gx - abs(gy), 0),
        maximum(minimum(-dx, -dy), 0),
        maximum(-gy - abs(gx), 0),
        maximum(minimum(dx, -dy), 0),
        load(lines, here + 1, LANES),
    )


@inlined
def _pool(grey: np.ndarray, cells: np.ndarray, rows: int, columns: int) -> None:
    """Average the pixels into cells under a triangle, 1 3 5 7 7 5 3 1, first down and then across."""
    span = (columns + LANES + 2) // LANES * LANES * CELL + LANES
    work = np.zeros((8 + 2 * CHANNELS) * span + LANES, np.float32)
    lines = int(-np.int64(work.ctypes.data) % 64 // 4)  # a ring of eight pixel rows, aligned with the cache
    begun, done = lines + 8 * span, lines + (8 + CHANNELS) * span  # sums for two rows of cells, from pixel -2
    plane, line = cells.shape[1] * cells.shape[2], cells.shape[2]
    ramp, reverse = load(_RAMPS, 0, _GROUP), load(_RAMPS, _GROUP, _GROUP)
    for row in range(rows + 1):
        # The four pixel rows between the centres of two rows of cells end the upper one and begin the lower.
        first = row * CELL - 3
        for y in range(first + 2 if row else first, first + 6):
            _read_row(grey, y, work, lines + y % 8 * span)
        y0, y1, y2 = lines + first % 8 * span, lines + (first + 1) % 8 * span, lines + (first + 2) % 8 * span
        y3, y4, y5 = (
            lines + (first + 3) % 8 * span,
            lines + (first + 4) % 8 * span,
            lines + (first + 5) % 8 * span,
        )
        for x in range(0, columns * CELL + 4, LANES):
            a, b = _parts(work, y0 + x, y1 + x, y2 + x), _parts(work, y1 + x, y2 + x, y3 + x)
            c, d = _parts(work, y2 + x, y3 + x, y4 + x), _parts(work, y3 + x, y4 + x, y5 + x)
            for k in range(CHANNELS):
                at = k * span + x
                store(work, done + at, load(work, begun + at, LANES) + d[k] + c[k] * 3 + b[k] * 5 + a[k] * 7)
                store(work, begun + at, a[k] + b[k] * 3 + c[k] * 5 + d[k] * 7)
        for column in range(0, columns if row else 0, LANES):
            total = zeros(LANES)
            for k in range(CHANNELS):
                at = done + k * span + column * CELL
                weighted = load(work, at, _GROUP) * ramp + load(work, at + CELL, _GROUP) * reverse
                pairs = even_lanes(weighted) + odd_lanes(weighted)
                value = even_lanes(pairs) + odd_lanes(pairs)
                store(cells, k * plane + row * line + column + 1, value)
                if k < _DIRECTIONS:
                    total += value
            store(cells, CHANNELS * plane + row * line + column + 1, total)


@inlined
def _nearby(cells: np.ndarray, at: int, line: int) -> np.ndarray:
    """The mean of the 3×3 cells around each one."""
    total = load(cells, at - line - 1, LANES)
    for n in range(1, 9):
        total += load(cells, at + (n // 3 - 1) * line + n % 3 - 1, LANES)
    return total * (1 / 9)


@inlined
def _normalise(cells: np.ndarray, rows: int, columns: int, out: np.ndarray, top: int, left: int) -> None:
    plane, line = cells.shape[1] * cells.shape[2], cells.shape[2]
    out_plane, out_line = out.shape[1] * out.shape[2], out.shape[2]
    for row in range(rows):
        for column in range(0, columns, LANES):
            at, to = (row + 1) * line + column + 1, (top + row) * out_line + left + column
            gain = 1 / (_nearby(cells, CHANNELS * plane + at, line) + _NOISE)
            for k in range(_DIRECTIONS):
                strength = sqrt(load(cells, k * plane + at, LANES) * gain + 1e-9)
                store_first(out, to + k * out_plane, strength, columns - column)
            at += _DIRECTIONS * plane
            brighter = load(cells, at, LANES) - _nearby(cells, at, line)
            store_first(out, to + _DIRECTIONS * out_plane, brighter * gain, columns - column)
