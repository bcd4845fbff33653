"""Finds the peaks of a filter bank's correlation surfaces."""

import math
from typing import NamedTuple

import numpy as np

from corrfd.correlation.peaks import vertex
from corrfd.detection.geometry import FIELDS, ROLL, SIZE, X, Y
from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.simd import LANES, lanes_above, load, load_between, maximum, store_first, trailing_zeros

LEVEL, FILTER, ROW, COLUMN = range(4)
"""The columns of `Peaks.cells`."""


class Peaks(NamedTuple):
    """The peaks of one frame. Each array has a row for each peak."""

    cells: np.ndarray
    """The pyramid's level, the filter that responds most, and the row and column in the atlas."""
    geometries: np.ndarray
    """The face that the peak stands for, interpolated between cells and between filters."""
    centres: np.ndarray
    """The x and y of the cell's own centre, in the frame."""
    values: np.ndarray
    """The height of the peak."""


@kernel
def find_peaks(
    surfaces: np.ndarray,
    offsets: np.ndarray,
    poses: np.ndarray,
    rectangles: np.ndarray,
    cell_sizes: np.ndarray,
    face_heights: np.ndarray,
    threshold: float,
) -> tuple[np.ndarray, ...]:
    """The fields of `Peaks`, for each cell that passes the threshold and beats its eight neighbours.

    `offsets` and `poses` are those of the `Bank`, and the next three arrays those of the pyramid's `Layout`.
    """
    most = 0
    for _, _, rows, columns in rectangles:
        most += (rows + 1) // 2 * ((columns + 1) // 2)
    cells, geometries = np.empty((most, 4), np.int64), np.zeros((most, FIELDS), np.float32)
    centres, values = np.empty((most, 2), np.float32), np.empty(most, np.float32)
    found = 0
    for level in range(len(rectangles)):
        top, left, rows, columns = rectangles[level]
        cell_width, cell_height = cell_sizes[level]
        best, line = _best_response(surfaces, offsets, top, left, rows, columns), columns + 2
        for first in range(line + 1, (rows + 1) * line, LANES):
            peak_bits = _peak_lanes(best, first, line, threshold)
            while peak_bits and found < most:
                at = first + trailing_zeros(peak_bits)
                peak_bits &= peak_bits - 1
                row, column, value = at // line - 1, at % line - 1, best[at]
                y, x = top + row, left + column
                winner, log_scale, roll = _pose_at(surfaces[:, y, x], offsets, poses, value)
                dx = vertex(best[at - 1], value, best[at + 1]) if 0 < column < columns - 1 else 0.0
                dy = vertex(best[at - line], value, best[at + line]) if 0 < row < rows - 1 else 0.0
                cell, geometry, centre = cells[found], geometries[found], centres[found]
                cell[LEVEL], cell[FILTER], cell[ROW], cell[COLUMN] = level, winner, y, x
                centre[X], centre[Y] = (column + 0.5) * cell_width, (row + 0.5) * cell_height
                geometry[X], geometry[Y] = centre[X] + dx * cell_width, centre[Y] + dy * cell_height
                geometry[SIZE], geometry[ROLL] = face_heights[level] * math.exp(log_scale), roll
                values[found] = value
                found += 1
    return cells[:found], geometries[:found], centres[:found], values[:found]


@inlined
def _pose_at(
    responses: np.ndarray, offsets: np.ndarray, poses: np.ndarray, highest: float
) -> tuple[int, float, float]:
    """The best filter in one cell, and the filters' log scale and roll, averaged with softmax weights."""
    winner, total, log_scale, roll = 0, 0.0, 0.0, 0.0
    for k in range(len(offsets)):
        response = responses[k] + offsets[k]
        winner = k if response == highest else winner
        weight = math.exp(response - highest)
        total, log_scale, roll = total + weight, log_scale + weight * poses[k, 0], roll + weight * poses[k, 1]
    return winner, log_scale / total, roll / total


@inlined
def _best_response(
    surfaces: np.ndarray, offsets: np.ndarray, top: int, left: int, rows: int, columns: int
) -> np.ndarray:
    """The highest response of any filter in each cell of one level, flat, with a rim of very low cells."""
    count, height, width = surfaces.shape
    line = columns + 2
    best = np.full((rows + 2) * line + LANES + 1, np.float32(-1e9))
    for row in range(rows):
        for column in range(0, columns, LANES):
            at, rest = (top + row) * width + left + column, columns - column
            highest = load_between(surfaces, at, 0, rest) + offsets[0]
            for k in range(1, count):
                responses = load_between(surfaces, k * height * width + at, 0, rest) + offsets[k]
                highest = maximum(highest, responses)
            store_first(best, (row + 1) * line + column + 1, highest, rest)
    return best


@inlined
def _peak_lanes(best: np.ndarray, at: int, line: int, threshold: float) -> int:
    """A bit for each peak in a vector of cells. Of equal neighbours, the first in reading order wins."""
    earlier, later = maximum(load(best, at - 1, LANES), threshold), load(best, at + 1, LANES)
    for shift in range(-1, 2):
        earlier = maximum(earlier, load(best, at - line + shift, LANES))
        later = maximum(later, load(best, at + line + shift, LANES))
    here = load(best, at, LANES)
    return lanes_above(here, earlier) & ~lanes_above(later, here)
