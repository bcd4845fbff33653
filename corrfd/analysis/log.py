"""The tracks and events of every analysed frame, kept in three compact NumPy tables.

Each table is a structured array whose rows are in the order of their frames.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.tracking.results import Event, EventKind, Origin, Track

KINDS: tuple[EventKind, ...] = get_args(EventKind)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
_BOX_COLUMNS = [("frame", "<i8"), ("id", "<i8"), ("box", "<f8", 4)]

FRAME = np.dtype([("frame", "<i8"), ("time", "<f8"), ("size", "<i8", 2)])
"""A frame: its number, its time in seconds, and its width and height."""
TRACK = np.dtype([*_BOX_COLUMNS, ("psr", "<f8"), ("score", "<f8"), ("eyes", "<f8", 4), ("origin", "<i8")])
"""A `Track` in one frame. `eyes` is x, y, x, y, or NaN if there are none. `origin` indexes `ORIGINS`."""
EVENT = np.dtype([*_BOX_COLUMNS, ("kind", "<i8"), ("reason", "S32")])
"""An `Event`. `kind` indexes `KINDS`. `reason` is ASCII text, and empty if there is none."""

# As a share of the box's height. Processors differ in the last bits, and the 8-bit nets enlarge that.
_BOX_TOLERANCE = 0.05


class _GrowingTable:
    """A table that can be extended. An array that `rows` gave never changes, so other threads may hold it."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = self._buffer = rows

    def extend(self, rows: Sequence[tuple[Any, ...]]) -> None:
        if not rows:
            return
        old_length, new_length = len(self.rows), len(self.rows) + len(rows)
        if new_length > len(self._buffer):
            self._buffer = np.empty(2 * new_length, self.rows.dtype)  # takes no memory until it is written
            self._buffer[:old_length] = self.rows
        self._buffer[old_length:new_length] = rows
        self.rows = self._buffer[:new_length]


def between(rows: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The rows of a table for the frames in `range(start, stop)`."""
    frames = rows["frame"]  # np.searchsorted would copy this whole column, and bisect does not
    return rows[bisect_left(frames, start) : bisect_left(frames, stop)]


class TrackLog:
    """The results of a video's frames, without any pictures. One thread appends, and any thread may read."""

    def __init__(
        self,
        frames: np.ndarray | None = None,
        tracks: np.ndarray | None = None,
        events: np.ndarray | None = None,
    ) -> None:
        self._frames = _GrowingTable(np.zeros(0, FRAME) if frames is None else frames)
        self._tracks = _GrowingTable(np.zeros(0, TRACK) if tracks is None else tracks)
        self._events = _GrowingTable(np.zeros(0, EVENT) if events is None else events)

    @property
    def frames(self) -> np.ndarray:
        """A `FRAME` row for each frame that was tracked."""
        return self._frames.rows

    @property
    def tracks(self) -> np.ndarray:
        """A `TRACK` row for each box."""
        return self._tracks.rows

    @property
    def events(self) -> np.ndarray:
        """An `EVENT` row for each event."""
        return self._events.rows

    @property
    def stop(self) -> int:
        """One more than the number of the last frame, or 0 if the log is empty."""
        frames = self.frames
        return int(frames["frame"][-1]) + 1 if len(frames) else 0

    def append(self, result: FrameResult) -> None:
        """Add a frame that is later than all the others."""
        index = result.frame.index
        self._tracks.extend([track_row(index, track) for track in result.tracks or ()])
        self._events.extend(
            [(index, e.id, e.box, KINDS.index(e.kind), e.reason or "") for e in result.events]
        )
        # This comes last, because readers take a frame to be complete once `stop` has passed it.
        self._frames.extend([(index, result.frame.time, result.size)])

    def part(self, start: int, stop: int) -> Self:
        """A new log with the frames in `range(start, stop)`. Appending to it leaves this one unchanged."""
        stop = min(stop, self.stop)
        return type(self)(*(between(rows, start, stop) for rows in (self.frames, self.tracks, self.events)))

    def tracks_at(self, index: int) -> list[Track]:
        """The tracks that have a box in this frame."""
        return to_tracks(between(self.tracks, index, index + 1))

    def events_at(self, index: int) -> list[Event]:
        """The events of this frame."""
        return to_events(between(self.events, index, index + 1))

    def open_tracks(self) -> dict[int, Box]:
        """The last box of each track that has not ended by the last frame, by identity."""
        backwards, events = self.tracks[::-1], self.events
        ids, latest = np.unique(backwards["id"], return_index=True)
        ended = np.isin(ids, events["id"][events["kind"] == KINDS.index("end")])
        return {int(row["id"]): Box(*row["box"].tolist()) for row in backwards[latest[~ended]]}

    def agrees_with(self, result: FrameResult) -> bool:
        """True if the log has this frame with the same size and identities, and nearly the same boxes."""
        index, tracks = result.frame.index, result.tracks or []
        logged = between(self.tracks, index, index + 1)
        boxes = np.reshape([track.box for track in tracks], (-1, 4))
        return (
            between(self.frames, index, index + 1)["size"].tolist() == [list(result.size)]
            and logged["id"].tolist() == [track.id for track in tracks]
            and bool((abs(logged["box"] - boxes) <= _BOX_TOLERANCE * boxes[:, 3:]).all())
        )


def to_tracks(rows: np.ndarray) -> list[Track]:
    """The `Track` of each `TRACK` row."""
    columns = (rows[name].tolist() for name in ("id", "box", "psr", "score", "eyes", "origin"))
    return [
        Track(id, Box(*box), psr, score, None if np.isnan(x1) else ((x1, y1), (x2, y2)), ORIGINS[origin])
        for id, box, psr, score, (x1, y1, x2, y2), origin in zip(*columns, strict=True)
    ]


def to_events(rows: np.ndarray) -> list[Event]:
    """The `Event` of each `EVENT` row."""
    columns = (rows[name].tolist() for name in ("kind", "id", "box", "reason"))
    return [
        Event(KINDS[kind], id, Box(*box), reason.decode() or None)
        for kind, id, box, reason in zip(*columns, strict=True)
    ]


def track_row(index: int, track: Track) -> tuple[Any, ...]:
    """The `TRACK` row of a track in frame `index`."""
    eyes = (*track.eyes[0], *track.eyes[1]) if track.eyes else (np.nan,) * 4
    return index, track.id, track.box, track.psr, track.score, eyes, ORIGINS.index(track.origin)
