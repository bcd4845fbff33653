"""Packing the pyramid's levels into one atlas, so that they touch few of its tiles."""

import numpy as np

from corrfd.kernels.jit import inlined, short_kernel


def pack_rectangles(
    sizes: np.ndarray, gap: tuple[int, int], tile: tuple[int, int]
) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
    """Place (N, 2) rows and columns, of falling size, `gap` apart.

    Gives the atlas's shape, each one's top, left, rows and columns, and the corners of the touched tiles.
    """
    narrowest = -(-int(sizes[0, 1]) // tile[1])
    widths = {narrowest, narrowest + 1, round(narrowest * 1.7), narrowest * 2, round(narrowest * 2.5)}
    packings = (_pack(sizes, count, gap, tile) for count in sorted(widths))
    return min(packings, key=lambda packing: len(packing[2]))


@short_kernel
def _pack(
    sizes: np.ndarray, tiles_across: int, gap: tuple[int, int], tile: tuple[int, int]
) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
    """Put each at the highest free corner of a strip."""
    places, height, width = np.empty((len(sizes), 4), np.int64), 0, 0
    for n in range(len(sizes)):
        rows, columns = sizes[n, 0], sizes[n, 1]
        best = (height + gap[0] if n else 0), 0
        for k in range(n):
            top, left = places[k, 0], places[k, 1]
            below, beside = top + places[k, 2] + gap[0], left + places[k, 3] + gap[1]
            for y, x in ((top, beside), (below, left), (below, 0)):
                fits = (y, x) < best and x + columns <= tiles_across * tile[1]
                if fits and _is_free(places[:n], y, x, rows, columns, gap):
                    best = y, x
        places[n, 0], places[n, 1], places[n, 2], places[n, 3] = best[0], best[1], rows, columns
        height, width = max(height, best[0] + rows), max(width, best[1] + columns)
    touched = np.zeros((height // tile[0] + 1, tiles_across), np.bool_)
    for n in range(len(sizes)):
        for y in range(places[n, 0] // tile[0], (places[n, 0] + places[n, 2] - 1) // tile[0] + 1):
            for x in range(places[n, 1] // tile[1], (places[n, 1] + places[n, 3] - 1) // tile[1] + 1):
                touched[y, x] = True
    count, corners = 0, np.empty((touched.size, 2), np.int64)
    for y in range(len(touched)):
        for x in range(tiles_across):
            corners[count, 0], corners[count, 1] = y * tile[0], x * tile[1]
            count += touched[y, x]
    return (height, width), places, corners[:count]


@inlined
def _is_free(places: np.ndarray, top: int, left: int, rows: int, columns: int, gap: tuple[int, int]) -> bool:
    free = True
    for k in range(len(places)):
        y, x = places[k, 0] - top, places[k, 1] - left
        free &= not (
            -places[k, 2] - gap[0] < y < rows + gap[0] and -places[k, 3] - gap[1] < x < columns + gap[1]
        )
    return free
