"""The verifier's way to say where a face is: a row of x, y, size and shape.

(x, y) is the centre. Size is the height of a face of the usual proportions and the same area, and shape is
how much wider than usual this one is, as a logarithm. Patches are cut by centre and size alone.
"""

import numpy as np

from corrfd.kernels.jit import inlined, short_kernel

ASPECT = 0.77
"""Width over height of the usual face box."""


def to_boxes(places: np.ndarray) -> np.ndarray:
    stretch = np.exp(places[:, 3])
    w, h = ASPECT * places[:, 2] * stretch, places[:, 2] / stretch
    return np.array([places[:, 0] - w / 2, places[:, 1] - h / 2, w, h]).T


def to_geometry(boxes: np.ndarray) -> np.ndarray:
    x, y, w, h = np.asarray(boxes, np.float64).reshape(-1, 4).T
    return np.array([x + w / 2, y + h / 2, np.sqrt(w * h / ASPECT), np.log(w / h / ASPECT) / 2]).T.copy()


def non_maximum_suppression(
    places: np.ndarray, scores: np.ndarray, overlap: float, containment: float = 1.0
) -> np.ndarray:
    """Indices, by falling score, of the places that no better one overlaps.

    Two overlap if their IoU is above `overlap`, or a share above `containment` of one lies inside the other.
    """
    return suppress(
        np.ascontiguousarray(places, np.float32), np.array(scores, np.float64), overlap, containment
    )


@short_kernel
def suppress(places: np.ndarray, scores: np.ndarray, overlap: float, containment: float) -> np.ndarray:
    """`distinct` for kernels. Places are sorted into a grid, so that each meets only its neighbours."""
    count = len(places)
    falling, sides = np.empty(count), np.empty((count, 2), np.float32)
    right = bottom = 1.0
    for n in range(count):
        stretch = np.exp(places[n, 3])
        falling[n], sides[n, 0], sides[n, 1] = (
            -scores[n],
            ASPECT * places[n, 2] * stretch,
            places[n, 2] / stretch,
        )
        right, bottom = max(right, places[n, 0]), max(bottom, places[n, 1])
    side = int(count**0.5) + 1
    across, down = side / right, side / bottom
    latest, earlier = np.full((side, side), -1), np.empty(count, np.int64)  # a linked list for each square
    for n in range(count):
        row, column = _square(places[n, 1] * down, side), _square(places[n, 0] * across, side)
        earlier[n], latest[row, column] = latest[row, column], n

    settled, kept, found = np.zeros(count, np.bool_), np.empty(count, np.int64), 0
    for i in ordering(falling):
        if settled[i]:
            continue
        kept[found] = i
        found += 1
        x, y, w, h = places[i, 0], places[i, 1], sides[i, 0], sides[i, 1]
        # As far as a box of up to four times the size could cover this one.
        for row in range(_square((y - 2 * h) * down, side), _square((y + 2 * h) * down, side) + 1):
            for column in range(_square((x - 2 * w) * across, side), _square((x + 2 * w) * across, side) + 1):
                j = latest[row, column]
                while j >= 0:
                    dx, dy, other_w, other_h = (
                        abs(places[j, 0] - x),
                        abs(places[j, 1] - y),
                        sides[j, 0],
                        sides[j, 1],
                    )
                    wide = min((w + other_w) / 2 - dx, min(w, other_w)) * (dx < 2 * w)
                    high = min((h + other_h) / 2 - dy, min(h, other_h)) * (dy < 2 * h)
                    shared, a, b = max(wide, 0) * max(high, 0), w * h, other_w * other_h
                    settled[j] |= shared > min(overlap * (a + b - shared), containment * min(a, b) * 1.0001)
                    j = earlier[j]
    return kept[:found]


@inlined
def _square(position: float, side: int) -> int:
    return min(max(int(position), 0), side - 1)


@short_kernel
def ordering(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. Numba's own takes several times as long to compile."""
    count = len(keys)
    order, merged, run = np.arange(count), np.empty(count, np.int64), 1
    while run < count:
        for start in range(0, count, 2 * run):
            middle, end = min(start + run, count), min(start + 2 * run, count)
            a, b = start, middle
            for n in range(start, end):
                first = b == end or (a < middle and keys[order[a]] <= keys[order[b]])
                merged[n] = order[a] if first else order[b]
                a, b = a + first, b + (not first)
        order, merged, run = merged, order, 2 * run
    return order
