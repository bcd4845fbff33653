"""What the trackers return. All positions are in the frame's pixels."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Point

Origin = Literal["detected", "drawn"]
TrackState = Literal["tracked", "coasting", "lost", "ended"]
"""A "coasting" face follows its filter alone, because the detector misses it. A "lost" one has no box."""
Reason = Literal["weak peak", "other colours", "unfamiliar", "out of frame", "not detected"]
"""Why a target is lost or in doubt. `TargetState` and `View` explain each."""
EventKind = Literal["begin", "lost", "recovered", "end", "cut"]
EventReason = Literal[
    Reason,
    "behind another face",
    "another person",
    "cut",
    "gap",
    "forgotten",
    "recognised",
    "finished",
]
"""Why a track was lost or ended. `Event` explains each."""


@dataclass(frozen=True, slots=True)
class TargetState:
    """Where the target of a `Tracker` is in one frame.

    Attributes
    ----------
    box : Box
        The target's box. While it is lost, this is where it was last seen.
    psr : float
        The peak-to-sidelobe ratio of the correlation surface.
    lost : bool
        True if the target was not found in this frame.
    reason : str or None
        Why the target is lost or, if it is not, why its box is in doubt. None if all is well.

        - "weak peak": nothing nearby matches the filter well, as when the target is hidden or blurred.
        - "other colours": the best match does not have the target's colours.
        - "unfamiliar": the match is unlike the target as it was last trusted, so the box may have slipped.
        - "out of frame": the target has left the picture, or was lost at its edge.
    """

    box: Box
    psr: float
    lost: bool
    reason: Reason | None = None


@dataclass(frozen=True, slots=True)
class Track:
    """A face, or a drawn target, that is seen in this frame.

    Attributes
    ----------
    id : int
        Its identity, from 1.
    box : Box
        Its box in this frame.
    psr : float
        The peak-to-sidelobe ratio of its correlation surface.
    score : float
        From 0 to 1: the detector's latest score, or the tracker's confidence in a drawn target.
    eyes : pair of (x, y), or None
        The eye on the image's left comes first. Only a detected face has them.
    origin : {"detected", "drawn"}
        Whether the detector found the target, or the user drew a box around it.
    state : {"tracked", "coasting"} or None
        Whether a face follows its filter alone. It is None in a track that is read back from an analysis,
        which does not record it, and so it takes no part in comparisons.
    name : str
        The name that the user gave it in the window, or "". A tracker names nobody.
    """

    id: int
    box: Box
    psr: float
    score: float
    eyes: tuple[Point, Point] | None
    origin: Origin = "detected"
    state: TrackState | None = field(default=None, compare=False)
    name: str = ""

    @property
    def label(self) -> str:
        """Its name, or else its number, as in "#3"."""
        return track_label(self.id, self.name)


def track_label(id: int, name: str) -> str:
    """What to call a track on screen."""
    return name or f"#{id}"


@dataclass(frozen=True, slots=True)
class Event:
    """A change in a track's life. A track has a box from "begin" or "recovered" until "lost" or "end".

    Attributes
    ----------
    kind : {"begin", "lost", "recovered", "end", "cut"}
        What happened. A "cut" to another scene belongs to no track.
    id : int
        The track's identity, or 0 for a cut.
    box : Box
        Where the track was last seen, or the whole frame for a cut.
    reason : str or None
        Why a track was lost or ended. It takes no part in comparisons.

        - "not detected": the detector misses the face, and its filter cannot carry it any further.
        - "out of frame": it has left the picture, or the region.
        - "behind another face": another track's face is where it was.
        - "another person": the face in its place does not look like this person.
        - "weak peak", "other colours", "unfamiliar": a drawn target's reasons, as in `TargetState`.
        - "cut", "gap": it was not found after a cut, or after a gap in time.
        - "forgotten": the person has been out of sight for `remember` seconds.
        - "recognised": a new face proved to be a remembered person, who is recovered in the same frame.
        - "finished": the video is over.
    """

    kind: EventKind
    id: int
    box: Box
    reason: EventReason | None = field(default=None, compare=False)


@dataclass(frozen=True)
class View:
    """What one filter saw and answered in one frame. The arrays are copies.

    Attributes
    ----------
    patch : (H, W) uint8 array
        The window that was searched.
    filter : (channels, rows, columns) float32 array
        The filter, with the target in the middle.
    surface : (rows, columns) float32 array
        The correlation of the two, weighted by a drawn target's colours. A perfect match peaks at about 1.
    extent : Box
        The rectangle of the frame that the patch and the surface cover.
    psr : float
        The peak-to-sidelobe ratio of the surface.
    lost : bool
        True if the target was not found in this frame.
    reason : str or None
        Why it is lost or in doubt, as in `TargetState`. For a face, it is as in `Event`.
    peak : (int, int)
        The row and column of the sample of `surface` at which `psr` was taken.
    psr_window : int
        The side of the square around it that is left out of the sidelobe.
    min_psr : float
        The PSR below which a drawn target is lost.
    """

    patch: np.ndarray
    filter: np.ndarray
    surface: np.ndarray
    extent: Box
    psr: float
    lost: bool
    reason: EventReason | None = None
    peak: tuple[int, int] = (0, 0)
    psr_window: int = 1
    min_psr: float = 0.0


class Snapshot(NamedTuple):
    """All the state of a `FaceTracker`, as JSON values and numeric arrays. Later frames do not change it."""

    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @property
    def nbytes(self) -> int:
        """The size of the arrays, in bytes."""
        return sum(array.nbytes for array in self.arrays.values())
