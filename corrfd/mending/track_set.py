"""The tracks of a video, held one by one, so that an edit costs no more than the tracks it changes."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrfd.analysis.log import EVENT, KINDS, ORIGINS, TrackLog, between, to_events, to_tracks
from corrfd.boxes import Box, paired_iou
from corrfd.tracking.results import Event, Track, track_label

_FIRST_MADE_ID = 1001


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One track through the whole video. It never changes."""

    id: int
    rows: np.ndarray
    """A `TRACK` row for each frame in which it has a box, in order. There is at least one.

    A row's "id" is that of the tracker that gave the box, or 0 if an edit made it.
    """
    name: str = ""
    events: np.ndarray | None = None
    """Its `EVENT` rows if its boxes have been edited. Otherwise the log has them."""

    @cached_property
    def frames(self) -> np.ndarray:
        """The numbers of the frames in which it has a box."""
        return np.ascontiguousarray(self.rows["frame"])

    @cached_property
    def first(self) -> int:
        """The number of its first frame."""
        return int(self.rows["frame"][0])

    @cached_property
    def last(self) -> int:
        """The number of its last frame."""
        return int(self.rows["frame"][-1])

    @cached_property
    def runs(self) -> np.ndarray:
        """Shape (N, 2): the first and the last frame of each stretch without a gap."""
        gaps = np.flatnonzero(np.diff(self.frames) > 1)
        return self.frames[np.column_stack([np.append(0, gaps + 1), np.append(gaps, -1)])]

    @cached_property
    def centres(self) -> np.ndarray:
        """Shape (2, N): the x and the y of the centre of each box."""
        x, y, w, h = self.rows["box"].T
        return np.array([x + w / 2, y + h / 2])

    @cached_property
    def is_face(self) -> bool:
        """True if the detector found it, at least in part. A drawn track may be anything."""
        return bool((self.rows["origin"] == ORIGINS.index("detected")).any())

    @property
    def label(self) -> str:
        """Its name, or else its number."""
        return track_label(self.id, self.name)

    def at(self, frame: int) -> np.ndarray:
        """Its row in a frame, as a table of one row or of none."""
        return between(self.rows, frame, frame + 1)

    def nearest(self, frame: int) -> int:
        """The position in `rows` of the box that is nearest in time to a frame."""
        after = min(bisect_left(self.rows["frame"], frame), len(self.rows) - 1)
        before = max(after - 1, 0)
        return min(before, after, key=lambda position: abs(self.rows["frame"][position] - frame))

    def box(self, position: int) -> Box:
        """The box at a position in `rows`."""
        return Box(*self.rows["box"][position].tolist())

    def overlaps(self, other: "Trajectory") -> tuple[np.ndarray, np.ndarray]:
        """The positions in `rows` of the frames in which both have a box, and the IoU in each."""
        start, stop = self.frames.searchsorted((other.first, other.last + 1))
        theirs = other.frames.searchsorted(self.frames[start:stop])
        shared = np.flatnonzero(other.frames[theirs] == self.frames[start:stop])
        return start + shared, paired_iou(self.rows["box"][start + shared], other.rows["box"][theirs[shared]])


