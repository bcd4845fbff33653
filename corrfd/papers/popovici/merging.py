"""Merging the many accepted windows on a face into one detection, by averaging (Popovici, section 3)."""

import numpy as np

from corrfd.kernels.jit import kernel

# Each pair is a greatest distance, in eye distances of the larger face, and a greatest ratio of sizes.
_SAME_FACE = 0.5, 1.5  # Hits this close are averaged.
_OVERLAPPING = 1.0, 3.0  # Of two averages this close, the weaker is dropped.


def merge(hits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average overlapping hits by their positive weights. `hits` is (N, 3): x, y and eye distance.

    Returns the averages and the sum of the weights in each, from the largest sum down.
    """
    leaders, group = np.unique(_cluster(hits, weights, *_SAME_FACE), return_inverse=True)
    totals = np.bincount(group, weights, len(leaders))
    means = np.column_stack([np.bincount(group, weights * part, len(leaders)) / totals for part in hits.T])
    kept = np.unique(_cluster(means, totals, *_OVERLAPPING))
    kept = kept[np.argsort(-totals[kept], kind="stable")]
    return means[kept], totals[kept]


@kernel
def _cluster_sorted(hits: np.ndarray, order: np.ndarray, radius: float, ratio: float) -> np.ndarray:
    """The loop of `_cluster`. The hits are sorted by y, so a leader looks only at those in nearby rows."""
    leader_of = np.full(len(hits), -1)
    for leader in order:
        if leader_of[leader] >= 0:
            continue
        x, y, size = hits[leader, 0], hits[leader, 1], hits[leader, 2]
        leader_of[leader] = leader
        for step in (-1, 1):
            other = leader + step
            while 0 <= other < len(hits) and abs(hits[other, 1] - y) <= radius * ratio * size:
                larger, smaller = max(size, hits[other, 2]), min(size, hits[other, 2])
                distance = max(abs(hits[other, 0] - x), abs(hits[other, 1] - y))
                if leader_of[other] < 0 and distance <= radius * larger and larger <= ratio * smaller:
                    leader_of[other] = leader
                other += step
    return leader_of


def _cluster(hits: np.ndarray, weights: np.ndarray, radius: float, ratio: float) -> np.ndarray:
    """Cluster hits greedily, and return the index of each one's leader.

    By falling weight, each hit that has no leader yet becomes one, and takes the free hits that are close.
    """
    by_row = np.argsort(hits[:, 1], kind="stable")
    leader_of = np.empty(len(hits), np.intp)
    order = np.argsort(-weights[by_row], kind="stable")
    leader_of[by_row] = by_row[_cluster_sorted(hits[by_row], order, radius, ratio)]
    return leader_of
