"""What a drawn target looks like: its filter, its colours and its size filters."""

import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.tracking.filter.inner_peak import inner_peak
from corrfd.tracking.filter.mosse import Match, Mosse, SearchWindow
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Colours, Following, MeanPeak, Sizing
from corrfd.tracking.target.colours import ColourHistograms
from corrfd.tracking.target.size import SizeFilter, size_spectra


class Sighting(NamedTuple):
    """A match, judged against what the target usually gives."""

    match: Match
    peak: float
    """The relative peak."""
    colour_score: float = 0.0
    colour_weight: float = 1.0
    """The factor, up to 1, that the colours there have contributed to the peak."""

    @property
    def centre(self) -> Point:
        """Where the match puts the target."""
        return self.match.x, self.match.y


@packable
@dataclass(eq=False)
class TargetAppearance:
    """All that a drawn target is recognised by. Bolme's grey tracker has only the filter."""

    mosse: Mosse
    colours: ColourHistograms | None = None
    mean_colour_score: float = 1.0
    size_filters: list[SizeFilter] = field(default_factory=list)
    """One for the size, and one for the proportions."""

    @classmethod
    def start(cls, features: str, frame: FrameSampler, box: Box) -> tuple[Self, Sighting]:
        """Learn the target in a box. Return its appearance, and its sighting in that frame."""
        if features == "grey":
            mosse, match = Mosse.start("grey", frame, _padded(box, 1.0), Following.spread)
            return cls(mosse), Sighting(match, 1.0)
        aspect = min(
            max(max(box.w, Sizing.min_side) / max(box.h, Sizing.min_side), 1 / Sizing.max_aspect),
            Sizing.max_aspect,
        )
        mosse, match = Mosse.start("colour", frame, _padded(box, aspect), Following.spread, aspect)
        cells, pixels = mosse.design.target_cells(aspect), match.window.colours
        assert pixels is not None
        colours = ColourHistograms.start(pixels, cells)
        score = _value_at(colours.scores(pixels), match)
        sizes = [SizeFilter.start(spectrum) for spectrum in size_spectra(match, *cells)]
        return cls(mosse, colours, score, sizes), Sighting(match, 1.0)

    def copy(self) -> Self:
        """Return a copy that learning leaves alone. Arrays are never written into, so it shares them."""
        return replace(self, mosse=copy.copy(self.mosse))

    def reach(self, box: Box) -> Point:
        """Return how far a window around a box sees, across and down, in pixels."""
        design, (_, _, w, h) = self.mosse.design, _padded(box, self.mosse.aspect)
        cells = design.parameters.cells
        columns, rows = design.target_cells(self.mosse.aspect)
        return 0.4 * (cells / columns - 1) * w, 0.4 * (cells / rows - 1) * h

    def locate(self, frame: FrameSampler, expected: Box, spread: float) -> Sighting:
        """Find the best peak around a box. See `Mosse.match`."""
        return self.locate_in(
            self.mosse.window(frame, _padded(expected, self.mosse.aspect)), expected.centre, spread
        )

    def locate_in(self, window: SearchWindow, near: Point, spread: float) -> Sighting:
        """Find the best peak around a point of a window. Cells with the wrong colours count for less."""
        if self.colours is None or window.colours is None:
            match = self.mosse.match(window, near, spread)
            return Sighting(match, match.peak / self.mosse.mean_peak)
        scores = self.colours.scores(window.colours)
        weights = np.minimum(scores / (Colours.full_score * self.mean_colour_score), 1) ** Colours.power
        match = self.mosse.match(window, near, spread, weights)
        peak = match.peak / self.mosse.mean_peak
        return Sighting(match, peak, _value_at(scores, match), _value_at(weights, match))

    def is_hollow(self, sighting: Sighting) -> bool:
        """Return True if only the rim of the box matches, as when the target has gone from a still scene."""
        return inner_peak(self.mosse, sighting.match) < Following.min_inner_peak * self.mosse.mean_peak

    def is_distinct(self, sighting: Sighting, factor: float = 1.0) -> bool:
        """Return True if a peak's PSR is at least `factor` times what noise reaches."""
        return sighting.match.psr >= factor * self.mosse.design.parameters.min_psr

    def learn(self, sighting: Sighting, rate: float) -> tuple[float, float]:
        """Take in a sighting. Return the factors by which its size, and its width over its height, grew."""
        match, mosse = sighting.match, self.mosse
        mosse.record_peak(match.peak, MeanPeak.drawn_rate)
        mosse.learn(match.window, sighting.centre, rate)
        if self.colours is None or match.window.colours is None:
            return 1.0, 1.0
        score_rate = max(MeanPeak.drawn_rate, 1 / mosse.frames)
        self.mean_colour_score += score_rate * (sighting.colour_score - self.mean_colour_score)
        position, colour_rate = match.window.position(sighting.centre), min(Colours.rate * rate, 1.0)
        self.colours = self.colours.learned(match.window.colours, position, colour_rate)

        # A target that is blurred or partly hidden says little about its size.
        trust = min(sighting.peak, 1.0) ** Sizing.trust_power
        (scale, aspect), (scales, aspects) = self.size_filters, size_spectra(match, *self.colours.size)
        larger = trust * Sizing.scale_gain * scale.shift(scales)
        wider = trust * Sizing.aspect_gain * aspect.shift(aspects)
        self.size_filters = [scale.learned(scales, larger, rate), aspect.learned(aspects, wider, rate)]
        return Sizing.scale_step**larger, Sizing.aspect_step**wider


def _value_at(cells: np.ndarray, match: Match) -> float:
    """Return the value of the cell of a window on which a match lies."""
    across, down = match.window.position((match.x, match.y))
    last = len(cells) - 1
    return float(cells[min(round(down * len(cells)), last), min(round(across * len(cells)), last)])


def _padded(box: Box, aspect: float) -> Box:
    """Return what a filter of this aspect takes for the target: its box, widened if tiny or very thin."""
    w = max(box.w, Sizing.min_side, box.h * aspect / Sizing.max_stretch)
    h = max(box.h, Sizing.min_side, box.w / aspect / Sizing.max_stretch)
    return Box.around(*box.centre, w, h)
