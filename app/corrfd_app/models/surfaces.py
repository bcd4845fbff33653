"""The part of a trace that the user has chosen to look at."""

from dataclasses import dataclass, replace

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Level, Point, Trace
from corrfd_app import engine

PSR_WINDOW = 5


@dataclass(frozen=True)
class Summit:
    """The highest sample of some surfaces."""

    level: int
    filter: int
    value: float
    psr: float
    position: Point
    window: Box
    """The samples around it that its PSR leaves out of the sidelobe."""


@dataclass(frozen=True)
class Surface:
    level: Level
    """With one surface."""
    title: str
    value_range: tuple[float, float]
    summit: Summit

    @property
    def values(self) -> np.ndarray:
        return self.level.surfaces[0]

    def value_at(self, x: float, y: float) -> float | None:
        left, top, w, h = self.level.extent
        return float(self.values[self.level.sample(x, y)]) if 0 <= x - left < w and 0 <= y - top < h else None


def find_summit(trace: Trace, filter: int | None = None, level: int | None = None) -> Summit:
    """Over one filter, one level, both or neither. The trace must have a level."""
    filters = slice(None) if filter is None else slice(filter, filter + 1)
    if level is None:
        level = int(np.argmax([each.surfaces[filters].max() for each in trace.levels]))
    found = trace.levels[level]
    surfaces = found.surfaces[filters]
    k, row, column = map(int, np.unravel_index(surfaces.argmax(), surfaces.shape))
    ratio = engine.psr(np.ascontiguousarray(surfaces[k]), np.array([[row, column]]), PSR_WINDOW)[0]
    position = found.position(row, column)
    _, rows, columns = surfaces.shape
    window = Box.around(*position, PSR_WINDOW * found.extent.w / columns, PSR_WINDOW * found.extent.h / rows)
    return Summit(level, k + (filter or 0), float(surfaces[k, row, column]), float(ratio), position, window)


def warm_up() -> None:
    """Load, and if need be compile, what painting a surface needs, so that the interface does not have to."""
    choose_surface(Trace(("",), [Level(1, np.zeros((1, 2, 2), np.float32), Box(0, 0, 1, 1))], [], {}, (0, 1)))


def choose_surface(
    trace: Trace | None, filter: int | None = None, level: int | None = None
) -> Surface | None:
    """One filter at one scale, or the best over whichever is None or not in this trace."""
    if trace is None or not trace.levels:
        return None
    filter = filter if filter is not None and filter < len(trace.filter_names) else None
    level = level if level is not None and level < len(trace.levels) else None
    levels = trace.levels if level is None else trace.levels[level : level + 1]
    if filter is not None:
        levels = [replace(each, surfaces=each.surfaces[filter : filter + 1]) for each in levels]
    best = engine.best_response(replace(trace, levels=levels))
    assert best is not None
    which = "Best filter" if filter is None else f"Filter “{trace.filter_names[filter]}”"
    scale = "best scale" if level is None else f"{levels[0].face_height:.0f} px faces"
    return Surface(best, f"{which}, {scale}", trace.value_range, find_summit(trace, filter, level))
