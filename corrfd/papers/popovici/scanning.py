"""The sliding window: a cascade on every position of a picture."""

import numpy as np
from numba import float32, int32, uint64

from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.simd import LANES, even_lanes, interleave, load, odd_lanes, store, zeros
from corrfd.papers.popovici.window import COLUMNS, NOISE_VARIANCE, PIXELS, ROWS

_BAND = 96  # rows of windows that share one pair of integral images
_RUN = 2048  # windows that go through the stages together
_DENSE = 14  # while one window in this many is alive, vector code on all of them is the faster


@kernel
def _integrate(band: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    """Flat integral images with a leading row and column. They may wrap: a window's differences do not."""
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
def _window_sum(integral: np.ndarray, at: int, stride: int) -> float:
    right, down = uint64(COLUMNS), uint64(ROWS) * stride
    return float32(
        int32(integral[at] - integral[at + right] - integral[at + down] + integral[at + down + right])
    )


@inlined
def _haar(sums: np.ndarray, at: int, o: tuple[int, ...], w: tuple[int, ...]) -> float:
    first = w[0] * sums[at + o[0]] + w[1] * sums[at + o[1]] + w[2] * sums[at + o[2]]
    second = w[3] * sums[at + o[3]] + w[4] * sums[at + o[4]] + w[5] * sums[at + o[5]]
    third = w[6] * sums[at + o[6]] + w[7] * sums[at + o[7]] + w[8] * sums[at + o[8]]
    return float32(int32(first + second + third))


@inlined
def _nine(table: np.ndarray, k: int) -> tuple[int, ...]:
    t = table[k]
    return t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8]


@inlined
def _fold(vector: np.ndarray) -> np.ndarray:
    return even_lanes(vector) + odd_lanes(vector)


@inlined
def _sum(vector: np.ndarray) -> np.ndarray:
    """The sum of 16 lanes, as a vector of one."""
    return _fold(_fold(_fold(_fold(vector))))


@inlined
def _respond(window: np.ndarray, filters: np.ndarray, first: int, last: int, responses: np.ndarray) -> None:
    """The responses of some filters to one window, four at a time, and so of up to three more."""
    size = ROWS * LANES
    for k in range(first, last, 4):
        a = b = c = d = zeros(LANES)
        for at in range(0, size, LANES):
            pixels = load(window, at, LANES)
            a += pixels * load(filters, k * size + at, LANES)
            b += pixels * load(filters, (k + 1) * size + at, LANES)
            c += pixels * load(filters, (k + 2) * size + at, LANES)
            d += pixels * load(filters, (k + 3) * size + at, LANES)
        store(responses, k, interleave(interleave(_sum(a), _sum(c)), interleave(_sum(b), _sum(d))))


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
    """Each window's count of passed stages and last score, by its corner.

    `level` has a spare column on the right, and so has each of `filters`, which end in three spare ones.
    """
    height, stride = level.shape
    rows, columns = height - ROWS + 1, stride - COLUMNS
    offsets = (corner_rows * stride + corner_columns).astype(np.uint64)
    passed, scores = np.zeros((rows, stride), np.uint8), np.zeros((rows, stride), np.float32)
    # The windows of a band are numbered along its rows, including those that hang over the right edge.
    size = (min(rows, _BAND) + ROWS + 1) * stride
    sums, squares = np.zeros(size, np.int32), np.zeros(size, np.int32)
    spread, alive = np.empty(_RUN, np.float32), np.empty(_RUN, np.uint32)
    running, window = np.empty(_RUN, np.float32), np.empty((ROWS + 1) * LANES, np.float32)
    window = window[
        -np.int64(window.ctypes.data // uint64(4)) % LANES :
    ]  # vectors should not straddle cache lines
    responses = np.empty(len(filters), np.float32)

    for top in range(0, rows, _BAND):
        band_rows = min(_BAND, rows - top)
        _integrate(level[top : top + band_rows + ROWS - 1], sums, squares)
        for start in range(0, band_rows * stride, _RUN):
            first, length = top * stride + start, min(_RUN, band_rows * stride - start)
            run_passed, run_scores = passed.ravel()[first:], scores.ravel()[first:]
            run_sums, run_squares = sums[start:], squares[start:]
            for i in range(uint64(length)):
                mean = _window_sum(run_sums, i, uint64(stride)) * float32(1 / PIXELS)
                variance = _window_sum(run_squares, i, uint64(stride)) * float32(1 / PIXELS) - mean * mean
                spread[i] = np.sqrt(variance + float32(NOISE_VARIANCE))
                running[i] = 0
            count, column = 0, start % stride
            for j in range(length):
                alive[count] = j
                count += column < columns
                column = column + 1 if column + 1 < stride else 0

            for stage in range(len(ends)):
                begin, end = ends[stage - 1] if stage else 0, ends[stage]
                if end <= len(offsets):
                    for k in range(begin, end):
                        o, w = _nine(offsets, k), _nine(corner_weights, k)
                        limit, low, high = stumps[k, 0], stumps[k, 1], stumps[k, 2]
                        if count * _DENSE > length:
                            for i in range(uint64(length)):
                                running[i] += low if _haar(run_sums, i, o, w) < limit * spread[i] else high
                        else:
                            for j in range(count):
                                i = uint64(alive[j])
                                running[i] += low if _haar(run_sums, i, o, w) < limit * spread[i] else high
                else:
                    for j in range(count):
                        i = uint64(alive[j])
                        for row in range(ROWS):
                            pixels = load(level, first + alive[j] + row * stride, LANES)
                            store(window, row * LANES, pixels)
                        _respond(window, filters, begin - len(offsets), end - len(offsets), responses)
                        total = float32(0)
                        for m in range(uint64(begin), uint64(end)):
                            below = responses[m - uint64(len(offsets))] < stumps[m, 0] * spread[i]
                            total += stumps[m, uint64(2 - below)]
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
