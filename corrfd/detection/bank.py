"""The filter bank: every filter over every level of the pyramid, and the peaks of the result."""

from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corrfd.correlation.peaks import vertex
from corrfd.correlation.tiled import Correlator
from corrfd.detection.results import Level
from corrfd.detection.stopwatch import Stopwatch
from corrfd.features.channels import CHANNELS
from corrfd.features.patches import Octaves
from corrfd.features.pyramid import LEVELS_PER_OCTAVE, Layout, channel_atlas, lay_out
from corrfd.kernels.jit import inlined, kernel
from corrfd.kernels.simd import LANES, lanes_above, load, load_between, maximum, store, store_first, zeros

MAX_FILTERS, MAX_SIDE = 64, 15


@dataclass(frozen=True)
class Scan:
    """The bank's work on one frame. The last four arrays have a row for each peak."""

    octaves: Octaves
    layout: Layout
    channels: np.ndarray
    surfaces: np.ndarray
    cells: np.ndarray
    """Level, filter, and row and column in the atlas."""
    places: np.ndarray
    """x, y, size and shape (see `corrfd.detection.geometry`), interpolated between cells."""
    centres: np.ndarray
    """x and y of the cell itself."""
    values: np.ndarray


class Bank:
    """(K, 9, rows, columns) filters that answer 1 to a face `face` pixels high, and 0 to the rest."""

    def __init__(
        self,
        names: tuple[str, ...],
        filters: np.ndarray,
        offsets: np.ndarray,
        face: float,
        threshold: float,
        per_octave: float = LEVELS_PER_OCTAVE,
    ) -> None:
        count, depth, rows, columns = filters.shape
        if not (0 < count <= MAX_FILTERS and len(set(names)) == count and offsets.shape == (count,)):
            raise ValueError(f"a bank has 1 to {MAX_FILTERS} filters, each with one name and one offset")
        if depth != CHANNELS or not all(side % 2 and side <= MAX_SIDE for side in (rows, columns)):
            raise ValueError(
                f"filters have {CHANNELS} channels and odd sides up to {MAX_SIDE}, not {filters.shape}"
            )
        if not 8 <= face <= 64:
            raise ValueError(f"a bank's face is 8 to 64 pixels high, not {face}")
        if not 1 <= per_octave <= 8:
            raise ValueError(f"a bank searches 1 to 8 levels an octave, not {per_octave}")
        self.names = names
        self.filters = filters.astype(np.float32)
        self.offsets = offsets.astype(np.float32)
        self.face = face
        self.threshold = threshold
        self.per_octave = per_octave
        self._correlate = Correlator(self.filters)

    def with_threshold(self, threshold: float) -> "Bank":
        return Bank(self.names, self.filters, self.offsets, self.face, threshold, self.per_octave)

    def scan(self, grey: np.ndarray, min_face: float, watch: Stopwatch) -> Scan:
        octaves = Octaves(grey)
        correlate = self._correlate
        layout = lay_out(
            grey.shape,
            len(octaves.table),
            min_face,
            self.face,
            correlate.anchor,
            correlate.step,
            self.per_octave,
        )
        channels = channel_atlas(octaves, layout)
        watch.lap("channels")
        surfaces = correlate(channels, layout.tiles)
        peaks = _find_peaks(surfaces, self.offsets, layout.places, layout.scales, self.threshold)
        watch.lap("bank")
        return Scan(octaves, layout, channels, surfaces, *peaks)

    def windows(self, scan: Scan, peaks: np.ndarray) -> np.ndarray:
        """The channels under the filters at these peaks, as (N, 9, rows, columns)."""
        return _cut_windows(scan.channels, scan.cells[peaks], *self.filters.shape[2:])

    def levels(self, scan: Scan) -> list[Level]:
        return [
            Level(
                float(scan.layout.scales[level, 2]),
                scan.surfaces[:, top : top + rows, left : left + columns] + self.offsets[:, None, None],
                scan.layout.extent(level),
            )
            for level, (top, left, rows, columns) in enumerate(scan.layout.places.tolist())
        ]


