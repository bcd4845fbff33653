"""What a search gives back. All positions are in the frame's pixels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from corrfd.boxes import Box

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Face:
    box: Box
    score: float
    """From 0 to 1."""
    eyes: tuple[Point, Point]
    """The eye on the image's left, then the other."""

    def shifted(self, dx: float, dy: float) -> "Face":
        (ax, ay), (bx, by) = self.eyes
        return Face(self.box.shifted(dx, dy), self.score, ((ax + dx, ay + dy), (bx + dx, by + dy)))


@dataclass(frozen=True)
class Level:
    """The bank's correlation surfaces for one size of face."""

    face_height: float
    surfaces: np.ndarray
    """(filters, rows, columns), float32."""
    extent: Box
    """The rectangle that the surfaces cover: stretch one over it, and it is registered to the frame."""

    def position(self, row: float, column: float) -> Point:
        """Where in the frame the centre of a sample lies."""
        _, rows, columns = self.surfaces.shape
        x, y, w, h = self.extent
        return x + (column + 0.5) * w / columns, y + (row + 0.5) * h / rows

    def sample(self, x: float, y: float) -> tuple[int, int]:
        """Row and column of the sample nearest to a point of the frame."""
        _, rows, columns = self.surfaces.shape
        row = int((y - self.extent.y) * rows / self.extent.h)
        column = int((x - self.extent.x) * columns / self.extent.w)
        return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)


@dataclass(frozen=True)
class Peak:
    """A peak of the bank, and what became of it."""

    position: Point
    level: int
    filter: int
    value: float
    psr: float
    """Peak-to-sidelobe ratio: against its whole surface, less the 5×5 samples around the peak."""
    box: Box
    """After the last stage that saw it."""
    scores: dict[str, float]
    """From 0 to 1, for each verifier stage that saw it, in order."""
    rejected_by: str | None
    """The stage that rejected it, or `DUPLICATE`, `EXPLAINED` or `REMEMBERED`. None for a face."""


DUPLICATE = "duplicate"  # a better peak has the same face
EXPLAINED = "explained"  # it lies on a face that is being tracked, which another peak stands for
REMEMBERED = "remembered"  # it was rejected a moment ago, and nothing has changed there


class LazyPeaks(Sequence[Peak]):
    """Made on first use: a heat map needs only the surfaces, and the peaks cost as much as the search."""

    def __init__(self, make: Callable[[], list[Peak]]) -> None:
        self._make = make

    @cached_property
    def _peaks(self) -> list[Peak]:
        return self._make()

    def __getitem__(self, index: Any) -> Any:
        return self._peaks[index]

    def __iter__(self) -> Iterator[Peak]:
        return iter(self._peaks)

    def __len__(self) -> int:
        return len(self._peaks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._peaks == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._peaks,)


@dataclass(frozen=True)
class Trace:
    """The working of one search: the surfaces that the engine used, and each peak's fate."""

    filter_names: tuple[str, ...]
    levels: list[Level]
    """From the smallest face to the largest."""
    peaks: Sequence[Peak]
    thresholds: dict[str, float]
    """What a peak needs at each stage: first "bank", on the surface's value, then the verifier's stages."""
    value_range: tuple[float, float]
    """A fixed range of surface values for display, the same on every frame."""

    def shifted(self, dx: float, dy: float) -> "Trace":
        levels = [replace(level, extent=level.extent.shifted(dx, dy)) for level in self.levels]
        peaks = LazyPeaks(
            lambda: [
                replace(p, position=(p.position[0] + dx, p.position[1] + dy), box=p.box.shifted(dx, dy))
                for p in self.peaks
            ]
        )
        return replace(self, levels=levels, peaks=peaks)


@dataclass(frozen=True)
class Search:
    """The outcome of one frame."""

    faces: list[Face]
    """By falling score."""
    seconds: dict[str, float] = field(default_factory=dict)
    """Time taken by each stage, in order."""
    trace: Trace | None = None
    memory: object = None
    """An immutable record of what was rejected, for the search of a video's next frame."""
