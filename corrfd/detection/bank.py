"""The filter bank, which correlates every filter with the channels of every level of the pyramid."""

import math
from dataclasses import dataclass

import numpy as np

from corrfd.correlation.tiled import Correlator
from corrfd.detection.peaks import Peaks, find_peaks
from corrfd.detection.results import Level
from corrfd.detection.stopwatch import Stopwatch
from corrfd.features.channels import GradientChannels
from corrfd.features.patches import Octaves
from corrfd.features.pyramid import ChannelKind, Layout, PyramidSpec, channel_atlas, lay_out

MAX_FILTERS, MAX_SIDE = 64, 15


@dataclass(frozen=True)
class Scan:
    """The bank's work on one frame."""

    octaves: Octaves
    layout: Layout
    channels: np.ndarray
    """(channels, rows, columns): the atlas of all levels."""
    surfaces: np.ndarray
    """(filters, rows, columns): the atlas correlated with each filter, before the offsets are added."""
    peaks: Peaks


@dataclass(eq=False)
class Bank:
    """Linear correlation filters, each of which responds to faces of one size and pose.

    To change a bank, make another with `dataclasses.replace`.
    """

    names: tuple[str, ...]
    channels: ChannelKind
    filters: np.ndarray
    """(filters, channels, rows, columns)."""
    offsets: np.ndarray
    """The constant that is added to each filter's surface."""
    poses: np.ndarray
    """(filters, 2): the logarithm of each filter's face height over `face`, and its roll in radians."""
    face: float
    """Each level is scaled so that the faces that it serves are about this many pixels high."""
    per_octave: float
    """How many levels the pyramid has for each doubling of size."""
    threshold: float
    """The response that a peak needs."""
    margin: float = 1.0
    """The search begins at `min_face` divided by this, so that the smallest faces wanted get more pixels."""
    mean_faces: np.ndarray | None = None
    """(filters, height, width), from 0 to 1: the mean of the faces that excite each filter most."""

    def __post_init__(self) -> None:
        count, depth, rows, columns = self.filters.shape
        fits = len(set(self.names)) == count and (self.offsets.shape, self.poses.shape) == (
            (count,),
            (count, 2),
        )
        if not (0 < count <= MAX_FILTERS and fits and abs(self.poses).max() <= math.pi):
            raise ValueError(f"a bank has 1 to {MAX_FILTERS} filters, each with a name, an offset and a pose")
        if depth != len(self.channels.names) or not all(s % 2 and s <= MAX_SIDE for s in (rows, columns)):
            raise ValueError(f"filters of shape {self.filters.shape} do not fit the channels")
        if not 8 <= self.face <= 64:
            raise ValueError(f"a bank's face is 8 to 64 pixels high, not {self.face}")
        if not 1 <= self.per_octave <= 8:
            raise ValueError(f"a bank searches 1 to 8 levels an octave, not {self.per_octave}")
        if not 1 <= self.margin <= 2:
            raise ValueError(f"a bank's margin is from 1 to 2, not {self.margin}")
        pixels = count, rows * self.channels.cell, columns * self.channels.cell
        if self.mean_faces is not None and self.mean_faces.shape != pixels:
            raise ValueError("a bank has one mean face for each filter, as large as that filter")
        self.filters, self.offsets, self.poses = (
            np.ascontiguousarray(array, np.float32) for array in (self.filters, self.offsets, self.poses)
        )
        cell = self.channels.cell
        self._correlate = correlate = Correlator(self.filters, tile=64 if cell == 4 else 48)
        smallest = math.exp(self.poses[:, 0].min())
        self._spec = PyramidSpec(
            self.face, self.per_octave, smallest, self.margin, cell, correlate.anchor, correlate.step
        )

    @property
    def gives_log_odds(self) -> bool:
        """True if a response is the log odds of a face. On gradient channels a face gives about 1."""
        return not isinstance(self.channels, GradientChannels)

    @property
    def covers_half_turn(self) -> bool:
        """True if the bank has filters for rolled faces, with which it finds faces up to 90° either way."""
        return bool(self.poses[:, 1].min() < -math.pi / 3 and self.poses[:, 1].max() > math.pi / 3)

    def scan(self, grey: np.ndarray, min_face: float, watch: Stopwatch | None = None) -> Scan:
        """Correlate a uint8 picture with the filters, and find the peaks of faces from `min_face` high."""
        watch = watch or Stopwatch()
        octaves = Octaves(grey)
        layout = lay_out(grey.shape, len(octaves.table), min_face, self._spec)
        channels = channel_atlas(octaves, layout, self.channels)
        watch.lap("channels")
        surfaces = self._correlate(channels, layout.tiles)
        levels = layout.rectangles, layout.cell_sizes, layout.face_heights
        peaks = Peaks(*find_peaks(surfaces, self.offsets, self.poses, *levels, float(self.threshold)))
        watch.lap("bank")
        return Scan(octaves, layout, channels, surfaces, peaks)

    def levels(self, scan: Scan) -> list[Level]:
        """Cut a scan's surfaces apart, into one `Level` for each level of the pyramid."""
        return [
            Level(
                float(scan.layout.face_heights[level]),
                scan.surfaces[:, top : top + rows, left : left + columns] + self.offsets[:, None, None],
                scan.layout.extent(level),
            )
            for level, (top, left, rows, columns) in enumerate(scan.layout.rectangles.tolist())
        ]
