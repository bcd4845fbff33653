"""The online MOSSE filter, on any number of channels.

With F the spectra of the windows seen so far and G that of a Gaussian peak, the filter of channel c is

    H[c] = G · mean(conj F[c]) / (mean(sum over c of |F[c]|²) + λ)

For one channel, this is the filter of Bolme, Beveridge, Draper and Lui, "Visual object tracking using
adaptive correlation filters", 2010. The sum over channels is from Danelljan, Häger, Khan and Felsberg,
"Accurate scale estimation for robust visual tracking", 2014. The filter is then cut to the target's
neighbourhood, so that the window can be much wider than the target without the background being learned.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.fftw import transform
from corrfd.detection.results import Point
from corrfd.tracking.filter import loops
from corrfd.tracking.filter.features import DESIGNS, FilterDesign, write_chroma
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Colours, MeanPeak
from corrfd.tracking.results import Reason, View

CORE = 16
"""The side, in cells, of the central part of a bounded filter that holds its support."""


class SearchWindow(NamedTuple):
    """A part of a frame around a target, ready to be correlated or learned."""

    extent: Box
    patch: np.ndarray
    spectrum: np.ndarray
    colours: np.ndarray | None
    """2×2 BGR pixels for each cell, if the design uses colour."""

    @classmethod
    def around(cls, design: FilterDesign, frame: FrameSampler, target: Box, aspect: float) -> Self:
        """Cut the window around a target's box, and transform its features."""
        cells, (columns, rows) = design.parameters.cells, design.target_cells(aspect)
        extent = Box.around(*target.centre, target.w * (cells / columns), target.h * (cells / rows))
        patch, colours = frame.patch(extent, cells * design.cell), None
        fft = transform(design.shape)
        design.extract(patch, fft.space)
        if design.parameters.colour:
            colours = frame.colour_patch(extent, 2 * cells)
            write_chroma(colours, Colours.chroma_weight, fft.space[-2:])
        loops.centre_and_taper(fft.space, design.taper)
        fft.forward()
        return cls(extent, patch, fft.spectrum.copy(), colours)

    def position(self, point: Point) -> Point:
        """Return a point of the frame in shares of the window, from its top left corner."""
        left, top, width, height = self.extent
        return (point[0] - left) / width, (point[1] - top) / height


class Match(NamedTuple):
    """The best position for the target's centre in a window, in the frame's pixels."""

    x: float
    y: float
    peak: float
    """The height of the surface there. It is about 1 for the very picture that was learned."""
    psr: float
    surface: np.ndarray
    cell: tuple[int, int]
    """The row and column of the peak in the surface."""
    window: SearchWindow


