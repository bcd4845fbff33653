"""Haar-like features: sums of adjacent rectangles with opposite signs, read from an integral image.

They are the features of Viola and Jones, which Popovici's section 2.3 compares with Gaussian filters.
A feature is five integers: its pattern, its corner x, y in the window, and the width and height of one cell.
"""

import numpy as np

from corrfd.papers.popovici.window import COLUMNS, PIXELS, ROWS

PATTERNS = tuple(
    np.array(cells) for cells in ([[1, -1]], [[1], [-1]], [[1, -2, 1]], [[1], [-2], [1]], [[1, -1], [-1, 1]])
)
CORNERS = 9
"""The most values of the integral image that one feature reads."""


def _corner_table() -> np.ndarray:
    """For each pattern, the row and column of each corner, counted in cells, and its weight."""
    table = np.zeros((len(PATTERNS), CORNERS, 3), np.int64)
    for entry, cells in zip(table, PATTERNS, strict=True):
        weights = np.diff(np.diff(np.pad(cells, 1), axis=0), axis=1)
        entry[: weights.size] = [(*corner, weight) for corner, weight in np.ndenumerate(weights)]
    return table


_CORNER_TABLE = _corner_table()


def every_feature() -> np.ndarray:
    """All features that fit in the window, as (N, 5)."""
    blocks = []
    for pattern, cells in enumerate(PATTERNS):
        x, y, w, h = np.mgrid[:COLUMNS, :ROWS, 1 : COLUMNS + 1, 1 : ROWS + 1].reshape(4, -1)
        fits = (x + w * cells.shape[1] <= COLUMNS) & (y + h * cells.shape[0] <= ROWS)
        blocks.append(np.column_stack([np.full_like(x, pattern), x, y, w, h])[fits])
    return np.concatenate(blocks).astype(np.int16)


def corners(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and weights, each (N, CORNERS), of the integral-image values that features read."""
    pattern, x, y, w, h = features.astype(np.int64).T[:, :, None]
    table = _CORNER_TABLE[pattern[:, 0]]
    return y + h * table[..., 0], x + w * table[..., 1], table[..., 2]


def check(features: np.ndarray) -> None:
    """Raise ValueError unless these are features that lie inside the window."""
    if features.dtype != np.int16 or features.shape[1:] != (5,):
        raise ValueError("its Haar features are not rows of five 16-bit integers")
    if (features < (0, 0, 0, 1, 1)).any() or (features[:, 0] >= len(PATTERNS)).any():
        raise ValueError("a Haar feature has no such pattern, position or size")
    rows, columns, _ = corners(features)
    if (rows > ROWS).any() or (columns > COLUMNS).any():
        raise ValueError("a Haar feature leaves the window")


def kernels(features: np.ndarray) -> np.ndarray:
    """Each feature's weight on every pixel, as (N, PIXELS) float32."""
    rows, columns, weights = corners(features)
    marks = np.zeros((len(features), ROWS + 1, COLUMNS + 1), np.float32)
    np.add.at(marks, (np.arange(len(features))[:, None], rows, columns), weights)
    return marks.cumsum(axis=1).cumsum(axis=2)[:, :ROWS, :COLUMNS].reshape(-1, PIXELS)
