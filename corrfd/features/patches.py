"""Cuts patches of any size and angle from a grey picture.

To avoid aliasing, a patch is sampled from the octave of the picture whose resolution is nearest to its own.
"""

import math
from functools import lru_cache

import numpy as np

from corrfd.kernels.jit import inlined, kernel, short_kernel
from corrfd.kernels.simd import (
    LANES,
    element,
    even_lanes,
    floor,
    load,
    load_between,
    maximum,
    minimum,
    odd_lanes,
    pick,
    store,
    store_first,
    sum_lanes,
    zeros,
)

START, HEIGHT, WIDTH = range(3)
"""The columns of `Octaves.table`."""
_REACH = 2 * LANES  # `resample` reads this many pixels of a row at once.
_ONE = 1 << 16  # One pixel, in the fixed-point positions of `sample`.
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class Octaves:
    """A grey picture at full size, half size, quarter size and so on, in one flat buffer."""

    def __init__(self, grey: np.ndarray) -> None:
        self.table = _octave_table(*grey.shape)
        """(octaves, 3): where each octave starts in `pixels`, its height and its width."""
        start, height, width = self.table[-1].tolist()
        self.pixels = np.empty(start + height * width + _REACH, np.uint8)  # Vectors run over the end.
        self.pixels[: grey.size] = grey.ravel()
        _halve(self.pixels, self.table)

    @property
    def pictures(self) -> list[np.ndarray]:
        """The octaves as 2-D views, from the largest down."""
        return [self.pixels[start : start + h * w].reshape(h, w) for start, h, w in self.table.tolist()]


@lru_cache(maxsize=32)
def _octave_table(height: int, width: int) -> np.ndarray:
    rows, end = [], 0
    for k in range(max(min(height, width).bit_length() - 2, 1)):
        rows.append((end, height >> k, width >> k))
        end += (height >> k) * (width >> k)
    return np.array(rows)


@kernel
def _halve(pixels: np.ndarray, table: np.ndarray) -> None:
    """Fill each octave after the first with the means of 2×2 pixels of the one before."""
    for k in range(1, len(table)):
        line, columns = table[k - 1, WIDTH], table[k, WIDTH]
        for y in range(table[k, HEIGHT]):
            for x in range(0, columns, LANES):
                at = table[k - 1, START] + 2 * (y * line + x)
                pairs = load(pixels, at, _REACH) + load(pixels, at + line, _REACH)
                mean = (even_lanes(pairs) + odd_lanes(pairs)) * 0.25 + 0.5
                store(pixels, table[k, START] + y * columns + x, mean)


@short_kernel
def octave_for(step: float, count: int) -> int:
    """Which of `count` octaves to read for samples that lie `step` pixels apart."""
    return min(max(int(math.log2(step) + 0.2), 0), count - 1)


@kernel
def resample(
    pixels: np.ndarray, octave: np.ndarray, x: float, y: float, step_x: float, step_y: float, out: np.ndarray
) -> None:
    """Do what `sample` does for an upright patch, but in vectors, and with a step for each axis.

    `octave` is a row of `Octaves.table`, and all lengths are in that octave's pixels.
    """
    start, height, width = octave[START], octave[HEIGHT], octave[WIDTH]
    rows, columns = out.shape
    left, top = x - 0.5 - (columns - 1) / 2 * step_x, y - 0.5 - (rows - 1) / 2 * step_y
    block = min(max(int((_REACH - 3) / abs(step_x)), 0) + 1, LANES)  # One read covers this many samples.
    for column in range(0, columns, block):
        first = left + column * step_x
        base = min(max(int(min(first, first + (block - 1) * step_x)), 0), width - 1)
        wanted = load(_LANE_NUMBERS, 0, LANES) * step_x + (first - base)
        xs = minimum(maximum(wanted, 0), min(width - 1 - base, _REACH - 1))
        before = floor(xs)
        after, across = minimum(before + 1, _REACH - 1), xs - before
        beside = minimum(floor(abs(wanted - xs) + 0.499), 1)  # This is 1 where a sample lies outside.
        for row in range(rows):
            wanted_y = top + row * step_y
            above = min(max(int(wanted_y), 0), height - 1)
            at, down = start + above * width + base, min(max(wanted_y - above, 0), 1)
            upper = load(pixels, at, _REACH)
            line = upper + (load(pixels, at + width * (above < height - 1), _REACH) - upper) * down
            a = pick(line, before)
            value = maximum(a + (pick(line, after) - a) * across, 0)
            value -= maximum(beside, not -0.5 <= wanted_y <= height - 0.5) * (value + value + 1)
            store_first(out, row * columns + column, value, min(block, columns - column))


