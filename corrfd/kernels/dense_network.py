"""Runs a small convolutional net over a whole grey picture.

Every layer is padded, so that its output is its input's size divided by its stride. The picture is padded
with its own edge, and later layers with zeros. Every layer's output is clipped between 0 and `CEILING`,
so one fixed scale rounds it to 8 bits, and a result depends only on the pixels near it.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from corrfd.kernels.convolution import BLOCK, Layer, convolve, pack_layers
from corrfd.kernels.jit import kernel
from corrfd.kernels.products import VALUE
from corrfd.kernels.simd import element

CEILING = 6.0
_UNIT = CEILING / 255
_MAX_MULTIPLIES_PER_PIXEL = 20_000


def padding(window: int, stride: int) -> int:
    """How many pixels a layer adds on each side of its input."""
    return (window - stride + 1) // 2


class DenseNetwork:
    """A net that maps a uint8 picture to a grid of channels.

    `tones` has the first layer's input, from 0 to 255, for each of the 256 grey levels.
    """

    def __init__(self, layers: Sequence[Layer], tones: np.ndarray) -> None:
        self.layers, self._tones = tuple(layers), tones.astype(VALUE)
        # The layers are restated in units of the 8-bit values. Adding a half makes rounding down unbiased.
        in_units = [
            Layer(weights if n else weights / _UNIT, bias / _UNIT + 0.5, stride)
            for n, (weights, bias, stride) in enumerate(layers)
        ]
        self._table, self._weights = pack_layers(in_units)
        self._paddings = np.array([padding(len(weights), stride) for weights, _, stride in layers] + [0])
        self.stride = math.prod(layer.stride for layer in layers)
        self.outputs = len(layers[-1].bias)
        strides = np.cumprod([layer.stride for layer in layers], dtype=float)
        cost = sum(layer.weights.size / stride**2 for layer, stride in zip(layers, strides, strict=True))
        if layers[0].weights.shape[2] != 1 or cost > _MAX_MULTIPLIES_PER_PIXEL:
            raise ValueError(
                f"a net must read grey within {_MAX_MULTIPLIES_PER_PIXEL:,} multiplications a pixel"
            )

    def __reduce__(self) -> tuple[object, ...]:
        return DenseNetwork, (self.layers, self._tones)  # Another processor needs another packing.

    def write(self, grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
        """Put a picture's channels into the (outputs, rows, columns) float32 array `out`, from (top, left).

        The picture's sides must be multiples of `stride`.
        """
        pad = int(self._paddings[0])
        # One more row lets the last window's read run over the picture's end.
        picture = cv2.copyMakeBorder(grey, pad, pad + 1, pad, pad, cv2.BORDER_REPLICATE)
        values = cv2.LUT(picture, self._tones).ravel()
        _run(values, len(grey), grey.shape[1], self._table, self._paddings, self._weights, out, top, left)


@kernel
def _run(
    values: np.ndarray,
    rows: int,
    columns: int,
    layers: np.ndarray,
    paddings: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    top: int,
    left: int,
) -> None:
    corners, scales = np.zeros(columns + BLOCK, np.int64), np.ones(columns + BLOCK, np.float32)
    for n in range(len(layers)):
        layer, width, pad = layers[n], columns + 2 * paddings[n], paddings[n + 1]
        rows, columns = rows // layer.stride, columns // layer.stride
        line = (columns + 2 * pad) * layer.outputs
        result = np.zeros((rows + 2 * pad) * line + BLOCK * layer.outputs, VALUE)
        corners[columns:] = 0
        for y in range(rows):
            for x in range(columns):
                corners[x] = (y * width + x) * layer.stride * layer.inputs
            row = result[(y + pad) * line + pad * layer.outputs :]
            convolve(layer, weights, values, width, corners[:columns], scales, np.float32(0), True, row)
            # The last block may have run over into the padding.
            row[columns * layer.outputs : (columns + BLOCK) * layer.outputs] = 0
        values = result
    depth = len(out)
    for y in range(rows):
        for channel in range(depth):
            for x in range(columns):
                value = element(values, (y * columns + x) * depth + channel)
                out[channel, top + y, left + x] = np.float32(value) * np.float32(_UNIT)
