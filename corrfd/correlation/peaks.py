"""Where a surface peaks, and how clearly."""

import numpy as np

from corrfd.kernels.jit import short_kernel


@short_kernel
def vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbouring samples peaks: from -0.5 to 0.5 of a sample."""
    curvature = 2 * peak - before - after
    return min(max((after - before) / (2 * curvature), -0.5), 0.5) if curvature > 1e-12 else 0.0


@short_kernel
def psr(surface: np.ndarray, places: np.ndarray, window: int = 5) -> np.ndarray:
    """Peak-to-sidelobe ratio at each of (N, 2) rows and columns of one surface.

    That is (peak - mean) / standard deviation, both over the surface less `window`² samples around the peak.
    It is 0 where the sidelobe is flat or empty.
    """
    rows, columns = surface.shape
    total = squares = 0.0
    for y in range(rows):
        for x in range(columns):
            total += np.float64(surface[y, x])
            squares += np.float64(surface[y, x]) ** 2
    ratios = np.zeros(len(places))
    reach = window // 2
    for n in range(len(places)):
        row, column = places[n, 0], places[n, 1]
        count, first, second = rows * columns, total, squares
        for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
                count -= 1
                first -= np.float64(surface[y, x])
                second -= np.float64(surface[y, x]) ** 2
        if count > 1:
            variance = second / count - (first / count) ** 2
            if variance > 1e-12 * squares / count:
                ratios[n] = (surface[row, column] - first / count) / np.sqrt(variance)
    return ratios


def peak_psr(surface: np.ndarray, row: int, column: int) -> float:
    """`psr` at one sample."""
    return float(psr(surface, np.array([[row, column]]), 5)[0])
