"""Which detection is which track: by position, motion and the filters' response, as an optimal assignment."""

import math

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.tracking.assignment import assign
from corrfd.tracking.face import TrackedFace, part_in
from corrfd.tracking.mosse import Match
from corrfd.tracking.size import inner_peak
from corrfd.tracking.window import Picture

_NEAR = 0.1  # IoU below which a pair is not considered
_FOLLOW_LIMIT = 1.35
_MOST_LOOKS = 3  # tracks whose filters are run on one detection

# The cost of finding a face again is minus the logarithm of the odds that it is the same one.
_PLACE_ODDS = 3.0  # for a face of the same size in the very place
_WANDER = 0.5, 1.0  # how far it may have gone, in its sizes: at once, and more for each second
_GROWTH = 0.2, 0.1  # the same for the logarithm of its size
_STRANGER = 0.35  # the peak that says nothing either way
_PEAK_ODDS = 10.0  # for each unit of peak above that
_LEFT = 2.0  # against a face that was moving out of the searched area


def follow(tracks: list[TrackedFace], faces: list[Face], area: Box, time: float) -> list[tuple[int, int]]:
    """Pair the tracks that were seen in the last frame, and have looked at this one, with detections."""
    if not (tracks and faces):
        return []
    matches = [track.match for track in tracks if track.match]
    peaks = [track.peak_box(match) for track, match in zip(tracks, matches, strict=True)]
    # The detector clips its boxes to the area that it searches, so compare like with like.
    inside = [part_in(area, box) for box in peaks + [track.expected(time) for track in tracks]]
    both = iou(inside, [face.box for face in faces])
    overlap = (both[: len(tracks)] + both[len(tracks) :]) / 2
    costs = np.full(overlap.shape, _FOLLOW_LIMIT)
    rows, columns = (overlap > _NEAR).nonzero()
    for t, f in zip(rows.tolist(), columns.tolist(), strict=True):
        (x, y), (from_x, from_y) = faces[f].box.centre, inside[t].centre
        likeness = min(tracks[t].likeness(matches[t], peaks[t].shifted(x - from_x, y - from_y)), 1)
        costs[t, f] = (1 - overlap[t, f]) + (1 - likeness) + 0.3 * (1 - faces[f].score)
    return assign(costs, _FOLLOW_LIMIT)


def recognise(
    tracks: list[TrackedFace], faces: list[Face], picture: Picture, area: Box, time: float
) -> list[tuple[int, int, Match]]:
    """Pair tracks that have no detection where they should be with detections that have no track."""
    if not (tracks and faces):
        return []
    boxes = np.array([face.box for face in faces])
    priors = np.array([_place_costs(track, boxes, area, time) for track in tracks])
    costs, matches = np.zeros_like(priors), {}
    for f, face in enumerate(faces):
        for t in priors[:, f].argsort(kind="stable")[:_MOST_LOOKS].tolist():
            if priors[t, f] < _PEAK_ODDS * (1 - _STRANGER):
                match = matches[t, f] = tracks[t].look(picture, face.box, 0.25)
                # The background is the same for a stranger, so the inside of the face counts for more.
                peak = (match.peak + inner_peak(tracks[t].mosse, match)) / 2
                costs[t, f] = priors[t, f] - _PEAK_ODDS * (peak - _STRANGER)
    return [(t, f, matches[t, f]) for t, f in assign(costs, 0.0)]


def _place_costs(track: TrackedFace, boxes: np.ndarray, area: Box, time: float) -> np.ndarray:
    """For each box, from how far it is from the track's path: the face may have stopped, or kept going."""
    away, box = time - track.seen, track.box
    side = math.sqrt(box.w * box.h)
    path = np.multiply(track.velocity, away)
    offsets = boxes[:, :2] + boxes[:, 2:] / 2 - box.centre
    along = np.clip(offsets @ path / (path @ path + 1e-9), 0, 1)
    distance = np.hypot(*(offsets - along[:, None] * path).T) / side
    growth = np.log(np.sqrt(boxes[:, 2] * boxes[:, 3]) / side)
    # A smaller box inside the face's own may be the part of it that an edge or an occluder leaves in sight.
    growth[(abs(offsets) < (box.w / 2, box.h / 2)).all(axis=1) & (growth < 0)] /= 3
    wander = _WANDER[0] + _WANDER[1] * away
    ahead = part_in(area, box.shifted(*np.multiply(track.velocity, 0.3)))
    leaving = ahead.w * ahead.h < 0.5 * box.w * box.h
    # Heavy tails: a face that matches very well is taken back from anywhere.
    return (
        2.5 * np.log1p((distance / wander) ** 2 / 3)
        + 2.5 * np.log1p((growth / (_GROWTH[0] + _GROWTH[1] * away)) ** 2 / 3)
        + math.log(wander / _WANDER[0])
        + _LEFT * leaving
        - _PLACE_ODDS
    )
