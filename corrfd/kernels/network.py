"""Runs the verifier's small convolutional nets: unpadded square convolutions with ReLU between them.

The products are of 8-bit numbers. Weights are rounded once, with a step for each output. Values are rounded
before each layer, with a step for each input of the batch, so that no input's result depends on another's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyfftw

from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.products import GROUP, VALUE, add_products, pack_sums, pack_weights, to_floats
from corrfd.kernels.simd import LANES, WIDE_REGISTERS, floor, highest_lane, load, load_between, maximum, store

_WIDE = 2 * LANES
_ROWS = 6  # output pixels computed at once; with two registers each they fill the register file
_ZERO = 128  # what stands for 0 in the first layer's values, which alone have a sign
MAX_MULTIPLIES = 200_000_000


class Layer(NamedTuple):
    weights: np.ndarray
    """(side, side, inputs, outputs), with outputs a multiple of 16."""
    bias: np.ndarray
    stride: int


class Network:
    """Maps (N, side, side, depth) float32 inputs to (N, outputs); the last layer must leave one pixel."""

    def __init__(self, side: int, layers: Sequence[Layer]) -> None:
        self.side = side
        self.layers = tuple(layers)
        self.depth = depth = layers[0].weights.shape[2]
        self.multiplies = 0
        """For one input."""
        table, start = [], 0
        parts: list[np.ndarray] = []
        for weights, bias, stride in layers:
            size, outputs = len(weights), len(bias)
            fits = weights.shape == (size, size, depth, outputs) and bias.ndim == 1 and weights.size > 0
            if not (fits and outputs % LANES == 0 and size <= side and 1 <= stride <= size):
                raise ValueError(
                    f"a layer of shape {weights.shape} does not fit a {side}×{side}×{depth} input"
                )
            lanes = _WIDE if WIDE_REGISTERS and outputs % _WIDE == 0 else LANES
            new_side = (side - size) // stride + 1
            table.append((side, new_side, depth, size, stride, outputs, lanes, start))
            parts.append(_pack(weights, bias, lanes, 0 if parts else _ZERO))
            start += parts[-1].size
            side, depth = new_side, outputs
            self.multiplies += side * side * weights.size
        if side != 1 or self.multiplies > MAX_MULTIPLIES:
            raise ValueError(f"a net must end in one pixel within {MAX_MULTIPLIES:,} multiplications")
        self._table = np.array(table, np.int64)
        self._weights = pyfftw.byte_align(np.concatenate(parts), n=64)

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.side, self.layers)  # the packing suits this processor only

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return _run(inputs.reshape(len(inputs), self.side**2 * self.depth), self._table, self._weights)


def _pack(weights: np.ndarray, bias: np.ndarray, lanes: int, zero: int) -> np.ndarray:
    """Each block of `lanes` outputs in reading order: bias, step, starting sums, and rounded weights."""
    size, outputs = len(weights), len(bias)
    steps = np.maximum(abs(weights).max(axis=(0, 1, 2)), 1e-20).astype(np.float32) / 127
    whole = _keep_sums(weights.reshape(-1, outputs) / steps.astype(float)).reshape(size, -1, outputs)
    padded = np.pad(whole, ((0, 0), (0, -whole.shape[1] % GROUP), (0, 0))).reshape(-1, outputs)
    matrix = np.vstack(
        [bias.astype(np.float32), steps, pack_sums(-zero * whole.sum(axis=(0, 1))), pack_weights(padded)]
    )
    return matrix.reshape(len(matrix), -1, lanes).transpose(1, 0, 2).ravel()


def _keep_sums(columns: np.ndarray) -> np.ndarray:
    """Round by largest remainder. Inputs rise and fall together, so this halves plain rounding's error."""
    below = np.floor(columns)
    ranks = (below - columns).argsort(axis=0, kind="stable").argsort(axis=0)
    return below + (ranks < np.rint((columns - below).sum(axis=0)))


