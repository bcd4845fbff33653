"""Measures of a peak in a correlation surface: its exact position, and how clearly it stands out."""

import numpy as np

from corrfd.kernels.jit import short_kernel


@short_kernel
def vertex(before: float, peak: float, after: float) -> float:
    """The offset, from -0.5 to 0.5 samples, of the top of the parabola through three neighbouring samples."""
    curvature = 2 * peak - before - after
    return min(max((after - before) / (2 * curvature), -0.5), 0.5) if curvature > 1e-12 else 0.0


@short_kernel
def psr(surface: np.ndarray, peaks: np.ndarray, window: int = 5) -> np.ndarray:
    """The peak-to-sidelobe ratio of each of some peaks, given as (N, 2) rows and columns of a surface.

    PSR = (peak - mean) / standard deviation (Bolme, Beveridge, Draper and Lui, "Visual object tracking using
    adaptive correlation filters", 2010). The mean and deviation are those of the sidelobe, which is the whole
    surface less `window`² samples around the peak. The ratio is 0 if the sidelobe is flat or empty.
    """
    rows, columns = surface.shape
    total = squares = 0.0
    for y in range(rows):
        for x in range(columns):
            total += np.float64(surface[y, x])
            squares += np.float64(surface[y, x]) ** 2
    ratios = np.zeros(len(peaks))
    reach = window // 2
    for n in range(len(peaks)):
        row, column = peaks[n]
        count, side_total, side_squares = rows * columns, total, squares
        for y in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for x in range(max(column - reach, 0), min(column + reach + 1, columns)):
                count -= 1
                side_total -= np.float64(surface[y, x])
                side_squares -= np.float64(surface[y, x]) ** 2
        if count > 1:
            variance = side_squares / count - (side_total / count) ** 2
            if variance > 1e-12 * squares / count:
                ratios[n] = (surface[row, column] - side_total / count) / np.sqrt(variance)
    return ratios


def peak_psr(surface: np.ndarray, row: int, column: int) -> float:
    """The peak-to-sidelobe ratio of one peak, as `psr` defines it."""
    return float(psr(surface, np.array([[row, column]]), 5)[0])
