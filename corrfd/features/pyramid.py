"""A picture at every scale, as channels packed into one atlas so that they are correlated together."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from corrfd.boxes import Box
from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.features.patches import Octaves, octave_for, resample
from corrfd.images import check_size
from corrfd.jit import kernel
from corrfd.simd import LANES, load, store

LEVELS_PER_OCTAVE = 3
_LARGEST_FACE = 1.3  # times the frame's shorter side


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
        rows, columns = (max(round(length / step / CELL), 1) for length in covered)
        check_size(columns * CELL, rows * CELL, f"enlarged for min_face={min_face:g}, the image")
        sizes.append((rows, columns))
        scales.append((covered[1] / columns, covered[0] / rows, face_height))
        octaves.append(octave)
        face_height *= 2 ** (1 / per_octave)

    narrowest = math.ceil(sizes[0][1] / tile[1])
    widths = {narrowest, narrowest + 1, round(narrowest * 1.7), round(narrowest * 2), round(narrowest * 2.5)}
    packings = (_pack(sizes, count * tile[1], gap) for count in sorted(widths))
    places, tiles = min(
        ((places, _tiles(places, tile)) for places in packings), key=lambda pair: len(pair[1])
    )
    atlas = (
        max(top + rows for top, _, rows, _ in places),
        max(left + columns for _, left, _, columns in places),
    )
    return Layout(atlas, np.array(places), np.array(scales), np.array(octaves), np.array(sorted(tiles)))


def _pack(sizes: list[tuple[int, int]], width: int, gap: tuple[int, int]) -> list[tuple[int, int, int, int]]:
    """Put each rectangle at the highest free corner of a strip of this width."""
    places: list[tuple[int, int, int, int]] = []
    corners = [(0, 0)]
    for rows, columns in sizes:
        top, left = next(
            (top, left)
            for top, left in sorted(corners)
            if left + columns <= width
            and all(
                top >= y + h + gap[0]
                or y >= top + rows + gap[0]
                or left >= x + w + gap[1]
                or x >= left + columns + gap[1]
                for y, x, h, w in places
            )
        )
        places.append((top, left, rows, columns))
        corners.remove((top, left))
        corners += [(top, left + columns + gap[1]), (top + rows + gap[0], left), (top + rows + gap[0], 0)]
    return places


def _tiles(places: list[tuple[int, int, int, int]], tile: tuple[int, int]) -> set[tuple[int, int]]:
    return {
        (y, x)
        for top, left, rows, columns in places
        for y in range(top - top % tile[0], top + rows, tile[0])
        for x in range(left - left % tile[1], left + columns, tile[1])
    }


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
        resized, grey = np.empty((height, width), np.float32), np.empty((height, width), np.uint8)
        resample(pixels, octave, octave[2] / 2, octave[1] / 2, octave[2] / width, octave[1] / height, resized)
        for at in range(0, grey.size, LANES):  # a cell has as many pixels as a vector has lanes
            store(grey, at, load(resized, at, LANES) + 0.5)
        write_channels(grey, atlas, places[level, 0], places[level, 1])
