"""Correlation of a picture with a whole bank, from one forward transform (section 5.5)."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.fftw import transform
from corrfd.papers.designs import to_spectrum
from corrfd.papers.teli.bank import Filter

_SIDES = (128, 256, 384, 512, 768, 1024, 1536)  # few, since each shape needs its own plans and spectra
_BLOCK = 4  # the least side of a block, in sides of its filters
_RINGING = 4

Blocks = tuple[int, list[tuple[int, int, int]]]
"""A transform's side, and for each block where it starts and which span of the picture it settles."""


@lru_cache(maxsize=4)
def _filter_spectra(filters: tuple[Filter, ...], part: Box, shape: tuple[int, int]) -> list[np.ndarray]:
    spectra = []
    for member in filters:
        taps, (up, _, left, _) = member.sampled(part), member.reach(part)
        torus = np.zeros((shape[0] // member.stride, shape[1] // member.stride), np.float32)
        rows, columns = np.ogrid[-up : len(taps) - up, -left : taps.shape[1] - left]
        np.add.at(torus, (rows % torus.shape[0], columns % torus.shape[1]), taps)
        # The gain undoes FFTW's, and gives the filter unit norm at the picture's resolution.
        spectra.append(to_spectrum(torus).conj() * np.float32(member.stride / math.prod(shape)))
    return spectra


def _blocks(length: int, before: int, after: int) -> Blocks:
    """Blocks that overlap by what a filter reaches before and after its peak."""
    margins = before + after
    side = next((side for side in _SIDES if side >= min(length, _BLOCK * margins)), _SIDES[-1])
    step = side - margins if side < length else length
    return side, [(max(at - before, 0), at, min(at + step, length)) for at in range(0, length, step)]


def correlate_bank(picture: np.ndarray, filters: Sequence[Filter], part: Box) -> list[np.ndarray]:
    """The surface of a part of each filter on a float32 picture, which wraps around at the transform's edge.

    Sample (row, column) has the filter's peak on pixel (row, column) × its stride. A picture too large for
    one transform goes in overlapping blocks, which are small for small filters and so stay in the cache.
    """
    if max(picture.shape) <= _SIDES[-1]:
        whole = (_blocks(length, length, length) for length in picture.shape)
        return _correlate(picture, filters, part, *whole)
    surfaces = []
    for stride, (*group,) in itertools.groupby(filters, lambda member: member.stride):
        # A coarse filter's surface is interpolated, so it feels a few samples more than its taps cover.
        reach = np.max([member.reach(part) for member in group], axis=0) + _RINGING * (stride > 1)
        up, down, left, right = (reach * stride).tolist()
        rows, columns = _blocks(len(picture), up, down), _blocks(picture.shape[1], left, right)
        surfaces += _correlate(picture, group, part, rows, columns)
    return surfaces


def _correlate(
    picture: np.ndarray, filters: Sequence[Filter], part: Box, rows: Blocks, columns: Blocks
) -> list[np.ndarray]:
    (height, down), (width, across) = rows, columns
    spectra = _filter_spectra(tuple(filters), part, (height, width))
    surfaces = [np.empty(picture[:: f.stride, :: f.stride].shape, np.float32) for f in filters]
    for (y, top, bottom), (x, left, right) in itertools.product(down, across):
        block = picture[y : y + height, x : x + width]
        whole = to_spectrum(np.pad(block, ((0, height - block.shape[0]), (0, width - block.shape[1]))))
        for member, spectrum, surface in zip(filters, spectra, surfaces, strict=True):
            # A coarse filter passes only low frequencies, so a smaller inverse transform loses nothing.
            k = member.stride
            plan = transform((height // k, width // k))
            half, low = height // k // 2, spectrum.shape[1]
            np.multiply(whole[:half, :low], spectrum[:half], out=plan.spectrum[:half])
            np.multiply(whole[-half:, :low], spectrum[half:], out=plan.spectrum[half:])
            plan.inverse()
            settled = surface[top // k : -(-bottom // k), left // k : -(-right // k)]
            settled[:] = plan.space[(top - y) // k :, (left - x) // k :][: len(settled), : settled.shape[1]]
    return surfaces
