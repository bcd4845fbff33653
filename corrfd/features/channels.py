"""Gradient channels, which the trackers and the models of format 1 correlate.

A cell of 4×4 pixels has nine values: the strength of the gradient in eight signed directions, and how much
brighter the cell is than its neighbours. All are divided by the gradient strength nearby, so a dark or hazy
face gives nearly the same channels as a well-lit one.
"""

import numpy as np

from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.simd import (
    LANES,
    convert,
    even_lanes,
    load,
    maximum,
    minimum,
    odd_lanes,
    sqrt,
    store,
    store_first,
    zeros,
)

CELL = 4
NAMES = ("right", "down right", "down", "down left", "left", "up left", "up", "up right", "brightness")
CHANNELS = len(NAMES)
_DIRECTIONS = 8
_GROUP = CELL * LANES  # The pixels under one vector of cells.
_SHORTS = 2 * LANES  # Pixels are summed as 16-bit integers, of which a register holds twice as many.
# The rising and the falling half of the triangle that weights the pixels of a cell.
_RAMPS = np.tile(np.array([[1, 3, 5, 7], [7, 5, 3, 1]], np.int16), LANES)
_PLANES = CHANNELS + 1  # Pooled cells hold the directions, the brightness, and the sum of the directions.
_NOISE = 1.0  # A gradient of this many grey levels counts as noise. A larger value loses dark faces.


