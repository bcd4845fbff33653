"""The compiled sliding-window scan, which runs a cascade at every position of a picture.

The picture is cut into bands of rows, and each band into runs of consecutive windows. A run goes through the
stages together, so that its data stays in the cache. Indices are cast to uint64, because an unsigned index
needs no check for a negative value, and such a check would stop a loop from being vectorised.
"""

import numpy as np
from numpy import float32, int32, uint64

from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.simd import LANES, even_lanes, interleave, load, odd_lanes, store, zeros
from corrfd.papers.popovici.window import COLUMNS, NOISE_VARIANCE, PIXELS, ROWS

_BAND_ROWS = 96  # rows of windows that share one pair of integral images
_RUN_LENGTH = 2048  # windows that go through the stages together
_DENSE = 14  # While one window in this many is alive, it is faster to run vector code on all of them.

Index = int | uint64


@kernel
def _integrate(band: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    """Fill the flattened integral images of a band and of its squares, each with a leading row and column.

    Their 32-bit values may overflow, but the differences that make a window's sum are still right.
    """
    stride = uint64(band.shape[1])
    for y in range(band.shape[0]):
        total = total_squares = np.int64(0)
        above = uint64(y) * stride + uint64(1)
        for x in range(stride - uint64(1)):
            value = np.int64(band[y, x])
            total += value
            total_squares += value * value
            sums[above + stride + x] = sums[above + x] + total
            squares[above + stride + x] = squares[above + x] + total_squares


@inlined
def _window_sum(integral: np.ndarray, at: Index, stride: uint64) -> float32:
    """The sum over the window whose corner is at this index of an integral image."""
    right, down = uint64(COLUMNS), uint64(ROWS) * stride
    return float32(
        int32(integral[at] - integral[at + right] - integral[at + down] + integral[at + down + right])
    )


@inlined
def _haar(sums: np.ndarray, at: Index, o: tuple[int, ...], w: tuple[int, ...]) -> float32:
    """A Haar feature's response, from the offsets `o` and the weights `w` of its nine corners."""
    first = w[0] * sums[at + o[0]] + w[1] * sums[at + o[1]] + w[2] * sums[at + o[2]]
    second = w[3] * sums[at + o[3]] + w[4] * sums[at + o[4]] + w[5] * sums[at + o[5]]
    third = w[6] * sums[at + o[6]] + w[7] * sums[at + o[7]] + w[8] * sums[at + o[8]]
    return float32(int32(first + second + third))


@inlined
def _row_as_tuple(table: np.ndarray, k: int) -> tuple[int, ...]:
    """A row of nine values as a tuple, which the compiler can keep in registers."""
    t = table[k]
    return t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8]


@inlined
def _add_pairs(vector: np.ndarray) -> np.ndarray:
    return even_lanes(vector) + odd_lanes(vector)


@inlined
def _sum_lanes(vector: np.ndarray) -> np.ndarray:
    """The sum of 16 lanes, as a vector of one."""
    return _add_pairs(_add_pairs(_add_pairs(_add_pairs(vector))))


@inlined
def _apply_filters(
    window: np.ndarray, filters: np.ndarray, first: int, last: int, responses: np.ndarray
) -> None:
    """Store the responses of the filters from `first` up to `last` to one window (Popovici, equation 7).

    They are computed four at a time, so up to three further responses are stored as well.
    """
    size = ROWS * LANES
    for k in range(first, last, 4):
        a = b = c = d = zeros(LANES)
        for at in range(0, size, LANES):
            pixels = load(window, at, LANES)
            a += pixels * load(filters, k * size + at, LANES)
            b += pixels * load(filters, (k + 1) * size + at, LANES)
            c += pixels * load(filters, (k + 2) * size + at, LANES)
            d += pixels * load(filters, (k + 3) * size + at, LANES)
        even, odd = interleave(_sum_lanes(a), _sum_lanes(c)), interleave(_sum_lanes(b), _sum_lanes(d))
        store(responses, k, interleave(even, odd))


