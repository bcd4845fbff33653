"""Correlating a picture with a whole bank, which shares one forward transform (Teli, section 5.5)."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.fftw import transform
from corrfd.papers.designs import to_spectrum
from corrfd.papers.teli.bank import GreyFilter

_TRANSFORM_SIDES = (128, 256, 384, 512, 768, 1024, 1536)  # Few, as each needs its own plans and spectra.
_MIN_BLOCK = 4  # A block is at least this many times as large as its filters.
_RINGING = 4  # The surface of an enlarged filter depends on this many samples beyond its taps.

Blocks = tuple[int, list[tuple[int, int, int]]]
"""How one axis of a picture is split: the transform's length, and a triple for each block.

The triple is where the block starts, and then the start and end of the span whose output it supplies.
"""


@lru_cache(maxsize=4)
def _filter_spectra(filters: tuple[GreyFilter, ...], part: Box, shape: tuple[int, int]) -> list[np.ndarray]:
    """The conjugate spectrum of a part of each filter, for a transform of this shape."""
    spectra = []
    for member in filters:
        taps, (up, _, left, _) = member.resampled(part), member.margins(part)
        wrapped = np.zeros((shape[0] // member.stride, shape[1] // member.stride), np.float32)
        rows, columns = np.ogrid[-up : len(taps) - up, -left : taps.shape[1] - left]
        np.add.at(wrapped, (rows % wrapped.shape[0], columns % wrapped.shape[1]), taps)
        # This factor cancels FFTW's gain, and gives the filter unit norm at the picture's resolution.
        spectra.append(to_spectrum(wrapped).conj() * np.float32(member.stride / math.prod(shape)))
    return spectra


def _blocks(length: int, before: int, after: int) -> Blocks:
    """Split an axis into blocks that overlap by a filter's margins before and after its peak."""
    margins = before + after
    side = next(
        (side for side in _TRANSFORM_SIDES if side >= min(length, _MIN_BLOCK * margins)), _TRANSFORM_SIDES[-1]
    )
    step = side - margins if side < length else length
    return side, [(max(at - before, 0), at, min(at + step, length)) for at in range(0, length, step)]


def correlate_bank(picture: np.ndarray, filters: Sequence[GreyFilter], part: Box) -> list[np.ndarray]:
    """Correlate a float32 picture with a part of each filter. Returns one surface for each.

    Sample (row, column) has the filter's peak on pixel (row, column) × its stride. A picture too large for
    one transform is split into overlapping blocks. Small filters get small blocks, which fit the cache.
    """
    if max(picture.shape) <= _TRANSFORM_SIDES[-1]:
        whole = (_blocks(length, length, length) for length in picture.shape)
        return _correlate_blocks(picture, filters, part, *whole)
    surfaces = []
    for stride, (*group,) in itertools.groupby(filters, lambda member: member.stride):
        margins = np.max([member.margins(part) for member in group], axis=0) + _RINGING * (stride > 1)
        up, down, left, right = (margins * stride).tolist()
        rows, columns = _blocks(len(picture), up, down), _blocks(picture.shape[1], left, right)
        surfaces += _correlate_blocks(picture, group, part, rows, columns)
    return surfaces


def _correlate_blocks(
    picture: np.ndarray, filters: Sequence[GreyFilter], part: Box, rows: Blocks, columns: Blocks
) -> list[np.ndarray]:
    """Correlate block by block (overlap-save), and join the results."""
    (height, down), (width, across) = rows, columns
    spectra = _filter_spectra(tuple(filters), part, (height, width))
    surfaces = [np.empty(picture[:: f.stride, :: f.stride].shape, np.float32) for f in filters]
    for (y, top, bottom), (x, left, right) in itertools.product(down, across):
        block = picture[y : y + height, x : x + width]
        whole = to_spectrum(np.pad(block, ((0, height - block.shape[0]), (0, width - block.shape[1]))))
        for member, spectrum, surface in zip(filters, spectra, surfaces, strict=True):
            # An enlarged filter passes only low frequencies, so a smaller inverse transform loses nothing.
            k = member.stride
            plan = transform((height // k, width // k))
            half, low = height // k // 2, spectrum.shape[1]
            np.multiply(whole[:half, :low], spectrum[:half], out=plan.spectrum[:half])
            np.multiply(whole[-half:, :low], spectrum[half:], out=plan.spectrum[half:])
            plan.inverse()
            target = surface[top // k : -(-bottom // k), left // k : -(-right // k)]
            target[:] = plan.space[(top - y) // k :, (left - x) // k :][: len(target), : target.shape[1]]
    return surfaces