class GradientChannels:
    """Gradient channels as a `ChannelKind` for a filter bank."""

    cell: int = CELL
    names: tuple[str, ...] = NAMES

    def write(self, grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
        """Put the channels of a picture into `out`, from cell (top, left)."""
        write_channels(grey, out, top, left)


@kernel
def write_channels(grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
    """Put the channels of a picture of at least one cell into `out`, from cell (top, left).

    Pixels are averaged into cells under a triangle, 1 3 5 7 7 5 3 1, first down and then across. Only the
    last few rows of each step are kept, so that they stay in the cache whatever the picture's size.
    """
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    span = (columns + LANES + 2) // LANES * _GROUP + _SHORTS
    work = np.zeros((8 + 2 * CHANNELS) * span + _SHORTS, np.int16)
    work = work[-np.int64(work.ctypes.data) % 64 // 2 :]  # This aligns it to a cache line.
    cells = np.empty((4, _PLANES, columns + 2 + LANES), np.float32)
    for row in range(-1, rows + 1):
        if row < rows:
            _pool_down(grey, row, work, span)
        if 0 <= row < rows:
            _pool_across(work, span, cells, row % 4, columns)
        if row > 0:
            ring = max(row - 2, 0) % 4, (row - 1) % 4, min(row, rows - 1) % 4
            _normalise(cells, ring, columns, out, (top + row - 1) * out.shape[2] + left)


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
def _directions(lines: np.ndarray, above: int, here: int, below: int) -> tuple[np.ndarray, ...]:
    """Split the gradient of a vector of pixels between its two nearest directions, and append the grey value.

    The diagonal directions get their factor of √2 later, once they are floats.
    """
    gx = load(lines, here + 2, _SHORTS) - load(lines, here, _SHORTS)
    gy = load(lines, below + 1, _SHORTS) - load(lines, above + 1, _SHORTS)
    return (
        maximum(gx - abs(gy), 0),
        maximum(minimum(gx, gy), 0),
        maximum(gy - abs(gx), 0),
        maximum(minimum(-gx, gy), 0),
        maximum(-gx - abs(gy), 0),
        maximum(minimum(-gx, -gy), 0),
        maximum(-gy - abs(gx), 0),
        maximum(minimum(gx, -gy), 0),
        load(lines, here + 1, _SHORTS),
    )


@inlined
def _pool_down(grey: np.ndarray, row: int, work: np.ndarray, span: int) -> None:
    """Pool the four pixel rows between the centres of one row of cells and the next.

    They complete the column sums of this row of cells, and begin those of the next. `work` is made of lines
    of `span` values: a ring of eight pixel rows, then each channel's completed sums, then its begun ones.
    The sums start at pixel column -2.
    """
    first = row * CELL + 1
    for y in range(first if row < 0 else first + 2, first + 6):
        _read_row(grey, y, work, y % 8 * span)
    y0, y1, y2 = first % 8 * span, (first + 1) % 8 * span, (first + 2) % 8 * span
    y3, y4, y5 = (first + 3) % 8 * span, (first + 4) % 8 * span, (first + 5) % 8 * span
    for x in range(0, grey.shape[1] // CELL * CELL + 4, _SHORTS):
        a, b = _directions(work, y0 + x, y1 + x, y2 + x), _directions(work, y1 + x, y2 + x, y3 + x)
        c, d = _directions(work, y2 + x, y3 + x, y4 + x), _directions(work, y3 + x, y4 + x, y5 + x)
        for k in range(CHANNELS):
            completed, begun = (8 + k) * span + x, (8 + CHANNELS + k) * span + x
            rising = a[k] + b[k] * 3 + c[k] * 5 + d[k] * 7
            store(work, completed, load(work, begun, _SHORTS) + (a[k] + b[k] + c[k] + d[k]) * 8 - rising)
            store(work, begun, rising)


@inlined
def _pair_sums(work: np.ndarray, at: int, ramp: int) -> np.ndarray:
    """Weight the column sums by one half of the triangle, and add them in pairs."""
    weighted = convert(load(work, at, _GROUP), np.int32) * convert(
        load(_RAMPS, ramp * _GROUP, _GROUP), np.int32
    )
    return even_lanes(weighted) + odd_lanes(weighted)


@inlined
def _pool_across(work: np.ndarray, span: int, cells: np.ndarray, slot: int, columns: int) -> None:
    """Turn the completed column sums into the planes of `cells[slot]`, which have a rim of one cell."""
    line = cells.shape[2]
    for column in range(0, columns, LANES):
        total, to = zeros(LANES), slot * _PLANES * line + column + 1
        for k in range(CHANNELS):
            at = (8 + k) * span + column * CELL
            pairs = _pair_sums(work, at, 0) + _pair_sums(work, at + CELL, 1)
            value = convert(even_lanes(pairs) + odd_lanes(pairs), np.float32) * (
                (2**0.5 if k % 2 else 1) / 32**2
            )
            store(cells, to + k * line, value)
            if k < _DIRECTIONS:
                total += value
        store(cells, to + CHANNELS * line, total)
    for plane in range(_DIRECTIONS, _PLANES):
        cells[slot, plane, 0] = cells[slot, plane, 1]
        cells[slot, plane, columns + 1] = cells[slot, plane, columns]


@inlined
def _nearby(cells: np.ndarray, ring: tuple[int, int, int], at: int) -> np.ndarray:
    """The mean of the 3×3 cells around each one."""
    total = zeros(LANES)
    for n in range(9):
        total += load(cells, ring[n // 3] * _PLANES * cells.shape[2] + at + n % 3 - 1, LANES)
    return total * (1 / 9)


@inlined
def _normalise(cells: np.ndarray, ring: tuple[int, int, int], columns: int, out: np.ndarray, to: int) -> None:
    """Write one row of channels. `ring` has the slots of the rows above it, of itself and below it."""
    line, plane = cells.shape[2], out.shape[1] * out.shape[2]
    for column in range(0, columns, LANES):
        at = ring[1] * _PLANES * line + column + 1
        gain = 1 / (_nearby(cells, ring, CHANNELS * line + column + 1) + _NOISE)
        for k in range(_DIRECTIONS):
            strength = sqrt(load(cells, at + k * line, LANES) * gain + 1e-9)
            store_first(out, to + k * plane + column, strength, columns - column)
        brighter = load(cells, at + _DIRECTIONS * line, LANES)
        brighter -= _nearby(cells, ring, _DIRECTIONS * line + column + 1)
        store_first(out, to + _DIRECTIONS * plane + column, brighter * gain, columns - column)