@kernel
def _find_peaks(
    surfaces: np.ndarray, offsets: np.ndarray, levels: np.ndarray, scales: np.ndarray, threshold: float
) -> tuple[np.ndarray, ...]:
    """The cells where the best filter passes the threshold and beats that of all eight neighbours."""
    most = 0
    for level in range(len(levels)):
        most += (levels[level, 2] + 1) // 2 * ((levels[level, 3] + 1) // 2)
    cells, places = np.empty((most, 4), np.int64), np.empty((most, 4), np.float32)
    centres, values = np.empty((most, 2), np.float32), np.empty(most, np.float32)
    found = 0
    for level in range(len(levels)):
        top, left, rows, columns = levels[level, 0], levels[level, 1], levels[level, 2], levels[level, 3]
        best, line = _best_filter(surfaces, offsets, top, left, rows, columns), columns + 2
        for first in range(line + 1, (rows + 1) * line, LANES):
            peaks = _peak_lanes(best, first, line, threshold)
            while peaks and found < most:
                at = first + trailing_zeros(peaks)
                peaks &= peaks - 1
                row, column, value = at // line - 1, at % line - 1, best[at]
                winner, y, x = 0, top + row, left + column
                for k in range(1, len(offsets)):
                    winner = k if surfaces[k, y, x] + offsets[k] == value else winner
                dx = vertex(best[at - 1], value, best[at + 1]) if 0 < column < columns - 1 else 0.0
                dy = vertex(best[at - line], value, best[at + line]) if 0 < row < rows - 1 else 0.0
                cells[found, 0], cells[found, 1], cells[found, 2], cells[found, 3] = level, winner, y, x
                centres[found, 0] = (column + 0.5) * scales[level, 0]
                centres[found, 1] = (row + 0.5) * scales[level, 1]
                places[found, 0] = centres[found, 0] + dx * scales[level, 0]
                places[found, 1] = centres[found, 1] + dy * scales[level, 1]
                places[found, 2], places[found, 3], values[found] = scales[level, 2], 0, value
                found += 1
    return cells[:found], places[:found], centres[:found], values[:found]


@inlined
def _best_filter(
    surfaces: np.ndarray, offsets: np.ndarray, top: int, left: int, rows: int, columns: int
) -> np.ndarray:
    """One level's highest answer in each cell, flat, with a rim of one very low cell."""
    count, height, width = surfaces.shape
    line = columns + 2
    best = np.full((rows + 2) * line + LANES + 1, np.float32(-1e9))
    for row in range(rows):
        for column in range(0, columns, LANES):
            at, rest = (top + row) * width + left + column, columns - column
            highest = load_between(surfaces, at, 0, rest) + offsets[0]
            for k in range(1, count):
                answers = load_between(surfaces, k * height * width + at, 0, rest) + offsets[k]
                highest = maximum(highest, answers)
            store_first(best, (row + 1) * line + column + 1, highest, rest)
    return best


@inlined
def _peak_lanes(best: np.ndarray, at: int, line: int, threshold: float) -> int:
    """A bit for each peak in a vector of cells. Of equal neighbours, the first is the peak."""
    earlier, later = maximum(load(best, at - 1, LANES), threshold), load(best, at + 1, LANES)
    for shift in range(-1, 2):
        earlier = maximum(earlier, load(best, at - line + shift, LANES))
        later = maximum(later, load(best, at + line + shift, LANES))
    here = load(best, at, LANES)
    return lanes_above(here, earlier) & ~lanes_above(later, here)


@kernel
def _cut_windows(atlas: np.ndarray, cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    depth, height, width = atlas.shape
    size = len(cells) * depth * rows * columns
    windows, to = np.empty(size + LANES, np.float32), 0
    for n in range(len(cells)):
        top, left = cells[n, 2] - rows // 2, cells[n, 3] - columns // 2
        for channel in range(depth):
            for y in range(top, top + rows):
                at = (channel * height + y) * width + left
                # Each row's vector runs over into the next row's place, and is overwritten there.
                store(
                    windows,
                    to,
                    load_between(atlas, at, -left, width - left) if 0 <= y < height else zeros(LANES),
                )
                to += columns
    return windows[:size].reshape(len(cells), depth, rows, columns)
