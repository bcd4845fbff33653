"""A picture at every scale, as channels packed into one atlas so that they are correlated together."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from corrfd.boxes import Box
from corrfd.features.atlas import pack_rectangles
from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.features.patches import Octaves, octave_for, resample
from corrfd.images import check_size
from corrfd.kernels.jit import kernel
from corrfd.kernels.simd import LANES, load, store

LEVELS_PER_OCTAVE = 3
_LARGEST_FACE = 1.3  # times the frame's shorter side
_BAND = 32  # rows that are resized at once, so that they stay in the cache


@dataclass(frozen=True)
class Layout:
    """Where each level lies in the atlas, and what it covers in the frame."""

    shape: tuple[int, int]
    places: np.ndarray
    """(levels, 4) integers: top, left, rows and columns, in cells."""
    scales: np.ndarray
    """(levels, 3): a cell's width, a cell's height and the face's height, in the frame's pixels."""
    octaves: np.ndarray
    """The octave that each level is resized from."""
    tiles: np.ndarray
    """(N, 2) corners of the tiles that hold part of a level."""

    def extent(self, level: int) -> Box:
        _, _, rows, columns = self.places[level].tolist()
        width, height, _ = self.scales[level].tolist()
        return Box(0.0, 0.0, columns * width, rows * height)


@lru_cache(maxsize=32)
def lay_out(
    shape: tuple[int, int],
    octave_count: int,
    min_face: float,
    face: float,
    gap: tuple[int, int],
    tile: tuple[int, int],
    per_octave: float = LEVELS_PER_OCTAVE,
) -> Layout:
    """Plan the levels that bring faces from `min_face` up to `face` pixels high.

    Levels lie `gap` cells apart, and are packed to touch few tiles of `tile` cells.
    """
    height, width = shape
    sizes: list[tuple[int, int]] = []
    scales, octaves = [], []
    face_height = min_face * 2 ** (0.5 / per_octave)  # a level serves the faces around its own size
    while not sizes or face_height < _LARGEST_FACE * min(shape):
        step = face_height / face
        octave = octave_for(step, octave_count)
        covered = height >> octave << octave, width >> octave << octave
        rows, columns = max(round(covered[0] / step / CELL), 1), max(round(covered[1] / step / CELL), 1)
        if not sizes:
            check_size(columns * CELL, rows * CELL, f"enlarged for min_face={min_face:g}, the image")
        sizes.append((rows, columns))
        scales.append((covered[1] / columns, covered[0] / rows, face_height))
        octaves.append(octave)
        face_height *= 2 ** (1 / per_octave)

    atlas, places, tiles = pack_rectangles(np.array(sizes), gap, tile)
    return Layout(atlas, places, np.array(scales), np.array(octaves), tiles)


def channel_atlas(octaves: Octaves, layout: Layout) -> np.ndarray:
    """The (9, rows, columns) channels of all levels, with zeros between them."""
    atlas = np.zeros((CHANNELS, *layout.shape), np.float32)
    _fill(atlas, octaves.pixels, octaves.table, layout.places, layout.octaves)
    return atlas


@kernel
def _fill(
    atlas: np.ndarray, pixels: np.ndarray, table: np.ndarray, places: np.ndarray, octaves: np.ndarray
) -> None:
    for level in range(len(places)):
        octave, height, width = table[octaves[level]], places[level, 2] * CELL, places[level, 3] * CELL
        grey, band = np.empty((height, width), np.uint8), np.empty((_BAND, width), np.float32)
        across, down = octave[2] / width, octave[1] / height
        for top in range(0, height, _BAND):
            rows = min(_BAND, height - top)
            resample(pixels, octave, octave[2] / 2, (top + rows / 2) * down, across, down, band[:rows])
            for at in range(0, rows * width, LANES):  # a cell has as many pixels as a vector has lanes
                store(grey, top * width + at, load(band, at, LANES) + 0.5)
        write_channels(grey, atlas, places[level, 0], places[level, 1])
