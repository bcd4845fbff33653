"""The filter bank: every filter over every level of the pyramid, and the peaks of the result."""

from dataclasses import dataclass

import numpy as np

from corrfd.correlation.peaks import vertex
from corrfd.correlation.tiled import Correlator
from corrfd.detection.results import Level
from corrfd.detection.stopwatch import Stopwatch
from corrfd.features.channels import CHANNELS
from corrfd.features.patches import Octaves
from corrfd.features.pyramid import LEVELS_PER_OCTAVE, Layout, channel_atlas, lay_out
from corrfd.jit import kernel
from corrfd.simd import LANES, element, load_between, maximum, store_first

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
    """x, y, size and shape (see `corrfd.detection.places`), with the position interpolated between cells."""
    centres: np.ndarray
    """x and y of the cell itself."""
    values: np.ndarray


class Bank:
    """(K, 9, rows, columns) filters for a face `face` pixels high; they answer 1 to a face and 0 to the rest."""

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
    """The cells where the best filter passes the threshold and beats the best filter of all eight neighbours."""
    count, height, width = surfaces.shape
    most = 0
    for level in range(len(levels)):
        most += (levels[level, 2] + 1) // 2 * ((levels[level, 3] + 1) // 2)
    cells, places = np.empty((most, 4), np.int64), np.empty((most, 4), np.float32)
    centres, values = np.empty((most, 2), np.float32), np.empty(most, np.float32)
    found = 0
    for level in range(len(levels)):
        top, left, rows, columns = levels[level, 0], levels[level, 1], levels[level, 2], levels[level, 3]
        line = columns + 2
        best = np.full((rows + 2) * line, np.float32(-1e9))
        for row in range(rows):
            for column in range(0, columns, LANES):
                at, rest = (top + row) * width + left + column, columns - column
                highest = load_between(surfaces, at, 0, rest) + offsets[0]
                for k in range(1, count):
                    highest = maximum(
                        highest, load_between(surfaces, k * height * width + at, 0, rest) + offsets[k]
                    )
                store_first(best, (row + 1) * line + column + 1, highest, rest)
        for at in range(line, (rows + 1) * line):
            value = element(best, at)
            if not value > max(threshold, -1e8):
                continue
            west, east = element(best, at - 1), element(best, at + 1)
            north, south = element(best, at - line), element(best, at + line)
            earlier = max(max(west, north), max(element(best, at - line - 1), element(best, at - line + 1)))
            later = max(max(east, south), max(element(best, at + line - 1), element(best, at + line + 1)))
            if not (value > earlier and value >= later) or found == most:
                continue
            row, column = at // line - 1, at % line - 1
            winner = 0
            for k in range(1, count):
                answer = surfaces[k, top + row, left + column] + offsets[k]
                if answer > surfaces[winner, top + row, left + column] + offsets[winner]:
                    winner = k
            dx = vertex(west, value, east) if 0 < column < columns - 1 else 0.0
            dy = vertex(north, value, south) if 0 < row < rows - 1 else 0.0
            cells[found, 0], cells[found, 1], cells[found, 2], cells[found, 3] = (
                level,
                winner,
                top + row,
                left + column,
            )
            centres[found, 0] = (column + 0.5) * scales[level, 0]
            centres[found, 1] = (row + 0.5) * scales[level, 1]
            places[found, 0] = centres[found, 0] + dx * scales[level, 0]
            places[found, 1] = centres[found, 1] + dy * scales[level, 1]
            places[found, 2], places[found, 3], values[found] = scales[level, 2], 0, value
            found += 1
    return cells[:found], places[:found], centres[:found], values[:found]


@kernel
def _cut_windows(atlas: np.ndarray, cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    depth, height, width = atlas.shape
    windows = np.empty((len(cells), depth, rows, columns), np.float32)
    to = 0
    for n in range(len(cells)):
        top, left = cells[n, 2] - rows // 2, cells[n, 3] - columns // 2
        for channel in range(depth):
            for y in range(top, top + rows):
                last = (width - left) * (0 <= y < height)
                store_first(
                    windows,
                    to,
                    load_between(atlas, (channel * height + y) * width + left, -left, last),
                    columns,
                )
                to += columns
    return windows
