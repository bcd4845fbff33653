"""The image pyramid. Its levels become channels, and are packed into one atlas to be correlated together."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from corrfd.boxes import Box
from corrfd.features.atlas import pack_rectangles
from corrfd.features.patches import HEIGHT, WIDTH, Octaves, octave_for, resample
from corrfd.images import check_size
from corrfd.kernels.jit import kernel
from corrfd.kernels.simd import LANES, load, store

_LARGEST_FACE = 1.3  # Faces are sought up to this many times the frame's shorter side.
_BAND = 32  # This many rows are resized at once, so that they stay in the cache.


class ChannelKind(Protocol):
    """A way to turn a grey picture into a grid of cells, each with one value for each channel."""

    cell: int
    """The side of a cell in pixels."""
    names: tuple[str, ...]

    def write(self, grey: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
        """Put a picture's channels into the (channels, rows, columns) array `out`, from cell (top, left)."""


class PyramidSpec(NamedTuple):
    """What a filter bank needs of its pyramid."""

    face: float
    """Each level is scaled so that the faces that it serves are about this many pixels high."""
    per_octave: float
    smallest_scale: float
    """The height of the smallest filter's face, as a share of `face`."""
    margin: float
    """The first level serves faces from `min_face` divided by this."""
    cell: int
    gap: tuple[int, int]
    """The rows and columns of empty cells that keep a filter from seeing two levels at once."""
    tile: tuple[int, int]
    """The rows and columns of cells that are correlated at once. Levels are packed to touch few tiles."""


@dataclass(frozen=True)
class Layout:
    """Where each level lies in the atlas, and what it covers in the frame."""

    shape: tuple[int, int]
    rectangles: np.ndarray
    """(levels, 4) integers: top, left, rows and columns, in cells."""
    cell_sizes: np.ndarray
    """(levels, 2): the width and height of a cell, in the frame's pixels."""
    face_heights: np.ndarray
    """For each level, the height in the frame of a face that is `PyramidSpec.face` pixels high there."""
    octaves: tuple[int, ...]
    """The octave that each level is resized from."""
    tiles: np.ndarray
    """(N, 2): the top left corners of the tiles that hold part of a level."""

    def extent(self, level: int) -> Box:
        """The rectangle of the frame that a level covers."""
        _, _, rows, columns = self.rectangles[level].tolist()
        width, height = self.cell_sizes[level].tolist()
        return Box(0.0, 0.0, columns * width, rows * height)


@lru_cache(maxsize=32)
def lay_out(shape: tuple[int, int], octave_count: int, min_face: float, spec: PyramidSpec) -> Layout:
    """Plan the levels for a frame of this shape, from faces `min_face` pixels high to those that fill it."""
    height, width = shape
    sizes: list[tuple[int, int]] = []
    cell_sizes, face_heights, octaves = [], [], []
    # A level serves faces on both sides of its own size.
    face_height = min_face / spec.margin * 2 ** (0.5 / spec.per_octave)
    while not sizes or face_height * spec.smallest_scale < _LARGEST_FACE * min(shape):
        step = face_height / spec.face
        octave = octave_for(step, octave_count)
        covered = height >> octave << octave, width >> octave << octave  # Halving drops odd rows and columns.
        rows, columns = (max(round(side / step / spec.cell), 1) for side in covered)
        if not sizes:
            check_size(
                columns * spec.cell, rows * spec.cell, f"enlarged for min_face={min_face:g}, the image"
            )
        sizes.append((rows, columns))
        cell_sizes.append((covered[1] / columns, covered[0] / rows))
        face_heights.append(face_height)
        octaves.append(octave)
        face_height *= 2 ** (1 / spec.per_octave)

    atlas, rectangles, tiles = pack_rectangles(np.array(sizes), spec.gap, spec.tile)
    return Layout(atlas, rectangles, np.array(cell_sizes), np.array(face_heights), tuple(octaves), tiles)


def channel_atlas(octaves: Octaves, layout: Layout, kind: ChannelKind) -> np.ndarray:
    """The channels of all levels as one (channels, rows, columns) array, with zeros between the levels."""
    atlas = np.zeros((len(kind.names), *layout.shape), np.float32)
    for octave, (top, left, rows, columns) in zip(layout.octaves, layout.rectangles.tolist(), strict=True):
        level = _resize(octaves.pixels, octaves.table[octave], rows * kind.cell, columns * kind.cell)
        kind.write(level, atlas, top, left)
    return atlas


@kernel
def _resize(pixels: np.ndarray, octave: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize one octave. Both sides must be multiples of 4, so that each band fills whole vectors."""
    grey, band = np.empty((height, width), np.uint8), np.empty((_BAND, width), np.float32)
    across, down = octave[WIDTH] / width, octave[HEIGHT] / height
    for top in range(0, height, _BAND):
        rows = min(_BAND, height - top)
        resample(pixels, octave, octave[WIDTH] / 2, (top + rows / 2) * down, across, down, band[:rows])
        for at in range(0, rows * width, LANES):
            store(grey, top * width + at, load(band, at, LANES) + 0.5)
    return grey
