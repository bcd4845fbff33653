"""One face from the many windows that accept it."""

import numpy as np

from corrfd.kernels.jit import kernel

_SAME_PLACE, _SAME_SIZE = 0.5, 1.5  # in eye distances, and as a ratio of them
_COVERED = 1.0  # two faces cannot have their eyes closer than this many eye distances of the larger


def merge(hits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the (N, 3) hits that overlap, each x, y and eye distance, by their positive weights.

    Gives the averages and the sum of the weights in each, from the largest sum down.
    """
    owners = _claim(hits, weights, _SAME_PLACE, _SAME_SIZE)
    leaders, group = np.unique(owners, return_inverse=True)
    totals = np.bincount(group, weights, len(leaders))
    means = np.column_stack([np.bincount(group, weights * part, len(leaders)) / totals for part in hits.T])
    kept = np.unique(_claim(means, totals, _COVERED, 3.0))
    kept = kept[np.argsort(-totals[kept], kind="stable")]
    return means[kept], totals[kept]


@kernel
def _claim_in_order(hits: np.ndarray, order: np.ndarray, reach: float, ratio: float) -> np.ndarray:
    """`_claim` for hits that are sorted by y."""
    owners = np.full(len(hits), -1)
    for leader in order:
        if owners[leader] >= 0:
            continue
        x, y, size = hits[leader, 0], hits[leader, 1], hits[leader, 2]
        owners[leader] = leader
        for step in (-1, 1):
            other = leader + step
            while 0 <= other < len(hits) and abs(hits[other, 1] - y) <= reach * ratio * size:
                larger, smaller = max(size, hits[other, 2]), min(size, hits[other, 2])
                distance = max(abs(hits[other, 0] - x), abs(hits[other, 1] - y))
                if owners[other] < 0 and distance <= reach * larger and larger <= ratio * smaller:
                    owners[other] = leader
                other += step
    return owners


def _claim(hits: np.ndarray, weights: np.ndarray, reach: float, ratio: float) -> np.ndarray:
    """Each hit's owner. By falling weight, a free hit claims the free ones near it in place and size."""
    by_row = np.argsort(hits[:, 1], kind="stable")
    owners = np.empty(len(hits), np.intp)
    order = np.argsort(-weights[by_row], kind="stable")
    owners[by_row] = by_row[_claim_in_order(hits[by_row], order, reach, ratio)]
    return owners
