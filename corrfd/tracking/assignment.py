"""Optimal pairing of two sets, in which either side may stay single."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def assign(costs: np.ndarray, limit: float) -> list[tuple[int, int]]:
    """The (row, column) pairs that save the most, where a pair saves what it costs less than `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(costs, limit))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if costs[pair] < limit]
