"""What the trackers give back. All positions are in the frame's pixels."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Point


@dataclass(frozen=True, slots=True)
class State:
    """A single target in one frame."""

    box: Box
    """While `lost`, where the target was last seen."""
    psr: float
    """Peak-to-sidelobe ratio of the correlation surface."""
    lost: bool


Origin = Literal["detected", "drawn"]


@dataclass(frozen=True, slots=True)
class Track:
    """A face, or a drawn target, that is seen in this frame."""

    id: int
    box: Box
    psr: float
    score: float
    """From 0 to 1: the detector's latest score, or for a drawn target the tracker's confidence."""
    eyes: tuple[Point, Point] | None
    """None for a drawn target."""
    origin: Origin = "detected"
    """Whether the detector found the target, or the user drew a box around it."""


EventKind = Literal["begin", "lost", "recovered", "end"]


@dataclass(frozen=True, slots=True)
class Event:
    """A turn in a track's life. A track has a box from "begin" or "recovered" until "lost" or "end"."""

    kind: EventKind
    id: int
    box: Box
    """Where the track was last seen."""


@dataclass(frozen=True)
class View:
    """The working of one tracker in one frame. Its arrays are copies."""

    patch: np.ndarray
    """The window that was searched, as (H, W) uint8."""
    filter: np.ndarray
    """(channels, rows, columns) float32, with the target in the middle."""
    surface: np.ndarray
    """(rows, columns) float32. A perfect match peaks at about 1."""
    extent: Box
    """The rectangle that the patch and the surface cover."""
    psr: float
    lost: bool


class Snapshot(NamedTuple):
    """All tracking state, as JSON values and numeric arrays. Later frames do not change it."""

    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @property
    def nbytes(self) -> int:
        """Of the arrays."""
        return sum(array.nbytes for array in self.arrays.values())
