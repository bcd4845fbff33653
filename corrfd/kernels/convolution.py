"""One convolutional layer in 8-bit arithmetic: how its weights are packed, and the loop that applies them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyfftw

from corrfd.kernels.jit import inlined
from corrfd.kernels.products import GROUP, add_products, pack_sums, pack_weights, to_floats
from corrfd.kernels.simd import LANES, WIDE_REGISTERS, floor, load, maximum, minimum, store

BLOCK = 6
"""How many output pixels are computed at once. With two registers each, they fill the register file."""
_WIDE = 2 * LANES

# One row for each layer of a net. `start` is where its weights begin in the packed array.
_LAYER = np.dtype([(name, np.int64) for name in ("window", "stride", "inputs", "outputs", "lanes", "start")])


class Layer(NamedTuple):
    """A square convolution, in floating point."""

    weights: np.ndarray
    """(size, size, inputs, outputs), where outputs is a multiple of 16."""
    bias: np.ndarray
    stride: int


def pack_layers(layers: Sequence[Layer], input_zero: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Check a net's layers, and round their weights to 8 bits with one scale for each output.

    `input_zero` is the input value that stands for 0 in the first layer. The result is a table with a row for
    each layer, and all weights in one array. The packing suits this processor only.
    """
    table, start, inputs = [], 0, layers[0].weights.shape[2]
    parts: list[np.ndarray] = []
    for weights, bias, stride in layers:
        size, outputs = len(weights), len(bias)
        fits = weights.shape == (size, size, inputs, outputs) and bias.ndim == 1 and weights.size > 0
        if not (fits and outputs % LANES == 0 and 1 <= stride <= size):
            raise ValueError(f"a layer of shape {weights.shape} does not fit {inputs} input channels")
        lanes = _WIDE if WIDE_REGISTERS and outputs % _WIDE == 0 else LANES
        table.append((size, stride, inputs, outputs, lanes, start))
        parts.append(_pack(weights, bias, lanes, 0 if parts else input_zero))
        start, inputs = start + parts[-1].size, outputs
    return np.array(table, _LAYER), pyfftw.byte_align(np.concatenate(parts), n=64)


def _pack(weights: np.ndarray, bias: np.ndarray, lanes: int, zero: int) -> np.ndarray:
    """For each block of `lanes` outputs, in reading order: bias, scale, starting sums and rounded weights."""
    size, outputs = len(weights), len(bias)
    scales = np.maximum(abs(weights).max(axis=(0, 1, 2)), 1e-20).astype(np.float32) / 127
    whole = _round_keeping_sums(weights.reshape(-1, outputs) / scales.astype(float)).reshape(
        size, -1, outputs
    )
    padded = np.pad(whole, ((0, 0), (0, -whole.shape[1] % GROUP), (0, 0))).reshape(-1, outputs)
    matrix = np.vstack(
        [bias.astype(np.float32), scales, pack_sums(-zero * whole.sum(axis=(0, 1))), pack_weights(padded)]
    )
    return matrix.reshape(len(matrix), -1, lanes).transpose(1, 0, 2).ravel()


def _round_keeping_sums(columns: np.ndarray) -> np.ndarray:
    """Round by largest remainder. Inputs rise and fall together, so this halves plain rounding's error."""
    below = np.floor(columns)
    ranks = (below - columns).argsort(axis=0, kind="stable").argsort(axis=0)
    return below + (ranks < np.rint((columns - below).sum(axis=0)))


@inlined
def convolve(
    layer: Any,
    weights: np.ndarray,
    values: np.ndarray,
    width: int,
    corners: np.ndarray,
    scales: np.ndarray,
    lowest: np.float32,
    to_bytes: bool,
    out: np.ndarray,
) -> None:
    """Apply a packed layer at some windows of `values`, a flat picture of channels, `width` pixels wide.

    `corners` has the index in `values` of each window's first value, and `scales` what one unit of its values
    is worth. Results go to `out`, pixel after pixel, and are no less than `lowest`. With `to_bytes`, they are
    also rounded down and limited to 255.

    Pixels are computed in whole blocks. So `corners` and `scales` must be views of arrays with `BLOCK` more
    valid entries, and `out` must have room for that many more pixels.
    """
    if WIDE_REGISTERS and layer.lanes == _WIDE:
        _convolve(layer, weights, values, width, corners, scales, lowest, to_bytes, out, _WIDE)
    else:
        _convolve(layer, weights, values, width, corners, scales, lowest, to_bytes, out, LANES)


@inlined
def _convolve(
    layer: Any,
    weights: np.ndarray,
    values: np.ndarray,
    width: int,
    corners: np.ndarray,
    scales: np.ndarray,
    lowest: np.float32,
    to_bytes: bool,
    out: np.ndarray,
    lanes: int,
) -> None:
    size, outputs, at = layer.window, layer.outputs, layer.start
    run, line = size * layer.inputs, width * layer.inputs
    for output in range(0, outputs, lanes):
        block = at
        bias, weight_scale = load(weights, block, lanes), load(weights, block + lanes, lanes)
        for p in range(0, len(corners), BLOCK):
            at = block + 2 * lanes
            # The six sums have names of their own, which is what keeps them in registers.
            a = b = c = d = e = f = load(weights, at, lanes)
            pa, pb, pc = corners[p], corners[p + 1], corners[p + 2]
            pd, pe, pf = corners[p + 3], corners[p + 4], corners[p + 5]
            for row in range(size):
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
                value = maximum(to_floats(sums) * (weight_scale * scales[p + k]) + bias, lowest)
                store(out, (p + k) * outputs + output, floor(minimum(value, 255)) if to_bytes else value)
        at += lanes
