"""Decides which detection belongs to which track, by position, motion and appearance."""

import math

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.filter.mosse import Match
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.motion import part_inside
from corrfd.tracking.parameters import Pairing
from corrfd.tracking.parameters import Reidentification as Reid


def pair_visible(tracks: list[FaceTrack], faces: list[Face], area: Box, now: float) -> list[tuple[int, int]]:
    """Return (track, face) index pairs for tracks that were in sight and have a match in this frame."""
    if not (tracks and faces):
        return []
    matched = [track.matched_box() for track in tracks]
    # The detector clips its boxes to the area that it searches, so compare it with that part.
    visible = [part_inside(box, area) for box in matched + [track.predicted(now) for track in tracks]]
    both = iou(visible, [face.box for face in faces])
    overlap = (both[: len(tracks)] + both[len(tracks) :]) / 2
    costs = np.full(overlap.shape, Pairing.max_cost)
    for t, f in np.argwhere(overlap > Pairing.min_iou).tolist():
        (x, y), (from_x, from_y), match = faces[f].box.centre, visible[t].centre, tracks[t].match
        assert match is not None
        similarity = tracks[t].appearance.similarity(match, matched[t].shifted(x - from_x, y - from_y))
        costs[t, f] = (1 - overlap[t, f]) + (1 - similarity) + Pairing.score_weight * (1 - faces[f].score)
    return assign(costs, Pairing.max_cost)


def reidentify(
    tracks: list[FaceTrack], faces: list[Face], frame: FrameSampler, area: Box, now: float
) -> list[tuple[int, int, Match]]:
    """Pair tracks that have no detection with detections that have no track, and return each pair's match."""
    if not (tracks and faces):
        return []
    boxes = np.array([face.box for face in faces])
    priors = np.array([_position_costs(track, boxes, area, now) for track in tracks])
    costs, matches = np.zeros_like(priors), {}
    for f, face in enumerate(faces):
        for t in priors[:, f].argsort(kind="stable")[: Reid.max_tracks].tolist():
            if priors[t, f] < Reid.peak_weight * (1 - Reid.neutral_peak):  # else no match could outweigh it
                matches[t, f] = tracks[t].appearance.locate(frame, face.box, Reid.spread)
                costs[t, f] = priors[t, f] - tracks[t].appearance.identity_evidence(matches[t, f])
    return [(t, f, matches[t, f]) for t, f in assign(costs, 0.0)]


def _position_costs(track: FaceTrack, boxes: np.ndarray, area: Box, now: float) -> np.ndarray:
    """Return minus the logarithm of the odds, by position and size alone, that each box is this face."""
    away, box = now - track.last_seen, track.motion.box
    side = math.sqrt(box.w * box.h)
    # The face may have stopped or kept going, so distance is measured from the nearest point of its path.
    path = np.multiply(track.motion.velocity, away)
    offsets = boxes[:, :2] + boxes[:, 2:] / 2 - box.centre
    along = np.clip(offsets @ path / (path @ path + 1e-9), 0, 1)
    distance = np.hypot(*(offsets - along[:, None] * path).T) / side
    growth = np.log(np.sqrt(boxes[:, 2] * boxes[:, 3]) / side)
    growth[(abs(offsets) < (box.w / 2, box.h / 2)).all(axis=1) & (growth < 0)] /= Reid.partial_discount
    wander = Reid.wander + Reid.wander_rate * away
    ahead = part_inside(track.motion.predicted(Reid.leaving_time), area)
    is_leaving = ahead.w * ahead.h < 0.5 * box.w * box.h
    return (
        _heavy_tailed_cost(distance / wander)
        + _heavy_tailed_cost(growth / (Reid.growth + Reid.growth_rate * away))
        + math.log(wander / Reid.wander)
        + Reid.leaving * is_leaving
        - Reid.same_position
    )


def _heavy_tailed_cost(deviations: np.ndarray) -> np.ndarray:
    """A cost of the form of Student's t. It grows slowly, so a very good match is accepted from anywhere."""
    return 2.5 * np.log1p(deviations**2 / 3)
