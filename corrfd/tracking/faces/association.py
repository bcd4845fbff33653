"""Decides which detection belongs to which track, by position and the filter. Looks have no say here."""

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.motion import part_inside
from corrfd.tracking.parameters import Pairing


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
        response = tracks[t].filter.response(match, matched[t].shifted(x - from_x, y - from_y))
        costs[t, f] = (1 - overlap[t, f]) + (1 - response) + Pairing.score_weight * (1 - faces[f].score)
    return assign(costs, Pairing.max_cost)
