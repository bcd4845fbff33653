"""The features that a filter correlates, and the fixed arrays that go with each kind."""

from collections.abc import Callable

import numpy as np

from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.parameters import FILTERS

_LOG = np.log1p(np.arange(256, dtype=np.float32))
_BRIGHTNESS_WEIGHT = 0.3  # against 1 for each gradient channel


class FilterDesign:
    """One kind of filter. All kinds run the same code, and differ only in these values."""

    def __init__(
        self, name: str, extract: Callable[[np.ndarray, np.ndarray], None], cell: int, weights: list[float]
    ) -> None:
        self.parameters = parameters = FILTERS[name]
        self.extract = extract
        """Writes the features of a uint8 patch into a (channels, rows, columns) array."""
        self.cell = cell
        """The side of a cell, in pixels of the patch."""
        cells = parameters.cells
        self.shape = len(weights), cells, cells
        index = np.arange(cells)

        from_edge = np.minimum(index + 1, cells - index) / (cells + 1)
        fade = np.sin(np.pi * np.minimum(from_edge / parameters.taper, 0.5)) ** 2
        self.taper = np.multiply.outer(weights, np.outer(fade, fade)).astype(np.float32)
        """The weight of each channel, faded out toward the edges of the window."""

        bell = np.exp(-((index - cells // 2) ** 2) / (2 * parameters.sigma**2))
        self.goal = np.fft.rfft2(np.outer(bell, bell)).real.astype(np.float32)
        """The spectrum of the wanted surface, a Gaussian on sample `cells // 2`. That spectrum is real."""

        from_centre = abs((index + (cells - 1) / 2) % cells - cells / 2)
        inside = np.clip((parameters.support or cells) / 2 + 0.5 - from_centre, 0, 1)
        self.support = np.outer(inside, inside).astype(np.float32)
        """Where the filter may be non-zero. Like its inverse transform, it is centred on (½, ½) and wraps."""


@short_kernel
def _gradients(patch: np.ndarray, out: np.ndarray) -> None:
    write_channels(patch, out, 0, 0)


@short_kernel
def _log_grey(patch: np.ndarray, out: np.ndarray) -> None:
    """Write the logarithm of each pixel, scaled to unit variance (Bolme et al., 2010, section 3.1)."""
    pixels, values = patch.reshape(-1), out.reshape(-1)
    total = squares = 0.0
    for n in range(len(pixels)):
        values[n] = _LOG[pixels[n]] - _LOG[pixels[0]]
        total += values[n]
        squares += values[n] * values[n]
    values *= np.float32(1 / np.sqrt(max(squares / len(pixels) - (total / len(pixels)) ** 2, 0.0) + 1e-5))


DESIGNS = {
    "channels": FilterDesign("channels", _gradients, CELL, [1.0] * (CHANNELS - 1) + [_BRIGHTNESS_WEIGHT]),
    "grey": FilterDesign("grey", _log_grey, 1, [1.0]),
}
