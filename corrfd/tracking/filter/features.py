"""The features that a filter correlates, and the fixed arrays that go with each kind."""

import math
from collections.abc import Callable

import numpy as np

from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.parameters import FILTERS

_LOG = np.log1p(np.arange(256, dtype=np.float32))
GRADIENT_WEIGHTS = [1.0] * (CHANNELS - 1) + [0.3]
"""The weight of each direction of the gradient, and then of the brightness."""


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
        self.psr_window = 2 * round(2.5 * parameters.sigma) + 1
        """The side of the square around a peak that is left out of its sidelobe."""
        index = np.arange(cells)

        from_edge = np.minimum(index + 1, cells - index) / (cells + 1)
        fade = np.sin(np.pi * np.minimum(from_edge / parameters.taper, 0.5)) ** 2
        self.taper = np.multiply.outer(weights, np.outer(fade, fade)).astype(np.float32)
        """The weight of each channel, faded out toward the edges of the window."""

        bell = np.exp(-((index - cells // 2) ** 2) / (2 * parameters.sigma**2))
        self.goal = np.fft.rfft2(np.outer(bell, bell)).real.astype(np.float32)
        """The spectrum of the wanted surface, a Gaussian on sample `cells // 2`. That spectrum is real."""

    def target_cells(self, aspect: float) -> tuple[float, float]:
        """Return the width and height in cells of a target that is `aspect` times as wide as high in them."""
        return self.parameters.target * math.sqrt(aspect), self.parameters.target / math.sqrt(aspect)

    def support(self, aspect: float) -> np.ndarray:
        """Return where a filter may be non-zero. Like the filter, it is centred on (½, ½) and wraps."""
        cells, share = self.parameters.cells, (self.parameters.support or math.inf) / self.parameters.target
        from_centre = abs((np.arange(cells) + (cells - 1) / 2) % cells - cells / 2)
        across, down = (
            np.clip((share * side / 2 - from_centre) / self.parameters.edge + 0.5, 0, 1)
            for side in self.target_cells(aspect)
        )
        return np.outer(down, across).astype(np.float32)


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


@short_kernel
def write_chroma(colours: np.ndarray, weight: float, out: np.ndarray) -> None:
    """Write how red rather than green, and how yellow rather than blue, each 2×2 block of BGR pixels is.

    Both are divided by the brightness and level off with the saturation, so they say little but the hue.
    """
    for y in range(out.shape[1]):
        for x in range(out.shape[2]):
            blue = green = red = np.float32(0)
            for n in range(4):
                row, column = 2 * y + n // 2, 2 * x + n % 2
                blue += colours[row, column, 0]
                green += colours[row, column, 1]
                red += colours[row, column, 2]
            redder, yellower = red - green, np.float32(0.5) * (red + green) - blue
            nearly_grey = np.float32(0.05) * (blue + green + red) + np.float32(12)
            gain = np.float32(weight) / (math.sqrt(redder * redder + yellower * yellower) + nearly_grey)
            out[0, y, x], out[1, y, x] = redder * gain, yellower * gain


DESIGNS = {
    "channels": FilterDesign("channels", _gradients, CELL, GRADIENT_WEIGHTS),
    "colour": FilterDesign("colour", _gradients, CELL, [*GRADIENT_WEIGHTS, 1.0, 1.0]),
    "grey": FilterDesign("grey", _log_grey, 1, [1.0]),
}