@kernel
def _run(inputs: np.ndarray, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    results = np.empty((len(inputs), table[-1, 5]), np.float32)
    most_pixels, most_values = 0, inputs.shape[1]
    for n in range(len(table)):
        most_pixels = max(most_pixels, table[n, 1] ** 2)
        most_values = max(most_values, table[n, 1] ** 2 * table[n, 5])
    # As many inputs as there are rows pass through together, so that the last layers have full rows too.
    out = np.empty(_ROWS * most_values + LANES, np.float32)
    out = out[-np.int64(out.ctypes.data) % 64 // 4 :]
    values = np.zeros(_ROWS * most_values + LANES, VALUE)
    corners, steps = np.zeros(_ROWS * most_pixels, np.int64), np.zeros(_ROWS * most_pixels, np.float32)
    for first in range(0, len(inputs), _ROWS):
        count = min(_ROWS, len(inputs) - first)
        for n in range(len(table)):
            side, new_side, depth, size, stride, outputs, lanes, start = table[n]
            source = out if n else inputs[first : first + count].reshape(-1)
            pixels, length = 0, side * side * depth
            for item in range(count):
                step = _round(source, item * length, length, 0 if n else _ZERO, values)
                for y in range(new_side):
                    for x in range(new_side):
                        corners[pixels], steps[pixels] = item * length + (y * side + x) * stride * depth, step
                        pixels += 1
            corners[pixels : pixels + _ROWS] = 0  # what fills the last rows must lie within `values` too
            least = np.float32(0 if n < len(table) - 1 else -1e30)
            shape = pixels, size, size * depth, side * depth, outputs
            if lanes == _WIDE:
                _convolve(values, corners, steps, shape, weights, start, least, out, _WIDE)
            else:
                _convolve(values, corners, steps, shape, weights, start, least, out, LANES)
        for n in range(count * results.shape[1]):
            results[first + n // results.shape[1], n % results.shape[1]] = out[n]
    return results


@inlined
def _round(source: np.ndarray, start: int, length: int, zero: int, values: np.ndarray) -> np.float32:
    """Put a stretch of numbers into `values` as whole steps from `zero`, up to 255. Gives the step."""
    end = start + length - length % LANES
    rest = load_between(source, end, 0, length % LANES)
    largest = abs(rest)
    for at in range(start, end, LANES):
        largest = maximum(largest, abs(load(source, at, LANES)))
    step = np.float32(max(highest_lane(largest), 1e-20) / (255 - zero))
    gain, shift = np.float32(1) / step, np.float32(zero + 0.5)
    for at in range(start, end, LANES):
        store(values, at, floor(load(source, at, LANES) * gain + shift))
    store(values, end, floor(rest * gain + shift))
    return step


@inlined
def _convolve(
    values: np.ndarray,
    corners: np.ndarray,
    steps: np.ndarray,
    shape: tuple[int, int, int, int, int],
    weights: np.ndarray,
    at: int,
    least: np.float32,
    out: np.ndarray,
    lanes: int,
) -> None:
    """Each output pixel reads `rows` runs of `run` values, `line` apart, from its corner."""
    pixels, rows, run, line, outputs = shape
    for output in range(0, outputs, lanes):
        block = at
        bias, scale = load(weights, block, lanes), load(weights, block + lanes, lanes)
        for p in range(0, pixels, _ROWS):
            at = block + 2 * lanes
            a = b = c = d = e = f = load(weights, at, lanes)
            pa, pb, pc, pd, pe, pf = (
                corners[p],
                corners[p + 1],
                corners[p + 2],
                corners[p + 3],
                corners[p + 4],
                corners[p + 5],
            )
            for row in range(rows):
                for tap in range(row * line, row * line + run, GROUP):
                    at += lanes
                    w = load(weights, at, lanes)
                    a = add_products(a, w, values, pa + tap)
                    b = add_products(b, w, values, pb + tap)
                    c = add_products(c, w, values, pc + tap)
                    d = add_products(d, w, values, pd + tap)
                    e = add_products(e, w, values, pe + tap)
                    f = add_products(f, w, values, pf + tap)
            for k, sums in enumerate((a, b, c, d, e, f)):
                value = to_floats(sums) * (scale * steps[p + k]) + bias
                store(out, (p + k) * outputs + output, maximum(value, least))
        at += lanes
