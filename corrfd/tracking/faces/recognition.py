"""Weighs whether a face is a known person, by its looks and by where that person could be by now.

All evidence is in natural logarithms of the odds, against the face being somebody new.
"""

import math

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.geometry import ASPECT
from corrfd.detection.results import Face
from corrfd.detection.suppression import SAME_FACE
from corrfd.tracking.faces.person import Person
from corrfd.tracking.faces.tentative import sure_score
from corrfd.tracking.motion import part_inside
from corrfd.tracking.parameters import Recognition


def whole_box(box: Box, roll: float, area: Box) -> Box:
    """Give a box that the edge of the searched area has clipped the usual proportions of a face again."""
    x, y, w, h = box
    aspect = ASPECT ** math.cos(2 * roll)
    if x <= area.x or x + w >= area.x + area.w:
        w = max(w, h * aspect)
        x -= (w - box.w) * (x <= area.x)
    if y <= area.y or y + h >= area.y + area.h:
        h = max(h, w / aspect)
        y -= (h - box.h) * (y <= area.y)
    return Box(x, y, w, h)


def clarity(face: Face, whole: Box, expected: Box, area: Box, threshold: float) -> float:
    """Return how far a face's looks can be relied on, from 0 to 1.

    A detection that is unsure, or much smaller than the box that its track `expected`, is often half hidden.
    """
    sureness = min(face.score / max(sure_score(threshold), 1e-9), 1) ** 1.5
    sureness *= min(whole.w * whole.h / (Recognition.partial * expected.w * expected.h), 1)
    head = Box.around(*whole.centre, 1.2 * whole.w, whole.h)
    inside = part_inside(head, area)
    seen = inside.w * inside.h / (head.w * head.h)
    return sureness * seen**4 * min(max(whole.w, whole.h) / Recognition.clear_height, 1)


def is_part(box: Box, whole: Box) -> bool:
    """Return True if a box is much smaller than another, and lies mostly inside it, but off its centre."""
    if math.dist(box.centre, whole.centre) < Recognition.off_centre * whole.h:
        return False  # This is how a face that shrinks looks.
    inside, area = part_inside(box, whole), box.w * box.h
    return area < Recognition.partial * whole.w * whole.h and inside.w * inside.h > SAME_FACE[1] * area


def evidence_of_looks(likeness: np.ndarray, away: np.ndarray) -> np.ndarray:
    """Return the evidence of one face's likeness to every known person, who has been `away` so many seconds.

    A face that resembles everybody, as blurred or backlit ones do, has to resemble its match all the more.
    That matters little for somebody who was seen a moment ago, because the others are then no rivals.
    """
    excess = np.sort(likeness)[:-1] - Recognition.usual_resemblance
    resemblance = (
        max(excess.sum() / (len(excess) + Recognition.few_people), 0) * away / (away + Recognition.moment)
    )
    resemblance += Recognition.usual_resemblance
    return Recognition.likeness_weight * (
        (likeness - resemblance) / (1 - resemblance) - Recognition.neutral_likeness
    )


def evidence_elsewhere(known: int) -> float:
    """Return the evidence of a position that says nothing. With more people, a double is likelier."""
    return Recognition.elsewhere - math.log(known)


def evidence_of_position(people: list[Person], faces: list[Box], known: int, now: float) -> np.ndarray:
    """Return the evidence, by position and size, that each person (of `known` in all) is each face."""
    away = np.array([[now - person.last_seen] for person in people])
    path = np.array([[complex(*person.motion.velocity)] for person in people]) * away
    last = np.array([person.motion.box for person in people])[:, None]
    boxes = np.array(faces)
    side = np.sqrt(last[..., 2] * last[..., 3])
    offsets = (boxes - last) @ (1, 1j, 0.5, 0.5j)  # between the centres, as x + iy
    # The face may have stopped or kept going, so distance is measured from the nearest point of its path.
    along = ((offsets * path.conj()).real / (abs(path) ** 2 + 1e-9)).clip(0, 1)
    distance = abs(offsets - along * path) / side
    growth = np.log(np.sqrt(boxes[:, 2] * boxes[:, 3]) / side)
    wander = Recognition.wander + Recognition.wander_rate * away
    deviations = (distance / wander) ** 2 + (
        growth / (Recognition.growth + Recognition.growth_rate * away)
    ) ** 2
    nearby = Recognition.same_position - np.log(wander / Recognition.wander) - 2.5 * np.log1p(deviations / 3)
    nearby -= (
        math.log(known) * away / (away + Recognition.moment)
    )  # In time, it may as well be any of the others.
    evidence = np.logaddexp(nearby, evidence_elsewhere(known))
    # A stranger can take the very same place. Past the limit, position only breaks ties between lookalikes.
    return np.minimum(evidence, Recognition.max_position + 0.1 * (evidence - Recognition.max_position))
