"""A log boiled down to the timeline's pixels."""

from dataclasses import dataclass

import numpy as np

from corrfd.analysis.log import TrackLog, between

_MOST_ROWS = 100_000  # of the log; past it a sample stands in, so that an hour costs no more than ten minutes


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
        self.ids: list[int] = np.union1d(self._ids, self._events["id"]).tolist()
        self.highest_psr = float(np.percentile(self._psr, 99)) if len(tracks) else 0.0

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
        _, distinct = np.unique(events["frame"] // self._step * 4 + events["kind"], return_index=True)
        marks = [(int(event["frame"]) + 0.5, int(event["kind"])) for event in events[distinct]]
        return Lane(id, runs + np.array([-0.5, 0.5]) * self._step, curve, marks)
