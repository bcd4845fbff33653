"""Optimal pairing of two sets, in which either side may stay single."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def assign(costs: np.ndarray, limit: float) -> list[tuple[int, int]]:
    """Return the (row, column) pairs of least total cost, where leaving a pair single costs `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(costs, limit))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if costs[pair] < limit]
