"""Non-maximum suppression: of faces that overlap, only the one with the best score is kept."""

import numpy as np

from corrfd.detection.geometry import X, Y, box_sides
from corrfd.kernels.jit import inlined, short_kernel

SAME_FACE = 0.3, 0.65
"""The `overlap` and `containment` past which two detections are one face."""


def non_maximum_suppression(
    geometries: np.ndarray, scores: np.ndarray, overlap: float, containment: float = 1.0
) -> np.ndarray:
    """The indices, by falling score, of the faces that no better one overlaps.

    Two faces overlap if their intersection over union is above `overlap`, or if more than the share
    `containment` of one lies inside the other.
    """
    rows = np.ascontiguousarray(geometries, np.float32)
    return suppress(rows, np.array(scores, np.float64), overlap, containment)


@short_kernel
def suppress(geometries: np.ndarray, scores: np.ndarray, overlap: float, containment: float) -> np.ndarray:
    """`non_maximum_suppression` for kernels. It takes linear time, as each face meets only its neighbours."""
    count = len(geometries)
    negated, sides = np.empty(count), np.empty((count, 2), np.float32)
    right = bottom = 1.0
    for n in range(count):
        negated[n] = -scores[n]
        sides[n, 0], sides[n, 1] = box_sides(geometries[n])
        right, bottom = max(right, geometries[n, X]), max(bottom, geometries[n, Y])

    # Sort the faces into a square grid by their centres. Each square has a linked list of its faces.
    side = int(count**0.5) + 1
    across, down = side / right, side / bottom
    head, following = np.full((side, side), -1), np.empty(count, np.int64)
    for n in range(count):
        row, column = _square(geometries[n, Y] * down, side), _square(geometries[n, X] * across, side)
        following[n], head[row, column] = head[row, column], n

    suppressed, kept, found = np.zeros(count, np.bool_), np.empty(count, np.int64), 0
    for i in argsort(negated):
        if suppressed[i]:
            continue
        kept[found] = i
        found += 1
        x, y, w, h = geometries[i, X], geometries[i, Y], sides[i, 0], sides[i, 1]
        # Look as far as a box of up to four times the size could lie and still cover this one.
        for row in range(_square((y - 2 * h) * down, side), _square((y + 2 * h) * down, side) + 1):
            for column in range(_square((x - 2 * w) * across, side), _square((x + 2 * w) * across, side) + 1):
                j = head[row, column]
                while j >= 0:
                    other_w, other_h = sides[j, 0], sides[j, 1]
                    wide = _shared_length(abs(geometries[j, X] - x), w, other_w)
                    high = _shared_length(abs(geometries[j, Y] - y), h, other_h)
                    shared, a, b = wide * high, w * h, other_w * other_h
                    suppressed[j] |= shared > min(
                        overlap * (a + b - shared), containment * min(a, b) * 1.0001
                    )
                    j = following[j]
    return kept[:found]


@inlined
def _shared_length(distance: float, own: float, other: float) -> float:
    """How far two sides overlap whose centres are this far apart. It is 0 beyond the reach of the search."""
    return max(min((own + other) / 2 - distance, min(own, other)), 0) * (distance < 2 * own)


@inlined
def _square(position: float, side: int) -> int:
    return min(max(int(position), 0), side - 1)


@short_kernel
def argsort(keys: np.ndarray) -> np.ndarray:
    """A stable argsort, by merging. Numba's own takes several times as long to compile."""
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