@kernel
def sample(
    pixels: np.ndarray, table: np.ndarray, x: float, y: float, step: float, angle: float, out: np.ndarray
) -> None:
    """Fill the float32 patch `out` from `Octaves`, centred on (x, y), with samples `step` pixels apart.

    The patch's x axis points `angle` radians clockwise from the picture's. A negative step mirrors it.
    A sample outside the picture is marked by its sign: it is -1 minus the value of the nearest pixel.
    """
    octave = octave_for(abs(step), len(table))
    start, height, width = table[octave, START], table[octave, HEIGHT], table[octave, WIDTH]
    shrink = 1.0 / (1 << octave)
    cos, sin = math.cos(angle) * shrink, math.sin(angle) * shrink
    rows, columns = out.shape
    # Positions are fixed-point with 16 bits of fraction, counted from the centre of the first pixel.
    du, dv = int(cos * step * _ONE), int(sin * step * _ONE)
    right, bottom = (width - 1) << 16, (height - 1) << 16
    for row in range(rows):
        across, down = (1 - columns) / 2 * step, (row + (1 - rows) / 2) * abs(step)
        u = int((x * shrink - 0.5 + across * cos - down * sin) * _ONE)
        v = int((y * shrink - 0.5 + across * sin + down * cos) * _ONE)
        for column in range(columns):
            if 0 <= u < right and 0 <= v < bottom:
                out[row, column] = _blend(pixels, start, width, u, v, 1, width)
            else:
                a, b = min(max(u, 0), right), min(max(v, 0), bottom)
                value = _blend(pixels, start, width, a, b, int(a < right), width * int(b < bottom))
                out[row, column] = value if max(abs(u - a), abs(v - b)) <= _ONE // 2 else -1 - value
            u += du
            v += dv


@inlined
def _blend(pixels: np.ndarray, start: int, width: int, u: int, v: int, beside: int, below: int) -> np.float32:
    """Interpolate bilinearly at (u, v). `beside` and `below` are the distances to the neighbouring pixels."""
    at, fu, fv = start + (v >> 16) * width + (u >> 16), u & (_ONE - 1), v & (_ONE - 1)
    a, b = np.int64(element(pixels, at)), np.int64(element(pixels, at + beside))
    c, d = np.int64(element(pixels, at + below)), np.int64(element(pixels, at + below + beside))
    upper, lower = (a << 16) + (b - a) * fu, (c << 16) + (d - c) * fu
    return np.float32((upper << 16) + (lower - upper) * fv) * np.float32(2.0**-32)


@kernel
def standardise(patch: np.ndarray) -> None:
    """Give the middle of a patch zero mean and unit contrast, in place. What lies outside becomes 0.

    Only the middle counts, and extremes are squashed, so that back light does not flatten a dark face.
    """
    rows, columns = patch.shape
    counts = totals = square_sums = zeros(LANES)
    first, last = columns // 4 + 1, columns - columns // 4 - 1
    for row in range(rows // 4, rows - rows // 4):
        for column in range(first, last, LANES):
            values = load_between(patch, row * columns + column, 0, last - column)
            used = minimum(maximum(last - column - load(_LANE_NUMBERS, 0, LANES), 0), 1)
            counts += used + maximum(minimum(values, 0), -1)
            values = maximum(values, 0)
            totals += values
            square_sums += values * values
    count, total, squares = sum_lanes(counts) + 1e-3, sum_lanes(totals), sum_lanes(square_sums)
    mean = np.float32(total / count)
    gain = np.float32(1 / math.sqrt(max(squares / count - mean * mean, 0.0) + 4))
    flat = patch.reshape(-1)
    for n in range(len(flat)):
        z = (flat[n] - mean) * gain
        flat[n] = z / (np.float32(1) + np.float32(0.2) * abs(z)) if flat[n] >= 0 else np.float32(0)
