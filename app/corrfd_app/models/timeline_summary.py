"""A track log reduced to the resolution at which the timeline draws it."""

from dataclasses import dataclass

import numpy as np

from corrfd.analysis.log import KINDS, TrackLog, between

_MAX_LOG_ROWS = 40_000
"""A longer log is sampled at random, so that an hour of video draws as quickly as a short one."""


@dataclass(frozen=True)
class TrackLane:
    """What the timeline draws of one track. Positions are in frames."""

    id: int
    runs: np.ndarray
    """Shape (N, 2): the start and the stop of each run of frames in which the track has a box."""
    curve: list[np.ndarray]
    """For each run, shape (M, 2): the position of each column, and the lowest PSR in it."""
    marks: list[tuple[float, int]]
    """The position of each event, and its kind as an index into `KINDS`. A column has one of each kind."""


class TimelineSummary:
    """The tracks from frame `start` up to frame `stop`, grouped into at most `columns` columns."""

    def __init__(self, log: TrackLog, start: int, stop: int, columns: int) -> None:
        tracks = between(log.tracks, start, stop)
        if len(tracks) > _MAX_LOG_ROWS:
            tracks = tracks[np.sort(np.random.default_rng(0).integers(len(tracks), size=_MAX_LOG_ROWS))]
        self._start = start
        self._frames_per_column = max(-(-(stop - start) // columns), 1)
        self._events = between(log.events, start, stop)
        self._ids, self._psr = tracks["id"].copy(), tracks["psr"].copy()
        self._columns = (tracks["frame"] - start) // self._frames_per_column
        self.highest_psr = float(np.percentile(self._psr, 99)) if len(tracks) else 0.0
        """The top of the PSR axis. It ignores the highest 1% of the values."""
        self.ids = np.union1d(self._ids, self._events["id"])
        rows = self.ids.searchsorted(self._ids)
        self._first_frames, self._last_frames = np.full(len(self.ids), stop), np.full(len(self.ids), start)
        np.minimum.at(self._first_frames, rows, tracks["frame"])
        np.maximum.at(self._last_frames, rows, tracks["frame"])

    def nearest(self, index: int, skip: int, count: int) -> list[int]:
        """The identities of `count` tracks near frame `index`, sorted, after skipping the `skip` nearest.

        A lost track ends long after its last box, so only its boxes count, and an event on this very frame.
        """
        distances = np.maximum(np.maximum(self._first_frames - index, index - self._last_frames), 0)
        distances[np.isin(self.ids, between(self._events, index, index + 1)["id"])] = -1
        return sorted(self.ids[distances.argsort(kind="stable")[skip : skip + count]].tolist())

    def lane(self, id: int) -> TrackLane:
        """The lane of the track with this identity."""
        own = self._ids == id
        columns, starts = np.unique(self._columns[own], return_index=True)
        curve = []
        if len(columns):
            centres = self._start + (columns + 0.5) * self._frames_per_column
            points = np.column_stack([centres, np.minimum.reduceat(self._psr[own], starts)])
            curve = np.split(points, np.flatnonzero(np.diff(columns) > 1) + 1)
        runs = np.array([(part[0, 0], part[-1, 0]) for part in curve]).reshape(-1, 2)
        events = self._events[self._events["id"] == id]
        keys = events["frame"] // self._frames_per_column * len(KINDS) + events["kind"]
        _, distinct = np.unique(keys, return_index=True)
        marks = [(int(event["frame"]) + 0.5, int(event["kind"])) for event in events[distinct]]
        return TrackLane(id, runs + np.array([-0.5, 0.5]) * self._frames_per_column, curve, marks)
