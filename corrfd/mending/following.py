"""Carrying a box that the user drew or corrected through the frames before or after it."""

from collections.abc import Generator

import numpy as np

from corrfd.analysis.log import TRACK, track_row
from corrfd.boxes import Box, iou
from corrfd.mending.edits import APART, SAME_TARGET
from corrfd.mending.reading import frames_before
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.settings import Settings
from corrfd.sources import SeekableSource
from corrfd.tracking.results import Origin, Track, View

_GIVE_UP_SECONDS = 2.5
_AGREEING_IOU = 0.9

Followed = Generator[tuple[int, np.ndarray, View | None], None, None]
"""For each frame: its number, a table with the target's `TRACK` row or none, and the tracker's view."""


def made_row(frame: int, box: Box, origin: Origin, psr: float = 0.0, score: float = 1.0) -> np.ndarray:
    """A table of one `TRACK` row, for a box that an edit makes. A PSR of 0 says that no filter gave it."""
    return np.array([track_row(frame, Track(0, box, psr, score, None, origin))], TRACK)


def follow(
    source: SeekableSource,
    settings: Settings,
    tracks: TrackSet,
    start: int,
    box: Box,
    direction: int,
    own: Trajectory | None = None,
) -> Followed:
    """Track a box from frame `start`, forward if `direction` is 1 and backward if it is -1.

    It ends at a cut, when the target has been lost for a while, or when it meets a track. If the box is a
    correction of the track `own`, that is when it has come halfway to agreeing with the old boxes. A new
    target keeps the box in which it meets a track, so that `Draw` joins the two.
    """
    from corrfd.tracking.tracker import Tracker  # it loads Numba, which opening a saved file does not need

    first = source.read(start)
    tracker = Tracker(first.image, box, features=settings.features, learning_rate=settings.learning_rate)
    origin: Origin = "detected" if own and own.is_face else "drawn"
    if own is None and direction > 0:
        yield start, made_row(start, box, origin, tracker.state.psr), tracker.view()
    seen, meeting_iou = first.time, None
    others = {track.id for track in tracks.tracks_at(start)}  # these have shown that they are something else
    for frame in source.frames(start + 1) if direction > 0 else frames_before(source, first):
        if tracks.has_cut(start, frame.index) or abs(frame.time - seen) > _GIVE_UP_SECONDS:
            return
        state = tracker.update(frame.image)
        if state.lost:
            yield frame.index, np.zeros(0, TRACK), tracker.view()
            continue
        seen = frame.time
        overlaps = {track.id: iou(track.box, state.box).item() for track in tracks.tracks_at(frame.index)}
        others |= {id for id, overlap in overlaps.items() if overlap < APART}
        meets_a_track = any(overlaps[id] >= SAME_TARGET for id in overlaps.keys() - others)
        if own:
            overlap = overlaps.get(own.id, 0.0)
            meeting_iou = meeting_iou or min((1 + overlap) / 2, _AGREEING_IOU)
            if meets_a_track or overlap >= meeting_iou:
                return
        row = made_row(frame.index, state.box, origin, state.psr, tracker.confidence)
        yield frame.index, row, tracker.view()
        if meets_a_track:
            return
