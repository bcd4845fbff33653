"""The tracks and events of every analysed frame, in three compact tables."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Self, get_args

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.tracking.results import Event, EventKind, Track

KINDS: tuple[EventKind, ...] = get_args(EventKind)
FRAME = np.dtype([("frame", "<i8"), ("time", "<f8"), ("size", "<i8", 2)])
TRACK = np.dtype(
    [("frame", "<i8"), ("id", "<i8"), ("box", "<f8", 4), ("psr", "<f8"), ("score", "<f8"), ("eyes", "<f8", 4)]
)
EVENT = np.dtype([("frame", "<i8"), ("id", "<i8"), ("box", "<f8", 4), ("kind", "<i8")])
_NO_EYES = (np.nan,) * 4
_SLACK = 0.05  # of a box's height: last bits differ between processors, and rounding to 8 bits enlarges them


class _Table:
    """Rows in the order of their frames. `rows` is never changed in place, so other threads may hold it."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = self._buffer = rows

    def extend(self, rows: Sequence[tuple[Any, ...]]) -> None:
        if not rows:
            return
        old, new = len(self.rows), len(self.rows) + len(rows)
        if new > len(self._buffer):
            # The spare half takes no memory until it is used.
            self._buffer = np.empty(2 * new, self.rows.dtype)
            self._buffer[:old] = self.rows
        self._buffer[old:new] = rows
        self.rows = self._buffer[:new]


def between(rows: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The rows of a table from frame `start` up to, but without, frame `stop`."""
    # np.searchsorted would copy the whole column first.
    frames = rows["frame"]
    return rows[bisect_left(frames, start) : bisect_left(frames, stop)]


class TrackLog:
    """One thread appends; any may read."""

    def __init__(
        self,
        frames: np.ndarray | None = None,
        tracks: np.ndarray | None = None,
        events: np.ndarray | None = None,
    ) -> None:
        self._frames = _Table(np.zeros(0, FRAME) if frames is None else frames)
        self._tracks = _Table(np.zeros(0, TRACK) if tracks is None else tracks)
        self._events = _Table(np.zeros(0, EVENT) if events is None else events)

    @property
    def frames(self) -> np.ndarray:
        return self._frames.rows

    @property
    def tracks(self) -> np.ndarray:
        return self._tracks.rows

    @property
    def events(self) -> np.ndarray:
        return self._events.rows

    @property
    def stop(self) -> int:
        """One more than the number of the last frame."""
        frames = self.frames
        return int(frames["frame"][-1]) + 1 if len(frames) else 0

    def append(self, moment: FrameResult) -> None:
        index = moment.frame.index
        self._tracks.extend(
            [
                (index, t.id, t.box, t.psr, t.score, (*t.eyes[0], *t.eyes[1]) if t.eyes else _NO_EYES)
                for t in moment.tracks or ()
            ]
        )
        self._events.extend([(index, e.id, e.box, KINDS.index(e.kind)) for e in moment.events])
        self._frames.extend([(index, moment.frame.time, moment.size)])  # last: it makes the frame count

    def part(self, start: int, stop: int) -> Self:
        """The frames from `start` up to `stop`, as a log that grows apart from this one."""
        stop = min(stop, self.stop)
        return type(self)(*(between(rows, start, stop) for rows in (self.frames, self.tracks, self.events)))

    def tracks_at(self, index: int) -> list[Track]:
        rows = between(self.tracks, index, index + 1)
        columns = (rows[name].tolist() for name in ("id", "box", "psr", "score", "eyes"))
        return [
            Track(id, Box(*box), psr, score, None, "drawn")
            if np.isnan(ax)
            else Track(id, Box(*box), psr, score, ((ax, ay), (bx, by)))
            for id, box, psr, score, (ax, ay, bx, by) in zip(*columns, strict=True)
        ]

    def events_at(self, index: int) -> list[Event]:
        return [
            Event(KINDS[row["kind"]], int(row["id"]), Box(*row["box"].tolist()))
            for row in between(self.events, index, index + 1)
        ]

    def closing_events(self) -> list[Event]:
        """The ends of the tracks that are still open after the last frame."""
        backwards, events = self.tracks[::-1], self.events
        ids, latest = np.unique(backwards["id"], return_index=True)
        ended = np.isin(ids, events["id"][events["kind"] == KINDS.index("end")])
        return [Event("end", int(row["id"]), Box(*row["box"].tolist())) for row in backwards[latest[~ended]]]

    def agrees_with(self, moment: FrameResult) -> bool:
        """Whether a frame was logged like this, as nearly as another processor would repeat it."""
        index, tracks = moment.frame.index, moment.tracks or []
        logged, boxes = between(self.tracks, index, index + 1), np.reshape([t.box for t in tracks], (-1, 4))
        return (
            between(self.frames, index, index + 1)["size"].tolist() == [list(moment.size)]
            and logged["id"].tolist() == [track.id for track in tracks]
            and bool((abs(logged["box"] - boxes) <= _SLACK * boxes[:, 3:]).all())
        )

    def event_after(self, index: int) -> int | None:
        """The first frame after this one that has an event."""
        later = between(self.events, index + 1, self.stop)
        return int(later["frame"][0]) if len(later) else None

    def event_before(self, index: int) -> int | None:
        earlier = between(self.events, 0, index)
        return int(earlier["frame"][-1]) if len(earlier) else None
