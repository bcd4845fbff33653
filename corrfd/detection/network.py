"""Runs the verifier's small convolutional nets: unpadded square convolutions with ReLU between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyfftw

from corrfd.jit import inlined, kernel
from corrfd.simd import LANES, WIDE_REGISTERS, element, load, maximum, store

_WIDE = 2 * LANES
_ROWS = 6  # output pixels computed at once; with two registers each they fill the register file
_BATCH = 12  # inputs that pass through all layers together, so that their activations stay in the cache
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
        table, parts, start = [], [], 0
        for weights, bias, stride in layers:
            size, outputs = len(weights), len(bias)
            fits = weights.shape == (size, size, depth, outputs) and bias.ndim == 1 and weights.size > 0
            if not (fits and outputs % LANES == 0 and size <= side and 1 <= stride <= size):
                raise ValueError(
                    f"a layer of shape {weights.shape} does not fit a {side}×{side}×{depth} input"
                )
            lanes = _WIDE if WIDE_REGISTERS and outputs % _WIDE == 0 else LANES
            table.append((side, depth, size, stride, outputs, lanes, start))
            # Each block of `lanes` outputs is stored in reading order: its bias, then its weights.
            matrix = np.vstack([bias, weights.reshape(-1, outputs)])
            parts.append(matrix.reshape(len(matrix), -1, lanes).transpose(1, 0, 2).ravel())
            start += matrix.size
            side, depth = (side - size) // stride + 1, outputs
            self.multiplies += side * side * weights.size
        if side != 1 or self.multiplies > MAX_MULTIPLIES:
            raise ValueError(f"a net must end in one pixel within {MAX_MULTIPLIES:,} multiplications")
        self._table = np.array(table, np.int64)
        self._weights = pyfftw.byte_align(np.concatenate(parts).astype(np.float32), n=64)

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.side, self.layers)  # the packing suits this processor only

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return _run(inputs.reshape(len(inputs), self.side**2 * self.depth), self._table, self._weights)


@kernel
def _run(inputs: np.ndarray, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    results = np.empty((len(inputs), table[-1, 4]), np.float32)
    for first in range(0, len(inputs), _BATCH):
        count = min(_BATCH, len(inputs) - first)
        values = inputs[first : first + count]
        for n in range(len(table)):
            side, depth, size, stride, outputs, lanes, start = table[n]
            new_side = (side - size) // stride + 1
            corners = np.zeros(count * new_side * new_side + _ROWS, np.int64)
            pixels = 0
            for item in range(count):
                for y in range(new_side):
                    for x in range(new_side):
                        corners[pixels] = ((item * side + y * stride) * side + x * stride) * depth
                        pixels += 1
            out = np.empty((pixels + _ROWS, outputs), np.float32)
            floor = np.float32(0 if n < len(table) - 1 else -1e30)
            shape = pixels, size, size * depth, side * depth
            if lanes == _WIDE:
                _convolve(values, corners, shape, weights, start, floor, out, _WIDE)
            else:
                _convolve(values, corners, shape, weights, start, floor, out, LANES)
            values = out
        for item in range(count):
            for output in range(results.shape[1]):
                results[first + item, output] = values[item, output]
    return results


@inlined
def _convolve(
    values: np.ndarray,
    corners: np.ndarray,
    shape: tuple[int, int, int, int],
    weights: np.ndarray,
    start: int,
    floor: np.float32,
    out: np.ndarray,
    lanes: int,
) -> None:
    """Each output pixel reads `rows` runs of `run` values, `line` apart, from its corner."""
    pixels, rows, run, line = shape
    outputs = out.shape[1]
    for output in range(0, outputs, lanes):
        block = start + output * (rows * run + 1)
        for p in range(0, pixels, _ROWS):
            a = b = c = d = e = f = load(weights, block, lanes)
            pa, pb, pc, pd, pe, pf = (
                corners[p],
                corners[p + 1],
                corners[p + 2],
                corners[p + 3],
                corners[p + 4],
                corners[p + 5],
            )
            at = block
            for row in range(rows):
                for tap in range(row * line, row * line + run):
                    at += lanes
                    w = load(weights, at, lanes)
                    a += w * element(values, pa + tap)
                    b += w * element(values, pb + tap)
                    c += w * element(values, pc + tap)
                    d += w * element(values, pd + tap)
                    e += w * element(values, pe + tap)
                    f += w * element(values, pf + tap)
            to = p * outputs + output
            store(out, to, maximum(a, floor))
            store(out, to + outputs, maximum(b, floor))
            store(out, to + 2 * outputs, maximum(c, floor))
            store(out, to + 3 * outputs, maximum(d, floor))
            store(out, to + 4 * outputs, maximum(e, floor))
            store(out, to + 5 * outputs, maximum(f, floor))
