"""A log boiled down to the timeline's pixels."""

from dataclasses import dataclass

import numpy as np

from corrfd.analysis.log import KINDS, TrackLog, between

_MOST_ROWS = 40_000  # of the log; past it a sample stands in, so that an hour of video draws as quickly


@dataclass(frozen=True)
class Lane:
    """One track. Positions are in frames."""

    id: int
    runs: np.ndarray
    """(N, 2): start and stop of each stretch in which it has a box."""
    curve: list[np.ndarray]
    """For each stretch, (M, 2) positions and lowest PSRs."""
    marks: list[tuple[float, int]]
    """Position and kind of its events, at most one of a kind to a column."""


class Lanes:
    """The tracks from frame `start` up to `stop`, in at most `columns` steps."""

    def __init__(self, log: TrackLog, start: int, stop: int, columns: int) -> None:
        tracks = between(log.tracks, start, stop)
        if len(tracks) > _MOST_ROWS:
            tracks = tracks[np.sort(np.random.default_rng(0).integers(len(tracks), size=_MOST_ROWS))]
        self._start = start
        self._step = max(-(-(stop - start) // columns), 1)
        self._events = between(log.events, start, stop)
        self._ids, self._psr = tracks["id"].copy(), tracks["psr"].copy()
        self._columns = (tracks["frame"] - start) // self._step
        self.highest_psr = float(np.percentile(self._psr, 99)) if len(tracks) else 0.0
        ids, frames = (np.concatenate([tracks[name], self._events[name]]) for name in ("id", "frame"))
        self.ids, rows = np.unique(ids, return_inverse=True)
        self._firsts, self._lasts = np.full(len(self.ids), stop), np.full(len(self.ids), start)
        np.minimum.at(self._firsts, rows, frames)
        np.maximum.at(self._lasts, rows, frames)

    def nearest(self, index: int, skip: int, count: int) -> list[int]:
        """Rank the tracks by how near they come to a frame, and give a run of them, sorted by identity."""
        distances = np.maximum(np.maximum(self._firsts - index, index - self._lasts), 0)
        return sorted(self.ids[distances.argsort(kind="stable")[skip : skip + count]].tolist())

    def lane(self, id: int) -> Lane:
        own = self._ids == id
        columns, firsts = np.unique(self._columns[own], return_index=True)
        curve = []
        if len(columns):
            points = np.column_stack(
                [self._start + (columns + 0.5) * self._step, np.minimum.reduceat(self._psr[own], firsts)]
            )
            curve = np.split(points, np.flatnonzero(np.diff(columns) > 1) + 1)
        runs = np.array([(part[0, 0], part[-1, 0]) for part in curve]).reshape(-1, 2)
        events = self._events[self._events["id"] == id]
        keys = events["frame"] // self._step * len(KINDS) + events["kind"]
        _, distinct = np.unique(keys, return_index=True)
        marks = [(int(event["frame"]) + 0.5, int(event["kind"])) for event in events[distinct]]
        return Lane(id, runs + np.array([-0.5, 0.5]) * self._step, curve, marks)
