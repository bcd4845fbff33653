"""The two ways to run a bank, each of which gives one candidate face for every filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.correlation.peaks import peak_psr
from corrfd.kernels.jit import kernel
from corrfd.papers.designs import preprocess
from corrfd.papers.teli.bank import SUPPORT, TEMPLATE, Filter
from corrfd.papers.teli.spectra import correlate_bank

_BORDER = 16  # repeated pixels around the picture, so that a template may hang over its edge
ENERGY_FLOOR = 1600.0
"""Added to the energy under a template. A flat wall then matches nothing, and small templates, which match
by chance more often than large ones, need more contrast."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A filter's highest peak."""

    filter: Filter
    surface: np.ndarray
    row: int
    column: int
    merit: float
    """What the method picks its winner by."""

    @property
    def between_eyes(self) -> complex:
        return complex(self.column, self.row) * self.filter.stride + (0.5 + 0.5j)


def _highest(surface: np.ndarray) -> tuple[int, int]:
    row = int(surface.max(axis=1).argmax())  # a plain argmax would copy a surface that is a view
    return row, int(surface[row].argmax())


def by_psr(grey: np.ndarray, filters: Sequence[Filter]) -> list[Candidate]:
    """Chapter 5: whole filters on the whole preprocessed picture. A peak's merit is its PSR."""
    picture = preprocess(grey) * np.float32(grey.size**0.5)
    candidates = []
    for member, surface in zip(filters, correlate_bank(picture, filters, SUPPORT), strict=True):
        surface /= member.eye_distance * SUPPORT.w  # so that all sizes can be shown in one range
        place = _highest(surface)
        candidates.append(Candidate(member, surface, *place, peak_psr(surface, *place)))
    return candidates


def by_ncc(grey: np.ndarray, filters: Sequence[Filter]) -> list[Candidate]:
    """Chapter 6: cropped templates and the correlation coefficient at each place, which is a peak's merit.

    The surface is 0 where the template does not fit.
    """
    picture = np.log1p(
        cv2.copyMakeBorder(grey, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE), dtype=np.float32
    )
    picture -= picture.mean()
    integrals = cv2.integral2(picture, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    candidates, geometry = [], None
    for member, products in zip(filters, correlate_bank(picture, filters, TEMPLATE), strict=True):
        if geometry != (geometry := (member.stride, member.reach(TEMPLATE))):  # the poses of a size share it
            gain = _inverse_norms(*integrals, *geometry, ENERGY_FLOOR)
        k = member.stride
        rows, columns = grey[::k, ::k].shape
        products *= gain
        surface = products[_BORDER // k :, _BORDER // k :][:rows, :columns]
        place = _highest(surface)
        candidates.append(Candidate(member, surface, *place, float(surface[place])))
    return candidates


@kernel
def _inverse_norms(
    sums: np.ndarray, squares: np.ndarray, stride: int, reach: tuple[int, int, int, int], floor: float
) -> np.ndarray:
    """One over the norm of the picture, less its local mean, under a template at each sample."""
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    up, down, left, right = reach
    tall, wide = (up + down + 1) * stride, (left + right + 1) * stride
    gains = np.zeros((-(-height // stride), -(-width // stride)), np.float32)
    for row in range(up + (stride > 1), len(gains)):
        top = (row - up) * stride - stride // 2
        if top + tall > height:
            break
        for column in range(left + (stride > 1), gains.shape[1]):
            x = (column - left) * stride - stride // 2
            if x + wide > width:
                break
            total = sums[top, x] - sums[top, x + wide] - sums[top + tall, x] + sums[top + tall, x + wide]
            energy = squares[top, x] - squares[top, x + wide]
            energy += squares[top + tall, x + wide] - squares[top + tall, x]
            variation = max(energy - total * total / (tall * wide), 0.0)
            gains[row, column] = 1 / np.sqrt(np.float32(variation + floor))
    return gains


METHODS: dict[str, Callable[[np.ndarray, Sequence[Filter]], list[Candidate]]] = {"ncc": by_ncc, "psr": by_psr}