class TrackSet(Mapping[int, Trajectory]):
    """The trajectories of a video, by identity.

    Only an edit changes one, and only a `copy` that nobody else has yet. So any thread may read one.
    """

    def __init__(self, log: TrackLog | None = None, earlier: "TrackSet | None" = None) -> None:
        """Take the raw tracks of a log. Pass the set of an `earlier` state of it, to group only new rows."""
        self.log = log.part(0, log.stop) if log else TrackLog()
        """The raw tracks. It does not grow with the log that was given."""
        self.ignored_areas: tuple[Box, ...] = ()
        self._tracks: dict[int, Trajectory] = dict(earlier._tracks) if earlier else {}
        self._edited: set[int] = set()  # the identities whose logged events no longer hold
        rows = self.log.tracks[len(earlier.log.tracks) if earlier else 0 :]
        rows = rows[rows["id"].argsort(kind="stable")]
        ids, starts = np.unique(rows["id"], return_index=True)
        for id, new in zip(ids.tolist(), np.split(rows, starts)[1:], strict=True):
            old = self._tracks.get(id)
            self._tracks[id] = Trajectory(id, np.concatenate([old.rows, new]) if old else new)

    def __getitem__(self, id: int) -> Trajectory:
        return self._tracks[id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._tracks)

    def __len__(self) -> int:
        return len(self._tracks)

    # A mapping would compare all of its values, and could not be a key.
    __eq__, __hash__ = object.__eq__, object.__hash__

    # Reading.

    def in_order(self) -> list[Trajectory]:
        """All trajectories, in the order in which they begin."""
        return sorted(self._tracks.values(), key=lambda track: (track.first, track.id))

    def during(self, first: int, last: int) -> list[Trajectory]:
        """The trajectories that have begun by frame `last` and last until frame `first`, by identity."""
        ids, firsts, lasts = self._spans
        return [self._tracks[id] for id in sorted(ids[(firsts <= last) & (lasts >= first)].tolist())]

    def tracks_at(self, frame: int) -> list[Track]:
        """The tracks that have a box in a frame, by identity."""
        return [
            replace(track, id=each.id, name=each.name)
            for each in self.during(frame, frame)
            for track in to_tracks(each.at(frame))
        ]

    @cached_property
    def events(self) -> np.ndarray:
        """An `EVENT` row for each event in the analysed frames, in order."""
        logged = self.log.events
        if not self._edited:
            return logged
        parts = [logged[~np.isin(logged["id"], list(self._edited))]]
        parts += [track.events for track in self._tracks.values() if track.events is not None]
        events = np.frombuffer(b"".join(part.tobytes() for part in parts), EVENT)  # concatenate is far slower
        return between(events[events["frame"].argsort(kind="stable")], 0, self.log.stop)

    def events_at(self, frame: int) -> list[Event]:
        """The events of a frame."""
        return to_events(between(self.events, frame, frame + 1))

    @cached_property
    def cuts(self) -> np.ndarray:
        """The number of the first frame after each cut."""
        events = self.log.events
        return events["frame"][events["kind"] == KINDS.index("cut")]

    def has_cut(self, first: int, last: int) -> bool:
        """True if two frames, in either order, lie on different sides of a cut."""
        return bool(np.ptp(self.cuts.searchsorted((first, last), "right")))

    def event_after(self, frame: int) -> int | None:
        """The number of the first later frame that has an event, if there is one."""
        later = between(self.events, frame + 1, self.log.stop)
        return int(later["frame"][0]) if len(later) else None

    def event_before(self, frame: int) -> int | None:
        """The number of the last earlier frame that has an event, if there is one."""
        earlier = between(self.events, 0, frame)
        return int(earlier["frame"][-1]) if len(earlier) else None

    def time(self, frame: int) -> float:
        """A frame's time in seconds. Past the analysed frames, it is estimated from their rate."""
        frames = self.log.frames
        if len(later := between(frames, frame, self.log.stop)):
            return float(later["time"][0])
        last = frames[-1] if len(frames) else {"frame": 0, "time": 0.0}
        return float(last["time"] + (frame - last["frame"]) * self.frame_seconds)

    @cached_property
    def frame_seconds(self) -> float:
        """The mean time from one frame to the next."""
        frames = self.log.frames
        if len(frames) < 2 or frames["time"][-1] <= frames["time"][0]:
            return 1 / 30
        return float(np.ptp(frames["time"][[0, -1]]) / np.ptp(frames["frame"][[0, -1]]))

    def duration(self, track: Trajectory) -> float:
        """The seconds from the start of a track's first frame to the end of its last."""
        return self.time(track.last) - self.time(track.first) + self.frame_seconds

    @property
    def has_names(self) -> bool:
        """True if any track has a name."""
        return any(track.name for track in self._tracks.values())

    def count_people(self) -> int:
        """The number of face tracks. Those with the same name count as one person."""
        return len({track.name or track.id for track in self._tracks.values() if track.is_face})

    def new_id(self) -> int:
        """An identity for a track that an edit makes.

        These count from 1001, or from a higher round number, so the analysis can go on counting from 1.
        """
        highest_raw = int(self.log.events["id"].max(initial=0))
        floor = max(_FIRST_MADE_ID, 10 ** len(str(10 * highest_raw)) + 1)
        return max(floor, max(self._tracks.keys() | self._edited, default=0) + 1)

    # Editing.

    def copy(self) -> "TrackSet":
        """A set with the same trajectories, for an edit to change."""
        copy = TrackSet()
        copy.log, copy.ignored_areas = self.log, self.ignored_areas
        copy._tracks, copy._edited = dict(self._tracks), set(self._edited)
        return copy

    def put(self, id: int, rows: np.ndarray, name: str = "") -> None:
        """Give a track these rows, and the events that go with them. A track without rows is removed."""
        self._edited.add(id)
        self._tracks.pop(id, None)
        if len(rows):
            self._tracks[id] = Trajectory(id, rows, name, self._events_of(id, rows))
        for cached in ("_spans", "events"):
            vars(self).pop(cached, None)

    def remove(self, track: Trajectory) -> None:
        """Take a track out."""
        self.put(track.id, track.rows[:0])

    def rename(self, track: Trajectory, name: str) -> None:
        """Give a track a name."""
        self._tracks[track.id] = replace(track, name=name)

    def unused(self, id: int) -> int:
        """This identity, or a new one if other settings have made the analysis use it."""
        return self.new_id() if id in self._tracks or id in self._edited else id

    @cached_property
    def _spans(self) -> np.ndarray:
        spans = [(track.id, track.first, track.last) for track in self._tracks.values()]
        return np.array(spans, np.int64).reshape(-1, 3).T

    def _events_of(self, id: int, rows: np.ndarray) -> np.ndarray:
        """The events that these boxes imply. A damaged frame, which the log lacks, makes no gap."""
        analysed = self.log.frames["frame"]
        events = [(rows["frame"][0], id, rows["box"][0], KINDS.index("begin"), b"")]
        for position in [*np.flatnonzero(np.diff(rows["frame"]) > 1).tolist(), len(rows) - 1]:
            frame, box, later = rows["frame"][position], rows["box"][position], rows[position + 1 :]
            following = bisect_left(analysed, frame + 1)
            gone = analysed[following] if following < len(analysed) else frame + 1
            logged = between(self.log.events, gone, gone + 1)
            reason = next(iter(logged["reason"][(logged["box"] == box).all(axis=1)]), b"")
            if not len(later):
                events.append((gone, id, box, KINDS.index("end"), reason))
            elif later["frame"][0] > gone:
                events.append((gone, id, box, KINDS.index("lost"), reason))
                events.append((later["frame"][0], id, later["box"][0], KINDS.index("recovered"), b""))
        return np.array(events, EVENT)


def union(*tables: np.ndarray) -> np.ndarray:
    """Join tables of rows, in the order of their frames. In a frame that several have, the first wins."""
    rows = np.concatenate(tables)
    return rows[np.unique(rows["frame"], return_index=True)[1]]