@packable
@dataclass(eq=False)
class Mosse:
    """A filter, the running means that it is solved from, and the peak that it usually gives."""

    features: str
    """The name of its design."""
    mean: np.ndarray
    """The running mean of the spectra, each shifted so that the target is in the centre."""
    energy: np.ndarray
    """The running mean of their squared magnitudes, summed over the channels."""
    aspect: float = 1.0
    """The target's width over its height in the window. At 1, it is stretched to a square."""
    mean_peak: float = 0.0
    """The running mean of the peak. A peak that is divided by it is called relative."""
    frames: int = 1
    """The number of frames in which the target has been seen."""

    def __post_init__(self) -> None:
        self.design = DESIGNS[self.features]
        shape = transform(self.design.shape).spectrum.shape
        if (self.mean.shape, self.energy.shape) != (shape, shape[1:]):
            raise ValueError("its filters were made for other features")
        self._support = self.design.support(self.aspect)
        self._solve()

    @classmethod
    def start(
        cls, features: str, frame: FrameSampler, target: Box, spread: float, aspect: float = 1.0
    ) -> tuple[Self, Match]:
        """Learn a target from one frame. Return the filter, and its match on that frame."""
        window = SearchWindow.around(DESIGNS[features], frame, target, aspect)
        spectrum, no_energy = window.spectrum, np.zeros(window.spectrum.shape[1:], np.float32)
        mosse = cls(features, *loops.blend(spectrum, no_energy, spectrum, 0.0, 0.0, 1.0), aspect)
        match = mosse.match(window, target.centre, spread)
        mosse.mean_peak = max(MeanPeak.first_share * match.peak, MeanPeak.floor)
        return mosse, match

    def window(self, frame: FrameSampler, target: Box) -> SearchWindow:
        """Cut this filter's window around a box."""
        return SearchWindow.around(self.design, frame, target, self.aspect)

    def locate(self, frame: FrameSampler, expected: Box, spread: float) -> Match:
        """Find the best peak around a box. See `match`."""
        return self.match(self.window(frame, expected), expected.centre, spread)

    def match(
        self, window: SearchWindow, near: Point, spread: float, weights: np.ndarray | float = 1.0
    ) -> Match:
        """Find the peak that is highest under a Gaussian of `spread` target sizes around a point.

        The surface is first multiplied by `weights`, which may have a value for each cell.
        """
        surface = self._surface(window.spectrum) * weights
        cells, (across, down) = len(surface), window.position(near)
        row, column, peak, psr = loops.best_peak(
            surface,
            down * cells,
            across * cells,
            spread * self.design.parameters.target,
            self.design.psr_window,
        )
        cell = round(row), round(column)
        left, top, width, height = window.extent
        x, y = left + (column - self._bias[1]) / cells * width, top + (row - self._bias[0]) / cells * height
        return Match(x, y, peak, psr, surface, cell, window)

    def relative_response(self, match: Match, point: Point) -> float:
        """Return the highest relative value of a surface within a sixth of the target's size of a point."""
        (across, down), cells = match.window.position(point), len(match.surface)
        reach = self.design.parameters.target / 6
        return loops.highest_near(match.surface, down * cells, across * cells, reach) / self.mean_peak

    def record_peak(self, peak: float, rate: float) -> None:
        """Count a frame in which the target was seen, and add its peak to the running mean."""
        self.frames += 1
        self.mean_peak += max(rate, 1 / self.frames) * (peak - self.mean_peak)

    def learning_weight(self, rate: float) -> float:
        """Return the weight of the newest frame. The first frames are averaged evenly, unless `rate` is 0."""
        return rate and max(rate, 1 / (self.frames + 1))

    def learn(self, window: SearchWindow, centre: Point, weight: float) -> None:
        """Take in a window whose target is at `centre`, which need not be the centre of the window."""
        x, y = window.position(centre)
        self.mean, self.energy = loops.blend(
            self.mean, self.energy, window.spectrum, x - 0.5, y - 0.5, weight
        )
        self._solve()

    def view(self, match: Match, *, lost: bool, reason: Reason | None) -> View:
        """Return the patch, the filter and the surface, for display."""
        cells, extent, patch = len(match.surface), match.window.extent, match.window.patch
        fft = transform(self.design.shape)
        fft.spectrum[:] = self._spectrum
        fft.inverse()
        upright = (cells // 2 - np.arange(cells)) % cells
        taps = fft.space[:, upright][:, :, upright]
        # Sample n of a surface stands for the point n cells from the window's edge, and not n + ½.
        extent = extent.shifted(-extent.w / cells / 2, -extent.h / cells / 2)
        psr_test = match.cell, self.design.psr_window, self.design.parameters.min_psr
        return View(patch.copy(), taps, match.surface.copy(), extent, match.psr, lost, reason, *psr_test)

    def _solve(self) -> None:
        design, parameters = self.design, self.design.parameters
        fft = transform(design.shape)
        loops.solve(self.mean, self.energy, design.goal, parameters.regulariser, fft.spectrum)
        if parameters.support is None:
            self._spectrum, self._bias = loops.normalised(fft.spectrum, parameters.norm), (0.0, 0.0)
            return
        fft.inverse()
        self.core = loops.cut_to_support(fft.space, self._support, CORE)
        """The central cells of a bounded filter, upright."""
        fft.forward()
        self._spectrum = loops.normalised(fft.spectrum, parameters.norm)
        # A bounded filter peaks a little beside what it has learned. Uncorrected, that adds up to a drift.
        centre = parameters.cells / 2
        row, column, _, _ = loops.best_peak(self._surface(self.mean), centre, centre, 2.0, 1)
        self._bias = row - centre, column - centre

    def _surface(self, spectrum: np.ndarray) -> np.ndarray:
        fft = transform(self.design.shape[1:])
        loops.correlate(spectrum, self._spectrum, fft.spectrum)
        fft.inverse()
        return fft.space
