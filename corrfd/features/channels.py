"""The channels that the bank and the trackers correlate.

A cell of 4×4 pixels has nine values: the strength of the gradient in eight signed directions, and how much
brighter the cell is than its neighbours. All are divided by the gradient strength nearby, so a dark or hazy
face gives nearly the same channels as a well-lit one.
"""

import numpy as np

from corrfd.jit import inlined, kernel
from corrfd.simd import LANES, load, load_every_fourth, maximum, minimum, sqrt, store, store_first, zeros

CELL = 4
NAMES = ("right", "down right", "down", "down left", "left", "up left", "up", "up right", "brightness")
CHANNELS = len(NAMES)
_DIRECTIONS = 8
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
def _read_row(grey: np.ndarray, y: int, lines: np.ndarray) -> None:
    """Put pixel row y into its slot of `lines`, from index 3, with its ends repeated."""
    height, width = grey.shape
    source = min(max(y, 0), height - 1)
    slot = (y + 3) % 3
    start = slot * lines.shape[1] + 3
    if width >= LANES:
        for x in range(0, width, LANES):
            at = min(x, width - LANES)
            store(lines, start + at, load(grey, source * width + at, LANES))
    else:
        for x in range(width):
            lines[slot, 3 + x] = grey[source, x]
    for x in range(3):
        lines[slot, x] = grey[source, 0]
        lines[slot, 3 + width + x] = grey[source, width - 1]


@inlined
def _pool(grey: np.ndarray, cells: np.ndarray, rows: int, columns: int) -> None:
    """Average each pixel's directions and brightness into cells, under a triangle 8 pixels wide."""
    span = (columns + LANES + 2) // LANES * LANES * CELL + LANES
    lines = np.zeros((3, span), np.float32)
    sums = np.zeros((2, CHANNELS, span), np.float32)  # for two rows of cells; index 0 is pixel -2
    plane, line = cells.shape[1] * cells.shape[2], cells.shape[2]
    _read_row(grey, -3, lines)
    _read_row(grey, -2, lines)
    for y in range(-2, rows * CELL + 2):
        _read_row(grey, y + 1, lines)
        above, here, below = (y + 2) % 3 * span, (y + 3) % 3 * span, (y + 4) % 3 * span
        row, phase = (y + 2) // CELL, (y + 2) % CELL  # pixel row y lies between cell rows `row - 1` and `row`
        upper, lower = (row + 1) % 2 * CHANNELS * span, row % 2 * CHANNELS * span
        share, keep = np.float32((2 * phase + 1) / 8), np.float32(phase > 0)
        for x in range(0, columns * CELL + 4, LANES):
            gx = load(lines, here + x + 2, LANES) - load(lines, here + x, LANES)
            gy = load(lines, below + x + 1, LANES) - load(lines, above + x + 1, LANES)
            # A gradient is the sum of two parts, along the two directions that enclose it.
            dx, dy = gx * 2**0.5, gy * 2**0.5
            parts = (
                gx - abs(gy),
                minimum(dx, dy),
                gy - abs(gx),
                minimum(-dx, dy),
                -gx - abs(gy),
                -maximum(dx, dy),
                -gy - abs(gx),
                minimum(dx, -dy),
                load(lines, here + x + 1, LANES),
            )
            for k in range(CHANNELS):
                part, at = maximum(parts[k], 0), k * span + x
                store(sums, upper + at, load(sums, upper + at, LANES) + part * (1 - share))
                store(sums, lower + at, load(sums, lower + at, LANES) * keep + part * share)
        if phase < CELL - 1 or row == 0:
            continue
        for column in range(0, columns, LANES):
            total = zeros(LANES)
            for k in range(CHANNELS):
                value = _triangle(sums, upper + k * span + column * CELL)
                store(cells, k * plane + row * line + column + 1, value)
                if k < _DIRECTIONS:
                    total += value
            store(cells, CHANNELS * plane + row * line + column + 1, total)


@inlined
def _triangle(sums: np.ndarray, at: int) -> np.ndarray:
    """Weights 1 3 5 7 7 5 3 1 at every fourth place, scaled so that a cell is a mean over pixels."""
    value = load_every_fourth(sums, at, LANES) + load_every_fourth(sums, at + 7, LANES)
    for tap in range(1, 4):
        pair = load_every_fourth(sums, at + tap, LANES) + load_every_fourth(sums, at + 7 - tap, LANES)
        value += pair * (2 * tap + 1)
    return value * (1 / 128)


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
