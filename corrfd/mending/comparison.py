"""Reading a second set of tracks for a video, and finding where it differs from the first."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corrfd.analysis.log import FRAME, TRACK, TrackLog
from corrfd.mending.document import Document
from corrfd.mending.saved import SUFFIX, load_analysis
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.progress import ProgressCallback, no_progress

_NO_PARTNER = np.iinfo(np.int64).min


class Difference(NamedTuple):
    """A place at which two sets of tracks disagree."""

    frame: int
    text: str
    track: int | None
    """The identity of the track of the first set that it concerns, if there is one."""


def read_tracks(path: str | os.PathLike[str]) -> TrackSet:
    """The tracks of a saved analysis, with its edits, or of a MOTChallenge file. Raises `InputError`.

    The boxes that a MOTChallenge file marks to be ignored are left out.
    """
    from corrfd.evaluation.identities import read_identities  # The window must start without Numba.

    if os.fspath(path).lower().endswith(SUFFIX):
        saved = load_analysis(path)
        return Document(saved.log, saved.edits).tracks
    labels = read_identities(path)
    rows = np.zeros(len(labels.frames), TRACK)
    rows["frame"], rows["id"], rows["box"], rows["eyes"] = labels.frames, labels.ids, labels.boxes, np.nan
    frames = np.zeros(len(np.unique(labels.frames)), FRAME)
    frames["frame"] = np.unique(labels.frames)
    return TrackSet(TrackLog(frames, rows[~labels.ignored]))


def find_differences(
    ours: TrackSet, theirs: TrackSet, name: str, *, progress: ProgressCallback = no_progress
) -> list[Difference]:
    """Each stretch of boxes that only one set has, and each place where only one set changes identity.

    They are in the order of their frames. `name` is what to call the second set. Numbers need not agree.
    """
    found = []
    for done, track in enumerate([*ours.values(), *theirs.values()]):
        progress("Comparing the tracks", done, len(ours) + len(theirs))
        is_ours = done < len(ours)
        for frame, count, before, after in _changes(track, theirs if is_ours else ours):
            frames = f"{count:,} frame{'s' * (count > 1)}"
            if is_ours and after is None:
                text = f"{name} lacks {track.label} for {frames}"
            elif after is None:
                text = f"only {name} has its {track.label}, for {frames}"
            elif is_ours and before:
                text = f"{track.label} goes from {before.label} to {after.label} of {name}"
            elif before:
                text = f"{track.label} of {name} goes from {before.label} to {after.label}"
            found.append(Difference(frame, text, track.id if is_ours else after.id if after else None))
    return sorted(found, key=lambda difference: difference.frame)


def _changes(
    track: Trajectory, others: TrackSet
) -> Iterator[tuple[int, int, Trajectory | None, Trajectory | None]]:
    """Each stretch in which a track has no partner, or a new one: its start, its length and both partners."""
    from corrfd.evaluation.identities import IDENTITY_OVERLAP

    partners, best = np.full(len(track.rows), _NO_PARTNER), np.full(len(track.rows), IDENTITY_OVERLAP)
    for other in others.during(track.first, track.last):
        positions, overlaps = track.overlaps(other)
        better = overlaps >= best[positions]
        partners[positions[better]], best[positions[better]] = other.id, overlaps[better]
    starts = np.append(0, np.flatnonzero(partners[1:] != partners[:-1]) + 1)
    before = None
    for start, length in zip(starts.tolist(), np.diff(starts, append=len(partners)).tolist(), strict=True):
        after = others.get(int(partners[start]))
        if after is None or before not in (None, after):
            yield int(track.frames[start]), length, before, after
        before = after or before
