"""Packs the pyramid's levels into one atlas, so that they touch as few of its tiles as possible."""

import numpy as np

from corrfd.kernels.jit import inlined, short_kernel

Packing = tuple[tuple[int, int], np.ndarray, np.ndarray]


def pack_rectangles(sizes: np.ndarray, gap: tuple[int, int], tile: tuple[int, int]) -> Packing:
    """Arrange rectangles, given as (N, 2) rows and columns from the largest down, at least `gap` apart.

    Returns the atlas's shape, each rectangle's top, left, rows and columns, and the top left corners of the
    tiles that they touch. A few widths of atlas are tried, and the one that touches the fewest tiles is kept.
    """
    narrowest = -(-int(sizes[0, 1]) // tile[1])
    widths = {narrowest, narrowest + 1, round(narrowest * 1.7), narrowest * 2, round(narrowest * 2.5)}
    packings = (_pack(sizes, count, gap, tile) for count in sorted(widths))
    return min(packings, key=lambda packing: len(packing[2]))


@short_kernel
def _pack(sizes: np.ndarray, tiles_across: int, gap: tuple[int, int], tile: tuple[int, int]) -> Packing:
    """Put each rectangle at the highest free corner of a strip that is `tiles_across` tiles wide."""
    packed, height, width = np.empty((len(sizes), 4), np.int64), 0, 0
    for n in range(len(sizes)):
        rows, columns = sizes[n]
        best = (height + gap[0] if n else 0), 0
        for top, left, other_rows, other_columns in packed[:n]:
            below, beside = top + other_rows + gap[0], left + other_columns + gap[1]
            for y, x in ((top, beside), (below, left), (below, 0)):
                fits = (y, x) < best and x + columns <= tiles_across * tile[1]
                if fits and _is_free(packed[:n], y, x, rows, columns, gap):
                    best = y, x
        packed[n, 0], packed[n, 1], packed[n, 2], packed[n, 3] = best[0], best[1], rows, columns
        height, width = max(height, best[0] + rows), max(width, best[1] + columns)
    touched = np.zeros((height // tile[0] + 1, tiles_across), np.bool_)
    for top, left, rows, columns in packed:
        for y in range(top // tile[0], (top + rows - 1) // tile[0] + 1):
            for x in range(left // tile[1], (left + columns - 1) // tile[1] + 1):
                touched[y, x] = True
    count, corners = 0, np.empty((touched.size, 2), np.int64)
    for y in range(len(touched)):
        for x in range(tiles_across):
            corners[count, 0], corners[count, 1] = y * tile[0], x * tile[1]
            count += touched[y, x]
    return (height, width), packed, corners[:count]


@inlined
def _is_free(packed: np.ndarray, top: int, left: int, rows: int, columns: int, gap: tuple[int, int]) -> bool:
    """True if a rectangle would keep its distance from all that are packed."""
    free = True
    for y, x, other_rows, other_columns in packed:
        rows_meet = -other_rows - gap[0] < y - top < rows + gap[0]
        free &= not (rows_meet and -other_columns - gap[1] < x - left < columns + gap[1])
    return free
