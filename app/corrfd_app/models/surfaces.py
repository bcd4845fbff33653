"""Picking, from a detector's trace, the correlation surface that the user wants to look at."""

from dataclasses import dataclass, replace

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Level, Point, Trace
from corrfd.export import COLOUR_MAPS
from corrfd_app.models.frame_plots import level_name
from corrfd_app.models.plots import Plot, Viewpoint

PSR_WINDOW = 5
"""The side, in samples, of the square around a peak that its PSR leaves out of the sidelobe."""


@dataclass(frozen=True)
class HighestPeak:
    """The highest sample of some surfaces. Its position is in the frame's pixels."""

    level: int
    filter: int
    value: float
    psr: float
    position: Point


@dataclass(frozen=True)
class ChosenSurface:
    """One surface, with what is needed to draw and label it."""

    level: Level
    """Holds the surface, as its only one, and the part of the frame that it covers."""
    title: str
    value_range: tuple[float, float]
    log_odds: bool
    peak: HighestPeak

    @property
    def plot(self) -> Plot:
        """The surface with its axes."""
        return Plot(self.title, self.values, self.value_range, self.level.extent, log_odds=self.log_odds)

    @property
    def values(self) -> np.ndarray:
        """The surface's samples, with shape (rows, columns)."""
        return self.level.surfaces[0]

    def value_at(self, x: float, y: float) -> float | None:
        """The sample at a point of the frame, or None if the surface does not cover it."""
        left, top, w, h = self.level.extent
        return float(self.values[self.level.sample(x, y)]) if 0 <= x - left < w and 0 <= y - top < h else None


def highest_peak(trace: Trace, filter: int | None = None, level: int | None = None) -> HighestPeak:
    """The highest sample of one filter on one level. None stands for all. The trace must have a level."""
    from corrfd.correlation.peaks import psr
    from corrfd.detection.explain import summit_position

    filters = slice(None) if filter is None else slice(filter, filter + 1)
    if level is None:
        level = int(np.argmax([each.surfaces[filters].max() for each in trace.levels]))
    surfaces = trace.levels[level].surfaces[filters]
    best, row, column = map(int, np.unravel_index(surfaces.argmax(), surfaces.shape))
    ratio = float(psr(np.ascontiguousarray(surfaces[best]), np.array([[row, column]]), PSR_WINDOW)[0])
    position = summit_position(trace.levels[level], best + (filter or 0), row, column)
    value = float(surfaces[best, row, column])
    return HighestPeak(level, best + (filter or 0), value, ratio, position)


def choose_surface(
    trace: Trace | None, filter: int | None = None, level: int | None = None
) -> ChosenSurface | None:
    """The surface of one filter on one level, or None if the trace has no surfaces.

    A filter or level that is None, or that this trace lacks, stands for the best response of them all.
    """
    if trace is None or not trace.levels:
        return None
    from corrfd.detection.explain import best_response

    filter = filter if filter is not None and filter < len(trace.filter_names) else None
    level = level if level is not None and level < len(trace.levels) else None
    levels = trace.levels if level is None else trace.levels[level : level + 1]
    if filter is not None:
        levels = [replace(each, surfaces=each.surfaces[filter : filter + 1]) for each in levels]
    best = best_response(replace(trace, levels=levels))
    assert best is not None
    peak = highest_peak(trace, filter, level)
    if level is None and peak.level:  # Stretched over the finest level's grid, a peak may have lost height.
        best.surfaces[0][best.sample(*peak.position)] = peak.value
    which = "Best filter" if filter is None else f"Filter “{trace.filter_names[filter]}”"
    scale = "best scale" if level is None else level_name(levels[0])
    return ChosenSurface(best, f"{which}, {scale}", trace.value_range, trace.log_odds, peak)


def warm_up() -> None:
    """Import and compile what `choose_surface` and a relief need, by running them on a tiny trace."""
    from corrfd_app.models.relief import render_relief

    level = Level(1, np.pad(np.ones((1, 1, 1), np.float32), ((0, 0), (1, 1), (1, 1))), Box(0, 0, 1, 1))
    surface = choose_surface(Trace(("",), [level], [], {}, (0, 1)))
    assert surface is not None
    render_relief(surface.plot, COLOUR_MAPS[0], Viewpoint(), (0, 0, 1), np.zeros((1, 1, 4), np.uint8))
