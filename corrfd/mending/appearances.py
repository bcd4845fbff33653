"""How the faces of the tracks look, so that tracks can be told apart. This is never written to a file."""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from corrfd.analysis.log import to_tracks
from corrfd.appearance.descriptor import describe, similarity
from corrfd.appearance.heads import roll_of
from corrfd.mending.reading import read_frames
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import Frame, SeekableSource

_SAMPLE_SECONDS = 0.12
_MIN_SCORE = 0.5
_FACES_COMPARED = 5
"""A change of person is judged by the most alike pair among this many faces on each side."""
_PORTRAITS = 8
_MIN_FACES = 3
"""A change of person needs this many faces on each side."""


class Samples(NamedTuple):
    """The faces of a track that have been described."""

    positions: np.ndarray
    """Where they are in the track's rows."""
    descriptors: np.ndarray


class Appearances:
    """Descriptors of a few faces a second, kept by frame and box so that they outlast edits.

    Use it from one thread at a time.
    """

    def __init__(self) -> None:
        self._descriptors: dict[tuple[int, bytes], np.ndarray | None] = {}
        self._samples: WeakKeyDictionary[Trajectory, Samples] = WeakKeyDictionary()
        self._changes: WeakKeyDictionary[Trajectory, tuple[float, int] | None] = WeakKeyDictionary()

    def scan(
        self, source: SeekableSource, tracks: TrackSet, *, progress: ProgressCallback = no_progress
    ) -> None:
        """Describe the faces that are not known yet, reading only the parts of the source that have some."""
        wanted = self.wanted(tracks)
        for done, frame in enumerate(read_frames(source, sorted(wanted))):
            progress("Looking at the faces", done, len(wanted))
            self.add(frame, wanted[frame.index])
        for index, rows in wanted.items():  # A frame that could not be read is not tried again.
            for row in rows:
                self._descriptors.setdefault((index, row["box"].tobytes()), None)

    def wanted(self, tracks: TrackSet) -> dict[int, list[np.ndarray]]:
        """The faces that are still to be described, by frame. Each is a table of one row."""
        wanted = defaultdict(list)
        for track in tracks.values():
            for position in () if track in self._samples else _sampled(tracks, track).tolist():
                if _key(track, position) not in self._descriptors:
                    wanted[int(track.frames[position])].append(track.rows[position : position + 1])
        return wanted

    def add(self, frame: Frame, rows: list[np.ndarray]) -> None:
        """Describe some of the faces that `wanted` gave for a frame."""
        faces = to_tracks(np.concatenate(rows))
        found = describe(
            frame.image, [face.box for face in faces], [roll_of(face.box, face.eyes) for face in faces]
        )
        for row, descriptor in zip(rows, found, strict=True):
            self._descriptors[frame.index, row["box"].tobytes()] = descriptor

    def of(self, tracks: TrackSet, track: Trajectory) -> Samples:
        """The described faces of a track. All that were `wanted` must have been added."""
        if track not in self._samples:
            found = {n: self._descriptors.get(_key(track, n)) for n in _sampled(tracks, track).tolist()}
            known = {position: descriptor for position, descriptor in found.items() if descriptor is not None}
            self._samples[track] = Samples(np.array(list(known), np.int64), np.array(list(known.values())))
        return self._samples[track]

    def likeliest_change(self, tracks: TrackSet, track: Trajectory) -> tuple[float, int] | None:
        """Where a track looks least like itself before: the similarity across, and the first frame after.

        None if it has too few faces to tell. The place where an edit has joined two tracks is not questioned.
        """
        if track not in self._changes:
            self._changes[track] = self._find_change(track, *self.of(tracks, track))
        return self._changes[track]

    @staticmethod
    def _find_change(
        track: Trajectory, positions: np.ndarray, descriptors: np.ndarray
    ) -> tuple[float, int] | None:
        trackers, changes = track.rows["id"][positions], []
        for split in range(_MIN_FACES, len(positions) - _MIN_FACES + 1):
            if np.ptp(trackers[split - _MIN_FACES : split + _MIN_FACES]) == 0:
                before = descriptors[max(split - _FACES_COMPARED, 0) : split]
                after = descriptors[split : split + _FACES_COMPARED]
                changes.append((float(similarity(before, after).max()), split))
        best = min(changes, default=None)
        if best is None:
            return None
        # Between the two faces, the change is at the longest gap, or else where the filter matched worst.
        later = np.arange(positions[best[1] - 1], positions[best[1]]) + 1
        gaps = track.frames[later] - track.frames[later - 1]
        return best[0], int(track.frames[later[np.lexsort((track.rows["psr"][later], -gaps))[0]]])

    def portraits(self, tracks: TrackSet, track: Trajectory) -> np.ndarray:
        """The descriptor of the surest face in each of a few parts of a track."""
        positions, descriptors = self.of(tracks, track)
        parts = np.array_split(np.arange(len(positions)), _PORTRAITS)
        return descriptors[
            [part[track.rows["score"][positions[part]].argmax()] for part in parts if len(part)]
        ]


def _sampled(tracks: TrackSet, track: Trajectory) -> np.ndarray:
    """The positions of the rows to describe: the first sure face that the engine gave in each short time."""
    rows, step = track.rows, max(round(_SAMPLE_SECONDS / tracks.frame_seconds), 1)
    is_sure = (rows["id"] > 0) & (rows["score"] >= _MIN_SCORE) & (rows["box"][:, 2:] >= 1).all(axis=1)
    sure = np.flatnonzero(is_sure & track.is_face)
    return sure[np.unique(track.frames[sure] // step, return_index=True)[1]]


def _key(track: Trajectory, position: int) -> tuple[int, bytes]:
    return int(track.frames[position]), track.rows["box"][position].tobytes()
