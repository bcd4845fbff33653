"""Learned channels: the outputs of a small convolutional net that was trained together with the filters."""

from collections.abc import Sequence

import numpy as np

from corrfd.kernels.convolution import Layer
from corrfd.kernels.dense_network import DenseNetwork

_BLACK = 8  # This many grey levels are added before the logarithm, so that it does not amplify noise.
LOG_TONES = np.rint(255 * np.log1p(np.arange(256) / _BLACK) / np.log1p(255 / _BLACK)).astype(np.uint8)
"""The net's input for each grey level. On a logarithmic scale, dimmer light only subtracts a constant."""


class LearnedChannels:
    """The kind of channels that a net computes from the logarithm of the grey picture."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.network = DenseNetwork(layers, LOG_TONES)
        self.cell = self.network.stride
        self.names = tuple(f"learned {n + 1}" for n in range(self.network.outputs))
        if self.cell not in (4, 8, 16):
            raise ValueError(f"a cell of learned channels is 4, 8 or 16 pixels wide, not {self.cell}")

    def write(self, grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
        """Put the channels of a picture into `out`, from cell (top, left)."""
        self.network.write(grey, out, top, left)
