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
from corrfd.tracking.filter.features import DESIGNS, FilterDesign
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import MeanPeak, PeakLimits
from corrfd.tracking.results import View

CORE = 16
"""The side, in cells, of the central part of a bounded filter that holds its support."""


class SearchWindow(NamedTuple):
    """A part of a frame around a target, ready to be correlated or learned."""

    extent: Box
    patch: np.ndarray
    spectrum: np.ndarray

    @classmethod
    def around(cls, design: FilterDesign, frame: FrameSampler, target: Box) -> Self:
        """Cut the window around a target's box, and transform its features."""
        cells = design.parameters.cells
        span = cells / design.parameters.target
        extent = Box.around(*target.centre, target.w * span, target.h * span)
        patch = frame.patch(extent, cells * design.cell)
        fft = transform(design.shape)
        design.extract(patch, fft.space)
        loops.centre_and_taper(fft.space, design.taper)
        fft.forward()
        return cls(extent, patch, fft.spectrum.copy())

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
    mean_peak: float = 0.0
    """The running mean of the peak. A peak that is divided by it is called relative."""
    frames: int = 1
    """The number of frames in which the target has been seen."""

    def __post_init__(self) -> None:
        self.design = DESIGNS[self.features]
        shape = transform(self.design.shape).spectrum.shape
        if (self.mean.shape, self.energy.shape) != (shape, shape[1:]):
            raise ValueError("its filters were made for other features")
        self._solve()

    @classmethod
    def start(cls, features: str, frame: FrameSampler, target: Box, spread: float) -> tuple[Self, Match]:
        """Learn a target from one frame. Return the filter, and its match on that frame."""
        window = SearchWindow.around(DESIGNS[features], frame, target)
        spectrum, no_energy = window.spectrum, np.zeros(window.spectrum.shape[1:], np.float32)
        mosse = cls(features, *loops.blend(spectrum, no_energy, spectrum, 0.0, 0.0, 1.0))
        match = mosse._match(window, spread)
        mosse.mean_peak = max(MeanPeak.first_share * match.peak, MeanPeak.floor)
        return mosse, match

    def locate(self, frame: FrameSampler, expected: Box, spread: float) -> Match:
        """Find the best peak around a box. Peaks are weighted by a Gaussian of `spread` target sizes."""
        return self._match(SearchWindow.around(self.design, frame, expected), spread)

    def _match(self, window: SearchWindow, spread: float) -> Match:
        surface = self._surface(window.spectrum).copy()
        cells, parameters = len(surface), self.design.parameters
        peak_width = 2 * round(2.5 * parameters.sigma) + 1
        row, column, peak, psr = loops.best_peak(
            surface, cells / 2, cells / 2, spread * parameters.target, peak_width
        )
        left, top, width, height = window.extent
        row, column = row - self._bias[0], column - self._bias[1]
        return Match(left + column / cells * width, top + row / cells * height, peak, psr, surface, window)

    def relative_response(self, match: Match, point: Point) -> float:
        """Return the highest relative value of a surface within a sixth of the target's size of a point."""
        (across, down), cells = match.window.position(point), len(match.surface)
        reach = self.design.parameters.target / 6
        return loops.highest_near(match.surface, down * cells, across * cells, reach) / self.mean_peak

    def accepts(self, match: Match, inner_peak: float, limits: PeakLimits) -> bool:
        """Return True if a match is strong enough to be taken for the target."""
        return (
            match.peak > limits.peak * self.mean_peak
            and inner_peak > limits.inner_peak * self.mean_peak
            and match.psr > limits.psr * self.design.parameters.min_psr
        )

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

    def view(self, match: Match, *, lost: bool) -> View:
        """Return the patch, the filter and the surface, for display."""
        cells, (extent, patch, _) = len(match.surface), match.window
        fft = transform(self.design.shape)
        fft.spectrum[:] = self._spectrum
        fft.inverse()
        upright = (cells // 2 - np.arange(cells)) % cells
        taps = fft.space[:, upright][:, :, upright]
        # Sample n of a surface stands for the point n cells from the window's edge, and not n + ½.
        extent = extent.shifted(-extent.w / cells / 2, -extent.h / cells / 2)
        return View(patch.copy(), taps, match.surface.copy(), extent, match.psr, lost)

    def _solve(self) -> None:
        design, parameters = self.design, self.design.parameters
        fft = transform(design.shape)
        loops.solve(self.mean, self.energy, design.goal, parameters.regulariser, fft.spectrum)
        if parameters.support is None:
            self._spectrum, self._bias = loops.normalised(fft.spectrum, parameters.norm), (0.0, 0.0)
            return
        fft.inverse()
        self.core = loops.cut_to_support(fft.space, design.support, CORE)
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
