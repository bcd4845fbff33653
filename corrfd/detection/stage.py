"""One stage of the verifier: a net that scores peaks, and corrects the faces that they stand for."""

import math
from dataclasses import dataclass

import numpy as np

from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import ROLL, SHAPE, SIZE, X, Y
from corrfd.detection.peaks import COLUMN, ROW
from corrfd.features.patches import octave_for, resample, sample, standardise
from corrfd.kernels.jit import inlined, kernel, short_kernel
from corrfd.kernels.network import Network
from corrfd.kernels.simd import LANES, load_between, store, zeros

# These are the columns of a net's outputs. Positions are in face sizes from the centre of the patch, along
# the patch's axes. The size is a logarithm and, like the roll, relative to the patch.
LOGIT, SHIFT_X, SHIFT_Y, LOG_SIZE, NEW_SHAPE = range(5)
EYES, TURN = slice(5, 9), 9
_UPRIGHT = 0.02  # A patch that is rolled by fewer radians than this is cut upright, which is much quicker.
_CHUNK = 512  # The inputs of this many peaks are held in memory at once.


@dataclass(frozen=True)
class Stage:
    """A net, what it is shown, and what is done with its outputs."""

    name: str
    network: Network
    span: float | None
    """The width of the net's patch, in face sizes. With None, the net sees the channels under the filter."""
    mirrored: bool = False
    """True if the net sees the mirror image of the patch."""
    threshold: float = -30.0
    """The logit that a peak needs in order to go on."""
    overlap: float = 1.0
    """Of peaks whose intersection over union is higher than this, only the best goes on."""
    earlier_weight: float = 0.0
    """The weight of a peak's earlier logit in the average with this net's. With 0, the net's replaces it."""
    correction: float = 1.0
    """The share of the net's correction of the face that is applied."""
    corrects_roll: bool = True
    """False for a net that was not trained to estimate the roll."""

    def run(self, bank: Bank, scan: Scan, peaks: np.ndarray, geometries: np.ndarray) -> np.ndarray:
        """The net's outputs for the peaks with these indices, whose faces are now at `geometries[peaks]`."""
        if len(peaks) > _CHUNK:
            chunks = np.split(peaks, range(_CHUNK, len(peaks), _CHUNK))
            return np.concatenate([self.run(bank, scan, chunk, geometries) for chunk in chunks])
        if self.span is None:
            return self.network(cut_windows(scan.channels, scan.peaks.cells[peaks], *bank.filters.shape[2:]))
        picture = scan.octaves.pixels, scan.octaves.table
        return self.network(
            _cut_patches(*picture, geometries[peaks], self.network.side, self.span, self.mirrored)
        )

    def correct(self, outputs: np.ndarray, peaks: np.ndarray, geometries: np.ndarray) -> None:
        """Move the faces of these peaks, in place, as the net's outputs say."""
        _correct(outputs, peaks, geometries, self.mirrored, self.correction, self.corrects_roll)


@short_kernel
def _correct(
    outputs: np.ndarray, peaks: np.ndarray, geometries: np.ndarray, mirrored: bool, share: float, turns: bool
) -> None:
    sign = -1 if mirrored else 1
    for n in range(len(peaks)):
        face, output = geometries[peaks[n]], outputs[n]
        across, down = sign * _limit(output[SHIFT_X], 0.6), _limit(output[SHIFT_Y], 0.6)
        cos, sin, size = math.cos(face[ROLL]), math.sin(face[ROLL]), face[SIZE] * share
        face[X] += size * (across * cos - down * sin)
        face[Y] += size * (across * sin + down * cos)
        face[SIZE] *= math.exp(share * _limit(output[LOG_SIZE], 0.6))
        face[SHAPE] += share * (_limit(output[NEW_SHAPE], 0.5) - face[SHAPE])
        face[ROLL] += share * turns * sign * _limit(output[TURN], 1.0)


@inlined
def _limit(value: float, largest: float) -> float:
    return min(max(value, -largest), largest)


@kernel
def _cut_patches(
    pixels: np.ndarray, table: np.ndarray, geometries: np.ndarray, side: int, span: float, mirrored: bool
) -> np.ndarray:
    """Standardised (N, side, side) patches in which the faces stand upright, each `span` face sizes wide."""
    patches = np.empty((len(geometries), side, side), np.float32)
    for n, face in enumerate(geometries):
        x, y, step = np.float64(face[X]), np.float64(face[Y]), np.float64(face[SIZE]) * span / side
        across = -step if mirrored else step
        if abs(face[ROLL]) > _UPRIGHT:
            sample(pixels, table, x, y, across, np.float64(face[ROLL]), patches[n])
        else:
            octave = octave_for(step, len(table))
            shrink = 1 / (1 << octave)
            resample(
                pixels, table[octave], x * shrink, y * shrink, across * shrink, step * shrink, patches[n]
            )
        standardise(patches[n])
    return patches


@kernel
def cut_windows(atlas: np.ndarray, cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The channels under a filter of this size at each of `Peaks.cells`, as (N, channels, rows, columns)."""
    depth, height, width = atlas.shape
    size = len(cells) * depth * rows * columns
    windows, to = np.empty(size + LANES, np.float32), 0
    for n in range(len(cells)):
        top, left = cells[n, ROW] - rows // 2, cells[n, COLUMN] - columns // 2
        for channel in range(depth):
            for y in range(top, top + rows):
                at = (channel * height + y) * width + left
                # Each row's vector runs over into the next row, which then overwrites the excess.
                row = load_between(atlas, at, -left, width - left) if 0 <= y < height else zeros(LANES)
                store(windows, to, row)
                to += columns
    return windows[:size].reshape(len(cells), depth, rows, columns)
