"""Finding tracks that may be one person, by how they look and by whether one takes up where the other ends.

In one video, strangers share the light and the camera, and some faces resemble everybody. So a likeness is
measured from both tracks' median similarity to the others: 0 is a typical stranger, 1 the same picture.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from corrfd.appearance.descriptor import SURELY_DIFFERENT, similarity
from corrfd.mending.appearances import Appearances
from corrfd.mending.edits import seen_apart
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.progress import ProgressCallback, no_progress

SURE, LIKELY = 0.5, 0.3
"""The strengths from which a match is made without asking, and from which it is offered."""
_CONTINUITY = 0.25
"""What it adds to the strength if one track begins just where the other was heading."""
_CLOSE_FIT = 0.5
_MAX_GAP_SECONDS = 1.0
_SIZE_SPREAD = 0.4  # of the logarithm of the height
_VELOCITY_BOXES = 6
_NEIGHBOURS = 200
"""A track is compared with this many that begin after it, so that the work grows no faster than the video."""

_Pair = tuple[Trajectory, Trajectory]


class Match(NamedTuple):
    """Two tracks that may be one person. The first begins earlier."""

    strength: float
    one: Trajectory
    other: Trajectory


def find_matches(
    tracks: TrackSet, appearances: Appearances, *, progress: ProgressCallback = no_progress
) -> list[Match]:
    """The likely matches between the tracks, the strongest first."""
    strengths = defaultdict(float, _likenesses(tracks, appearances, progress))
    for pair, closeness in _continuations(tracks).items():
        # Small or half-hidden faces look like nobody, so a close fit is offered whatever the looks say.
        strengths[pair] = max(
            strengths[pair] + _CONTINUITY * closeness, LIKELY + _CONTINUITY * (closeness - _CLOSE_FIT)
        )
    matches = [Match(strength, *pair) for pair, strength in strengths.items() if strength >= LIKELY]
    return sorted(
        (each for each in matches if not _are_known_to_differ(each.one, each.other)),
        key=lambda each: -each.strength,
    )


def _are_known_to_differ(one: Trajectory, other: Trajectory) -> bool:
    """True if two tracks show in different places at once, or an edit has parted one tracker's boxes."""
    return seen_apart(one, other) or bool(np.intersect1d(one.rows["id"], other.rows["id"]).any())


def _likenesses(tracks: TrackSet, appearances: Appearances, progress: ProgressCallback) -> dict[_Pair, float]:
    """The likeness of each pair of neighbouring tracks, from the mean similarity of their faces."""
    faces = {
        track: found for track in tracks.in_order() if len(found := appearances.portraits(tracks, track))
    }
    described, means = list(faces), {}
    similarities: dict[Trajectory, list[float]] = defaultdict(list)
    for position, track in enumerate(described[:-1]):
        progress("Comparing the tracks", position, len(described))
        later = described[position + 1 : position + 1 + _NEIGHBOURS]
        counts = np.array([len(faces[other]) for other in later])
        by_face = similarity(faces[track], np.concatenate([faces[other] for other in later])).mean(axis=0)
        by_track = np.add.reduceat(by_face, counts.cumsum() - counts) / counts
        for other, mean in zip(later, by_track.tolist(), strict=True):
            means[track, other] = mean
            similarities[track].append(mean)
            similarities[other].append(mean)
    # The cap is for a video of few people, in which the median may be that of the same person.
    typical = {track: min(float(np.median(each)), SURELY_DIFFERENT) for track, each in similarities.items()}
    baselines = ((typical[one] + typical[other]) / 2 for one, other in means)
    return {
        pair: (mean - base) / (1 - base) for (pair, mean), base in zip(means.items(), baselines, strict=True)
    }


def _continuations(tracks: TrackSet) -> dict[_Pair, float]:
    """The pairs in which a run of one begins soon after a run of the other, and how near, from 0 to 1."""
    found: dict[_Pair, float] = defaultdict(float)
    reach = math.ceil(_MAX_GAP_SECONDS / tracks.frame_seconds)
    for track in tracks.values():
        for last in track.runs[:, 1].tolist() if track.is_face else ():
            for other in tracks.during(last + 1, last + reach):
                firsts = other.runs[:, 0]
                first = int(firsts[min(firsts.searchsorted(last, "right"), len(firsts) - 1)])
                if other is not track and last < first <= last + reach and not tracks.has_cut(last, first):
                    one, two = sorted((track, other), key=lambda each: (each.first, each.id))
                    found[one, two] = max(found[one, two], _closeness(track, last, other, first))
    return found


def _closeness(track: Trajectory, last: int, other: Trajectory, first: int) -> float:
    """How well the other's box in frame `first` fits the track's in frame `last`, stopped or going on."""
    end = track.nearest(last)
    earlier = max(end - _VELOCITY_BOXES, 0)
    before, after = track.box(end), other.box(other.nearest(first))
    if min(before.h, after.h) < 1:
        return 0.0
    velocity = (track.centres[:, end] - track.centres[:, earlier]) / max(last - track.frames[earlier], 1)
    path = track.centres[:, end] + np.linspace(0, first - last, 5)[:, None] * velocity
    distance = np.hypot(*(path - after.centre).T).min() / before.h
    return math.exp(-(distance**2 + (math.log(after.h / before.h) / _SIZE_SPREAD) ** 2) / 2)
