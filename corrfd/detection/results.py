"""The results of a search for faces. All positions are in the frame's pixels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from corrfd.boxes import Box

Point = tuple[float, float]
Rejections = np.ndarray
"""The peaks that the verifier rejected in the last few frames, as `corrfd.detection.memory` stores them."""


def to_probability(log_odds: Any) -> np.ndarray:
    """The logistic function, which turns log odds into a probability."""
    return (1 + np.tanh(np.asarray(log_odds, float) / 2)) / 2


@dataclass(frozen=True, slots=True)
class Face:
    """A face that a `Detector` found.

    Attributes
    ----------
    box : Box
        From forehead to chin and from cheek to cheek, in pixels.
    score : float
        From 0 to 1. With the model `faces`, it is the probability that the box is a face.
    eyes : tuple of two (x, y) points, or None
        In pixels. The eye on the image's left comes first. A filter for another object gives None.

    Examples
    --------
    >>> face = Face(Box(10, 20, 40, 50), 0.9, ((20, 40), (38, 40)))
    >>> face.shifted(5, 0).eyes
    ((25, 40), (43, 40))
    """

    box: Box
    score: float
    eyes: tuple[Point, Point] | None

    def shifted(self, dx: float, dy: float) -> "Face":
        """The same face, moved by (dx, dy) pixels."""
        if self.eyes is None:
            return replace(self, box=self.box.shifted(dx, dy))
        (ax, ay), (bx, by) = self.eyes
        return Face(self.box.shifted(dx, dy), self.score, ((ax + dx, ay + dy), (bx + dx, by + dy)))


@dataclass(frozen=True)
class Level:
    """The bank's correlation surfaces on one level of the pyramid.

    Attributes
    ----------
    face_height : float
        The level serves faces of about this height, in pixels.
    surfaces : ndarray of float32, shape (filters, rows, columns)
        One surface for each of `Trace.filter_names`.
    extent : Box
        The rectangle of the frame that the surfaces cover. Stretch a surface over it to register the two.
    turn : int
        With `any_roll`, how many degrees anticlockwise the frame was turned before these surfaces were
        computed. They have been turned back.

    Examples
    --------
    >>> level = Level(40.0, np.zeros((1, 10, 20), np.float32), Box(0, 0, 200, 100))
    >>> level.position(row=0, column=1), level.sample(x=15, y=5)
    ((15.0, 5.0), (0, 1))
    """

    face_height: float
    surfaces: np.ndarray
    extent: Box
    turn: int = 0

    def position(self, row: float, column: float) -> Point:
        """Where in the frame the centre of a sample lies."""
        _, rows, columns = self.surfaces.shape
        x, y, w, h = self.extent
        return x + (column + 0.5) * w / columns, y + (row + 0.5) * h / rows

    def sample(self, x: float, y: float) -> tuple[int, int]:
        """The row and column of the sample that is nearest to a point of the frame."""
        _, rows, columns = self.surfaces.shape
        row = int((y - self.extent.y) * rows / self.extent.h)
        column = int((x - self.extent.x) * columns / self.extent.w)
        return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)


@dataclass(frozen=True)
class Peak:
    """A peak of the bank, and what became of it. `corrfd.detection.explain.explain` has an example.

    Attributes
    ----------
    position : (x, y)
        Where the peak lies, in pixels.
    level, filter : int
        Its indices in `Trace.levels` and `Trace.filter_names`.
    value : float
        The height of the peak.
    psr : float
        Its peak-to-sidelobe ratio, against its whole surface less the 5×5 samples around it.
    box : Box
        The face that it stands for, as corrected by the last stage that saw it.
    scores : dict of str to float
        The score, from 0 to 1, of each stage of the verifier that saw it, in order.
    rejected_by : str or None
        The stage that rejected it, or `DUPLICATE`, `EXPLAINED` or `REMEMBERED`. None if it is a face.
    """

    position: Point
    level: int
    filter: int
    value: float
    psr: float
    box: Box
    scores: dict[str, float]
    rejected_by: str | None


DUPLICATE = "duplicate"  # A better peak stands for the same face.
EXPLAINED = "explained"  # It is a part of a face that is being tracked.
REMEMBERED = "remembered"  # It was rejected a moment ago, and nothing has changed there.


class LazyPeaks(Sequence[Peak]):
    """A list of peaks that is made on first use, since a heat map needs only the surfaces."""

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
    """The working of one search: its surfaces, and the fate of each peak. `Detector.trace` has an example.

    Attributes
    ----------
    filter_names : tuple of str
    levels : list of Level
        From the smallest faces to the largest.
    peaks : sequence of Peak
    thresholds : dict of str to float
        What a peak needs at each stage. The first is "bank", a value of the surface. The rest are scores.
    value_range : (float, float)
        A range of surface values for display, which is the same on every frame.
    log_odds : bool
        True if a surface value is the log odds of a face.
    """

    filter_names: tuple[str, ...]
    levels: list[Level]
    peaks: Sequence[Peak]
    thresholds: dict[str, float]
    value_range: tuple[float, float]
    log_odds: bool = False

    def shifted(self, dx: float, dy: float) -> "Trace":
        """The same trace, moved by (dx, dy) pixels."""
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
    """The outcome of searching one frame. `Detector.search` has an example.

    Attributes
    ----------
    faces : list of Face
        By falling score.
    seconds : dict of str to float
        The time that each stage took, in order.
    trace : Trace or None
        The working, if it was asked for.
    memory : ndarray or None
        What was rejected, to be passed to the search of a video's next frame. It is never changed afterwards.
    """

    faces: list[Face]
    seconds: dict[str, float] = field(default_factory=dict)
    trace: Trace | None = None
    memory: Rejections | None = None
