"""Runs a small convolutional net on many patches: unpadded square convolutions with ReLU between them.

Before each layer, its input is rounded to 8 bits. Each patch gets a scale of its own for that, so a patch's
result does not depend on the rest of the batch.
"""

from collections.abc import Sequence

import numpy as np

from corrfd.kernels.convolution import BLOCK, Layer, convolve, pack_layers
from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.products import VALUE
from corrfd.kernels.simd import LANES, floor, highest_lane, load, load_between, maximum, store

_ZERO = 128  # Only the first layer's input has a sign, and this value stands for 0 there.
MAX_MULTIPLIES = 200_000_000


class Network:
    """A net that maps (N, side, side, depth) float32 patches to (N, outputs). It must end in one pixel."""

    def __init__(self, side: int, layers: Sequence[Layer]) -> None:
        self.side = side
        self.layers = tuple(layers)
        self._table, self._weights = pack_layers(layers, _ZERO)
        self.depth = layers[0].weights.shape[2]
        self.multiplies = 0
        """The number of multiplications for one patch."""
        sides = [side]
        for weights, _, stride in layers:
            sides.append(max((sides[-1] - len(weights)) // stride + 1, 0))
            self.multiplies += sides[-1] ** 2 * weights.size
        if sides[-1] != 1 or self.multiplies > MAX_MULTIPLIES:
            raise ValueError(f"a net must end in one pixel within {MAX_MULTIPLIES:,} multiplications")
        self._sides = np.array(sides)

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.side, self.layers)  # Another processor needs another packing.

    def __call__(self, patches: np.ndarray) -> np.ndarray:
        flat = patches.reshape(len(patches), self.side**2 * self.depth)
        return _run(flat, self._table, self._sides, self._weights)


@kernel
def _run(patches: np.ndarray, layers: np.ndarray, sides: np.ndarray, weights: np.ndarray) -> np.ndarray:
    results = np.empty((len(patches), layers[-1].outputs), np.float32)
    most_pixels, most_values = 0, patches.shape[1]
    for n in range(len(layers)):
        most_pixels = max(most_pixels, sides[n + 1] ** 2)
        most_values = max(most_values, sides[n + 1] ** 2 * layers[n].outputs)
    # A block of patches passes through together, so that even the last layer has a full block of pixels.
    out = np.empty(BLOCK * most_values + LANES, np.float32)
    out = out[-np.int64(out.ctypes.data) % 64 // 4 :]  # This aligns it to a cache line.
    values = np.zeros(BLOCK * most_values + LANES, VALUE)
    corners, scales = np.zeros(BLOCK * most_pixels, np.int64), np.zeros(BLOCK * most_pixels, np.float32)
    for first in range(0, len(patches), BLOCK):
        count = min(BLOCK, len(patches) - first)
        for n in range(len(layers)):
            layer, side = layers[n], sides[n]
            source = out if n else patches[first : first + count].reshape(-1)
            pixels, length = 0, side * side * layer.inputs
            for patch in range(count):
                scale = _quantise(source, patch * length, length, 0 if n else _ZERO, values)
                for y in range(sides[n + 1]):
                    for x in range(sides[n + 1]):
                        corners[pixels] = patch * length + (y * side + x) * layer.stride * layer.inputs
                        scales[pixels] = scale
                        pixels += 1
            corners[pixels : pixels + BLOCK] = 0
            lowest = np.float32(0 if n < len(layers) - 1 else -1e30)
            convolve(layer, weights, values, side, corners[:pixels], scales, lowest, False, out)
        for n in range(count * results.shape[1]):
            results[first + n // results.shape[1], n % results.shape[1]] = out[n]
    return results


@inlined
def _quantise(source: np.ndarray, start: int, length: int, zero: int, values: np.ndarray) -> np.float32:
    """Copy a stretch of `source` to `values` as whole numbers up to 255, and return the worth of one unit."""
    end = start + length - length % LANES
    rest = load_between(source, end, 0, length % LANES)
    largest = abs(rest)
    for at in range(start, end, LANES):
        largest = maximum(largest, abs(load(source, at, LANES)))
    scale = np.float32(max(highest_lane(largest), 1e-20) / (255 - zero))
    gain, shift = np.float32(1) / scale, np.float32(zero + 0.5)
    for at in range(start, end, LANES):
        store(values, at, floor(load(source, at, LANES) * gain + shift))
    store(values, end, floor(rest * gain + shift))
    return scale