@kernel
def scan(
    level: np.ndarray,
    corner_rows: np.ndarray,
    corner_columns: np.ndarray,
    corner_weights: np.ndarray,
    filters: np.ndarray,
    stumps: np.ndarray,
    ends: np.ndarray,
    thresholds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's count of passed stages and its last score, indexed by its top left corner.

    `level` and each of `filters` have a spare column on the right, so that a window's row fills one vector.
    `filters` ends in three spare filters. Windows are not normalised: each stump's threshold is multiplied by
    the window's standard deviation instead.
    """
    height, stride = level.shape
    rows, columns = height - ROWS + 1, stride - COLUMNS
    offsets = (corner_rows * stride + corner_columns).astype(np.uint64)
    passed, scores = np.zeros((rows, stride), np.uint8), np.zeros((rows, stride), np.float32)
    # The windows of a band are numbered along its rows, including those that hang over the right edge.
    size = (min(rows, _BAND_ROWS) + ROWS + 1) * stride
    sums, squares = np.zeros(size, np.int32), np.zeros(size, np.int32)
    sigma, alive = np.empty(_RUN_LENGTH, np.float32), np.empty(_RUN_LENGTH, np.uint32)
    running, window = np.empty(_RUN_LENGTH, np.float32), np.empty((ROWS + 1) * LANES, np.float32)
    to_cache_line = -np.int64(window.ctypes.data // uint64(4)) % LANES
    window = window[to_cache_line:]  # Vectors load faster if they do not straddle cache lines.
    responses = np.empty(len(filters), np.float32)
    i: Index  # a window's number within its run

    for top in range(0, rows, _BAND_ROWS):
        band_rows = min(_BAND_ROWS, rows - top)
        _integrate(level[top : top + band_rows + ROWS - 1], sums, squares)
        for start in range(0, band_rows * stride, _RUN_LENGTH):
            first, length = top * stride + start, min(_RUN_LENGTH, band_rows * stride - start)
            run_passed, run_scores = passed.ravel()[first:], scores.ravel()[first:]
            run_sums, run_squares = sums[start:], squares[start:]
            for i in range(uint64(length)):
                mean = _window_sum(run_sums, i, uint64(stride)) * float32(1 / PIXELS)
                variance = _window_sum(run_squares, i, uint64(stride)) * float32(1 / PIXELS) - mean * mean
                sigma[i] = np.sqrt(variance + float32(NOISE_VARIANCE))
                running[i] = 0
            # The first `count` entries of `alive` are the windows that have passed every stage so far.
            count, column = 0, start % stride
            for j in range(length):
                alive[count] = j
                count += column < columns
                column = column + 1 if column + 1 < stride else 0

            for stage in range(len(ends)):
                begin, end = ends[stage - 1] if stage else 0, ends[stage]
                if end <= len(offsets):  # a stage of Haar features
                    for k in range(begin, end):
                        o, w = _row_as_tuple(offsets, k), _row_as_tuple(corner_weights, k)
                        limit, below, above = stumps[k, 0], stumps[k, 1], stumps[k, 2]
                        if count * _DENSE > length:
                            for i in range(uint64(length)):
                                running[i] += below if _haar(run_sums, i, o, w) < limit * sigma[i] else above
                        else:
                            for j in range(count):
                                i = uint64(alive[j])
                                running[i] += below if _haar(run_sums, i, o, w) < limit * sigma[i] else above
                else:  # a stage of Gaussian filters
                    for j in range(count):
                        i = uint64(alive[j])
                        for row in range(ROWS):
                            pixels = load(level, first + alive[j] + row * stride, LANES)
                            store(window, row * LANES, pixels)
                        _apply_filters(window, filters, begin - len(offsets), end - len(offsets), responses)
                        total = float32(0)
                        for m in range(uint64(begin), uint64(end)):
                            is_below = responses[m - uint64(len(offsets))] < stumps[m, 0] * sigma[i]
                            total += stumps[m, uint64(2 - is_below)]
                        running[i] += total
                kept = 0
                for j in range(count):
                    i = uint64(alive[j])
                    passes = running[i] >= thresholds[stage]
                    run_scores[i], run_passed[i] = running[i], stage + passes
                    alive[uint64(kept)] = i
                    kept += passes
                count = kept
                if count == 0:
                    break
    return passed[:, :columns], scores[:, :columns]
