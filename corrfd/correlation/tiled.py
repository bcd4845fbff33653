"""Correlation of a multi-channel picture of any size with a bank of filters, by overlap-save.

Every transform has the size of one tile, so one plan serves all pictures and the cost grows with their area.
Two tiles travel together as the real and the imaginary part of one complex transform: the filters are real,
so the two never mix, and FFTW's complex transform takes about as long as one real one.
"""

import numpy as np
import pyfftw

from corrfd.correlation.fftw import complex_transform
from corrfd.kernels.jit import inlined, short_kernel
from corrfd.kernels.simd import (
    LANES,
    even_lanes,
    interleave,
    load,
    load_between,
    odd_lanes,
    store,
    store_first,
    swap_pairs,
    zeros,
)

_PAIRS = 2 * LANES  # This many floats hold a vector of complex numbers.


class Correlator:
    """Correlates pictures with (K, C, h, w) filters, on square tiles whose side is a multiple of 16."""

    def __init__(self, filters: np.ndarray, tile: int = 64) -> None:
        count, depth, height, width = filters.shape
        if max(height, width) > tile:
            raise ValueError(f"a {width}×{height} filter does not fit a tile of {tile}")
        self.tile = tile
        self.anchor = height // 2, width // 2
        """The row and column of a filter's centre."""
        self.step = tile - height + 1, tile - width + 1
        """How many rows and columns of surface one tile yields."""
        transform = complex_transform((depth, tile, tile))
        spectra = np.empty((count, depth, tile, tile), np.complex64)
        for spectrum, taps in zip(spectra, filters, strict=True):
            transform.data.fill(0)
            transform.data[:, :height, :width] = taps / tile**2
            transform.forward()
            spectrum[:] = transform.data
        # `_multiply` reads the spectra in this order: vector of frequencies, filter, channel.
        by_vector = spectra.view(np.float32).reshape(count, depth, -1, LANES).transpose(2, 0, 1, 3)
        self._spectra = pyfftw.byte_align(np.ascontiguousarray(by_vector), n=64)

    def __call__(self, picture: np.ndarray, corners: np.ndarray | None = None) -> np.ndarray:
        """The (K, H, W) surfaces of a (C, H, W) float32 picture, which is taken as zero outside.

        `surfaces[k, y, x]` has sample (h // 2, w // 2) of filter k over pixel (y, x). `corners` lists the
        (row, column) of the tiles to compute, as multiples of `step`; the rest is then left unset.
        """
        _, count, depth, _ = self._spectra.shape
        if picture.ndim != 3 or len(picture) != depth:
            raise ValueError(f"picture must have shape ({depth}, H, W), not {picture.shape}")
        picture = np.ascontiguousarray(picture, np.float32)
        if corners is None:
            rows, columns = picture.shape[1:]
            corners = np.mgrid[0 : rows : self.step[0], 0 : columns : self.step[1]].reshape(2, -1).T.copy()
        surfaces = np.empty((count, *picture.shape[1:]), np.float32)
        inputs = complex_transform((depth, self.tile, self.tile))
        outputs = complex_transform((count, self.tile, self.tile), "surfaces")
        for first in range(0, len(corners), 2):
            pair = corners[first : first + 2]
            _cut(picture, pair, *self.anchor, inputs.parts)
            inputs.forward()
            _multiply(inputs.parts, self._spectra, outputs.parts)
            outputs.inverse()
            _paste(outputs.parts, pair, *self.step, surfaces)
        return surfaces


@short_kernel
def _cut(picture: np.ndarray, pair: np.ndarray, up: int, left: int, tiles: np.ndarray) -> None:
    """Copy a pair of tiles from the picture, as the real and the imaginary parts of `tiles`."""
    depth, side, _ = tiles.shape
    for channel in range(depth):
        for row in range(side):
            for column in range(0, side, LANES):
                real = _read(picture, channel, pair[0, 0] - up + row, pair[0, 1] - left + column)
                imaginary = _read(picture, channel, pair[-1, 0] - up + row, pair[-1, 1] - left + column)
                store(tiles, 2 * ((channel * side + row) * side + column), interleave(real, imaginary))


@inlined
def _read(picture: np.ndarray, channel: int, y: int, x: int) -> np.ndarray:
    """A vector from a row of the picture, with zeros where it lies outside."""
    _, height, width = picture.shape
    return load_between(picture, (channel * height + y) * width + x, -x, (width - x) * (0 <= y < height))


@short_kernel
def _multiply(tiles: np.ndarray, spectra: np.ndarray, out: np.ndarray) -> None:
    """Correlate each filter by its spectrum: G = Σ F ⊙ H* over the channels (Bolme et al., 2010)."""
    vectors, count, depth, _ = spectra.shape
    plane = vectors * LANES
    for vector in range(vectors):
        at = vector * LANES
        for k in range(count):
            taps = (vector * count + k) * depth * LANES
            straight = crossed = zeros(LANES)
            for channel in range(depth):
                z, f = load(tiles, channel * plane + at, LANES), load(spectra, taps + channel * LANES, LANES)
                straight += z * f
                crossed += swap_pairs(z) * f
            real = even_lanes(straight) + odd_lanes(straight)
            imaginary = even_lanes(crossed) - odd_lanes(crossed)
            store(out, k * plane + at, interleave(real, imaginary))


@short_kernel
def _paste(tiles: np.ndarray, pair: np.ndarray, rows: int, columns: int, surfaces: np.ndarray) -> None:
    """Copy the part of a pair of tiles that the circular correlation has not spoilt into the surfaces."""
    count, height, width = surfaces.shape
    side = tiles.shape[1]
    for part in range(len(pair)):
        y, x = pair[part, 0], pair[part, 1]
        used = min(columns, width - x)
        for k in range(count):
            for row in range(min(rows, height - y)):
                at, to = (k * side + row) * 2 * side, (k * height + y + row) * width + x
                for column in range(0, used, LANES):
                    both = load(tiles, at + 2 * column, _PAIRS)
                    values = odd_lanes(both) if part else even_lanes(both)
                    store_first(surfaces, to + column, values, used - column)
