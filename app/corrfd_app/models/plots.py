"""Surfaces, filters and curves with their axes and titles, ready to be painted or saved as figures."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from corrfd.boxes import Box

SIGMOID = "1 / (1 + exp(−response))"
"""The fixed curve between log odds and colour, as legends state it."""
RELIEF_HEIGHT = 0.42
"""The height of the colour bar's range in a relief, where the floor's longer side is 1."""


@dataclass(frozen=True, eq=False)
class Plot:
    """A grid of numbers, with all that is needed to draw and label it."""

    title: str
    values: np.ndarray
    """(rows, columns), exactly as the engine computed them."""
    value_range: tuple[float, float]
    """The values at the two ends of the colour map. It is ignored for log odds."""
    extent: Box
    """The rectangle that the samples cover, in the axes' unit."""
    unit: str = "px"
    quantity: str = "response"
    log_odds: bool = False
    """True if the values are log odds. Colour and height then show their probability."""
    is_surface: bool = True
    """True for false colours and a relief. A patch or a filter is grey and flat."""
    weights: np.ndarray | None = None
    """The (channels, rows, columns) filter of which the values are only a picture."""

    @property
    def numbers(self) -> np.ndarray:
        """What is saved as numbers."""
        return self.values if self.weights is None else self.weights

    @property
    def shown_range(self) -> tuple[float, float]:
        """What the two ends of the colour map stand for."""
        return (0, 1) if self.log_odds else self.value_range

    @property
    def shown_quantity(self) -> str:
        """The title of the colour bar."""
        return SIGMOID if self.log_odds else self.quantity

    @property
    def floor_sides(self) -> tuple[float, float]:
        """The width and depth of its relief's floor. The longer is 1."""
        _, _, w, h = self.extent
        return w / max(w, h), h / max(w, h)

    def shown(self, side: int = 0) -> np.ndarray:
        """The float32 values on the colour bar's scale. A longer side under `side` is enlarged smoothly."""
        values = self.values.astype(np.float32)
        if (factor := side // max(values.shape) | 1) > 1:  # An odd factor keeps every sample as it is.
            smooth = cv2.resize(values, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
            values = np.minimum(smooth, values.max())  # Interpolation must not make the peak any higher.
        return (1 + np.tanh(values / 2)) / 2 if self.log_odds else values

    def shares(self, side: int = 0) -> np.ndarray:
        """`shown`, as shares of the colour bar. Values beyond its ends lie below 0 or above 1."""
        low, high = self.shown_range
        return (self.shown(side) - low) * np.float32(1 / max(high - low, 1e-30))

    def levels(self, side: int = 0) -> np.ndarray:
        """`shown`, as uint8 indices into a colour map."""
        return cv2.convertScaleAbs(np.maximum(self.shares(side), 0), alpha=255)


@dataclass(frozen=True, eq=False)
class Curve:
    """One quantity against another, with reference lines."""

    title: str
    x: np.ndarray
    y: np.ndarray
    x_name: str
    y_name: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    lines: dict[str, float] = field(default_factory=dict)
    """The heights of horizontal lines, by their labels."""
    band: tuple[float, float] | None = None
    """The bottom and the top of a shaded band."""
    spans: list[tuple[float, float]] = field(default_factory=list)
    """Stretches of x that are shaded, and that `span_name` explains."""
    span_name: str = ""
    log_y: bool = False
    """True if the y axis is logarithmic."""


@dataclass(frozen=True)
class Viewpoint:
    """From where a relief is seen, in degrees, and how large."""

    azimuth: float = 22
    elevation: float = 32
    zoom: float = 1

    def turned(self, across: float, up: float) -> "Viewpoint":
        """The viewpoint after moving around the relief by some degrees."""
        return replace(self, azimuth=self.azimuth + across, elevation=min(max(self.elevation + up, 5), 85))

    def zoomed(self, factor: float) -> "Viewpoint":
        """The viewpoint after zooming by a factor."""
        return replace(self, zoom=min(max(self.zoom * factor, 0.5), 4))

    def project(self, x: float, y: float, share: float) -> tuple[float, float]:
        """Where a point appears, to the right and down from the floor's middle. `share` is its height."""
        azimuth, elevation = math.radians(self.azimuth), math.radians(self.elevation)
        towards = x * math.sin(azimuth) + y * math.cos(azimuth)
        down = towards * math.sin(elevation) - share * RELIEF_HEIGHT * math.cos(elevation)
        return x * math.cos(azimuth) - y * math.sin(azimuth), down


def cells_of(values: np.ndarray) -> Box:
    """The extent of a (rows, columns) grid in its own cells, counted from its middle."""
    return Box.around(0, 0, *values.shape[::-1])


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between two others, at most about `most` of them."""
    rough = max(high - low, 1e-30) / max(most, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= rough * 0.999)
    return [n * step for n in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]
