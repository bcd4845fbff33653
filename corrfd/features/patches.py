"""Patches of any size and angle, cut from a picture without aliasing."""

import math

import cv2
import numpy as np

from corrfd.jit import inlined, kernel
from corrfd.simd import element


class Octaves:
    """A grey picture at full size, half size, quarter size and so on, in one flat buffer."""

    def __init__(self, grey: np.ndarray) -> None:
        height, width = grey.shape
        rows, end = [], 0
        for k in range(max(min(height, width).bit_length() - 2, 1)):
            rows.append((end, height >> k, width >> k))
            end += (height >> k) * (width >> k)
        self.table = np.array(rows)
        """Start, height and width of each octave."""
        self.pixels = np.empty(end, np.uint8)
        self.pictures = [self.pixels[start : start + h * w].reshape(h, w) for start, h, w in rows]
        self.pictures[0][:] = grey
        for larger, (_, h, w), smaller in zip(self.pictures, rows[1:], self.pictures[1:], strict=False):
            cv2.resize(larger[: 2 * h, : 2 * w], (w, h), smaller, interpolation=cv2.INTER_AREA)


@kernel
def octave_for(step: float, count: int) -> int:
    """The octave to read for samples `step` pixels apart."""
    return min(max(int(math.log2(step) + 0.2), 0), count - 1)


@kernel
def sample(
    pixels: np.ndarray, table: np.ndarray, x: float, y: float, step: float, angle: float, out: np.ndarray
) -> None:
    """Fill the float32 patch `out` from `Octaves`, centred on (x, y), with samples `step` pixels apart.

    The patch's x axis points `angle` radians clockwise from the picture's. A negative step mirrors it.
    Samples outside the picture are negative: -1 less the value of the nearest pixel.
    """
    octave = octave_for(abs(step), len(table))
    start, height, width = table[octave, 0], table[octave, 1], table[octave, 2]
    shrink = 1.0 / (1 << octave)
    cos, sin = math.cos(angle) * shrink, math.sin(angle) * shrink
    rows, columns = out.shape
    # Positions are fixed-point with 16 bits of fraction, counted from the centre of the first pixel.
    du, dv = int(cos * step * 65536), int(sin * step * 65536)
    right, bottom = (width - 1) << 16, (height - 1) << 16
    for row in range(rows):
        across, down = (1 - columns) / 2 * step, (row + (1 - rows) / 2) * abs(step)
        u = int((x * shrink - 0.5 + across * cos - down * sin) * 65536)
        v = int((y * shrink - 0.5 + across * sin + down * cos) * 65536)
        for column in range(columns):
            if 0 <= u < right and 0 <= v < bottom:
                out[row, column] = _blend(pixels, start, width, u, v, 1, width)
            else:
                a, b = min(max(u, 0), right), min(max(v, 0), bottom)
                value = _blend(pixels, start, width, a, b, int(a < right), width * int(b < bottom))
                out[row, column] = value if max(abs(u - a), abs(v - b)) <= 32768 else -1 - value
            u += du
            v += dv


@inlined
def _blend(pixels: np.ndarray, start: int, width: int, u: int, v: int, beside: int, below: int) -> float:
    at, fu, fv = start + (v >> 16) * width + (u >> 16), u & 65535, v & 65535
    a, b = np.int64(element(pixels, at)), np.int64(element(pixels, at + beside))
    c, d = np.int64(element(pixels, at + below)), np.int64(element(pixels, at + below + beside))
    upper, lower = (a << 16) + (b - a) * fu, (c << 16) + (d - c) * fu
    return np.float32((upper << 16) + (lower - upper) * fv) * np.float32(2.0**-32)


@kernel
def standardise(patch: np.ndarray) -> None:
    """Give the middle of a patch zero mean and unit contrast, in place. What lies outside becomes 0.

    Only the middle counts, and extremes are squashed, so that a window behind a dark face does not flatten it.
    """
    rows, columns = patch.shape
    count = total = squares = np.float32(1e-3)
    for row in range(rows // 4, rows - rows // 4):
        for column in range(columns // 4 + 1, columns - columns // 4 - 1):
            value = patch[row, column]
            inside = np.float32(value >= 0)
            count += inside
            total += inside * value
            squares += inside * value * value
    mean = total / count
    gain = np.float32(1 / math.sqrt(max(squares / count - mean * mean, 0.0) + 4))
    flat = patch.reshape(-1)
    for n in range(len(flat)):
        z = (flat[n] - mean) * gain
        flat[n] = z / (np.float32(1) + np.float32(0.2) * abs(z)) if flat[n] >= 0 else np.float32(0)


@kernel
def cut_patches(
    pixels: np.ndarray, table: np.ndarray, places: np.ndarray, side: int, span: float
) -> np.ndarray:
    """Standardised (N, side, side, 1) patches around rows of x, y, size, each `span` sizes wide.

    A negative span mirrors them.
    """
    patches = np.empty((len(places), side, side), np.float32)
    for n in range(len(places)):
        x, y, size = np.float64(places[n, 0]), np.float64(places[n, 1]), np.float64(places[n, 2])
        sample(pixels, table, x, y, size * span / side, 0.0, patches[n])
        standardise(patches[n])
    return patches.reshape(len(places), side, side, 1)
