"""A track set reduced to the resolution at which the timeline draws it. Positions are in frames."""

import numpy as np

from corrfd.analysis.log import between
from corrfd.mending.track_set import TrackSet, Trajectory


class TimelineSummary:
    """The tracks from frame `start` up to frame `stop`, for a chart that is `columns` columns wide.

    Tracks that do not overlap in time share a lane, so that all of them fit.
    """

    def __init__(self, tracks: TrackSet, start: int, stop: int, columns: int) -> None:
        self._start, self._stop = start, stop
        self._frames_per_column = max(-(-(stop - start) // columns), 1)
        self.cuts: list[int] = np.unique(tracks.cuts[(tracks.cuts >= start) & (tracks.cuts < stop)]).tolist()
        self.tracks = sorted(tracks.during(start, stop - 1), key=lambda track: track.first)
        self.lanes: dict[int, int] = {}
        """The lane of each track, from 0, by identity."""
        free_from: list[int] = []
        for track in self.tracks:
            lane = next((n for n, frame in enumerate(free_from) if frame <= track.first), len(free_from))
            free_from[lane : lane + 1] = [track.last + 1 + self._frames_per_column]
            self.lanes[track.id] = lane
        self.lane_count = len(free_from)

    def bars(self) -> list[tuple[int, int, int]]:
        """The identity, start and stop of each stretch of boxes. Gaps of less than a column are closed."""
        if not self.tracks:
            return []
        firsts, lasts = np.concatenate([track.runs for track in self.tracks]).T
        ids = np.repeat([track.id for track in self.tracks], [len(track.runs) for track in self.tracks])
        breaks = np.flatnonzero((firsts[1:] - lasts[:-1] > self._frames_per_column) | (ids[1:] != ids[:-1]))
        opening, closing = np.append(0, breaks + 1), np.append(breaks, -1)
        starts, stops = firsts[opening].clip(self._start), (lasts[closing] + 1).clip(None, self._stop)
        return [
            bar
            for bar in zip(ids[opening].tolist(), starts.tolist(), stops.tolist(), strict=True)
            if bar[1] < bar[2]
        ]

    def track_at(self, lane: int, frame: int) -> Trajectory | None:
        """The track in a lane at a frame, or within two columns of it."""
        in_lane = [track for track in self.tracks if self.lanes[track.id] == lane]
        distances = [max(track.first - frame, frame - track.last, 0) for track in in_lane]
        near = distances and min(distances) <= 2 * self._frames_per_column
        return in_lane[distances.index(min(distances))] if near else None

    def curve(self, track: Trajectory) -> list[np.ndarray]:
        """For each stretch, shape (M, 2): the position of each column, and the lowest PSR in it.

        Boxes that no filter gave have no PSR, and are left out.
        """
        rows = between(track.rows, self._start, self._stop)
        frames, psr = rows["frame"][rows["psr"] > 0], rows["psr"][rows["psr"] > 0]
        columns, starts = np.unique((frames - self._start) // self._frames_per_column, return_index=True)
        if not len(columns):
            return []
        centres = self._start + (columns + 0.5) * self._frames_per_column
        points = np.column_stack([centres, np.minimum.reduceat(psr, starts)])
        return np.split(points, np.flatnonzero(np.diff(columns) > 1) + 1)

    def marks(self, events: np.ndarray) -> list[tuple[float, int]]:
        """The position and the kind of each of a track's `EVENT` rows. A column has one of each kind."""
        events = between(events, self._start, self._stop)
        keys = np.column_stack([events["frame"] // self._frames_per_column, events["kind"]])
        distinct = events[np.unique(keys, axis=0, return_index=True)[1]]
        return [(int(event["frame"]) + 0.5, int(event["kind"])) for event in distinct]
