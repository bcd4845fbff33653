"""The verifier's way to say where a face is: a row of x, y, size and shape.

(x, y) is the centre. Size is the height of a face of the usual proportions and the same area, and shape is
how much wider than usual this one is, as a logarithm. Patches are cut by centre and size alone.
"""

import numpy as np

from corrfd.jit import kernel

ASPECT = 0.77
"""Width over height of the usual face box."""


def to_boxes(places: np.ndarray) -> np.ndarray:
    stretch = np.exp(places[:, 3])
    w, h = ASPECT * places[:, 2] * stretch, places[:, 2] / stretch
    return np.array([places[:, 0] - w / 2, places[:, 1] - h / 2, w, h]).T


def to_places(boxes: np.ndarray) -> np.ndarray:
    x, y, w, h = np.asarray(boxes, np.float64).reshape(-1, 4).T
    return np.array([x + w / 2, y + h / 2, np.sqrt(w * h / ASPECT), np.log(w / h / ASPECT) / 2]).T.copy()


def distinct(places: np.ndarray, scores: np.ndarray, overlap: float, containment: float = 1.0) -> np.ndarray:
    """Indices, by falling score, of the places that no better one overlaps.

    Two overlap if their IoU is above `overlap`, or a share above `containment` of one lies inside the other.
    """
    return _suppress(places, (-scores).argsort(kind="stable"), places[:, 0].argsort(), overlap, containment)


@kernel
def _suppress(
    places: np.ndarray, by_score: np.ndarray, by_x: np.ndarray, overlap: float, containment: float
) -> np.ndarray:
    count = len(places)
    rank, settled, kept = np.empty(count, np.int64), np.zeros(count, np.bool_), np.empty(count, np.int64)
    for n in range(count):
        rank[by_x[n]] = n
    found = 0
    for i in by_score:
        if settled[i]:
            continue
        kept[found] = i
        found += 1
        settled[i] = True
        x, y, a = places[i, 0], places[i, 1], places[i, 2]
        # Walk outward in x, as far as a box of up to three times the size could cover this one.
        for direction in (-1, 1):
            n = rank[i] + direction
            while 0 <= n < count and abs(places[by_x[n], 0] - x) < 1.3 * a:
                j = by_x[n]
                b = places[j, 2]
                wide = min((a + b) / 2 - abs(places[j, 0] - x) / ASPECT, min(a, b))
                high = min((a + b) / 2 - abs(places[j, 1] - y), min(a, b))
                shared = max(wide, 0) * max(high, 0)
                if (
                    shared > overlap * (a * a + b * b - shared)
                    or shared > containment * min(a, b) ** 2 * 1.0001
                ):
                    settled[j] = True
                n += direction
    return kept[:found]
