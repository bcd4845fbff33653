"""Teli's two ways to run a bank on a picture. Each gives the highest peak of every filter."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.correlation.peaks import peak_psr
from corrfd.kernels.jit import kernel
from corrfd.papers.designs import preprocess
from corrfd.papers.teli.bank import SUPPORT, TEMPLATE, GreyFilter
from corrfd.papers.teli.correlation import correlate_bank

_BORDER = 16  # The picture's edge is repeated for this many pixels, so that a template may hang over it.
ENERGY_FLOOR = 1600.0
"""A constant that is added to the picture's energy under a template. It is not in Teli's equation 6.1.

With it a flat wall matches nothing, and small templates, which often match by chance, need more contrast.
"""


@dataclass(frozen=True, eq=False)
class FilterPeak:
    """A filter's highest peak."""

    filter: GreyFilter
    surface: np.ndarray
    row: int
    column: int
    strength: float
    """The value that peaks are ranked by: a peak-to-sidelobe ratio or a correlation coefficient."""

    @property
    def between_eyes(self) -> complex:
        """The peak's position in the picture, as x + iy."""
        return complex(self.column, self.row) * self.filter.stride + (0.5 + 0.5j)


def _argmax_2d(surface: np.ndarray) -> tuple[int, int]:
    row = int(surface.max(axis=1).argmax())  # A plain argmax would copy a surface that is a view.
    return row, int(surface[row].argmax())


def peaks_by_psr(grey: np.ndarray, filters: Sequence[GreyFilter]) -> list[FilterPeak]:
    """Run whole filters on the preprocessed picture, and rank by peak-to-sidelobe ratio (Teli, chapter 5)."""
    picture = preprocess(grey) * np.float32(grey.size**0.5)
    peaks = []
    for member, surface in zip(filters, correlate_bank(picture, filters, SUPPORT), strict=True):
        surface /= member.eye_distance * SUPPORT.w  # so that all sizes can be shown in one range
        peak = _argmax_2d(surface)
        peaks.append(FilterPeak(member, surface, *peak, peak_psr(surface, *peak)))
    return peaks


def peaks_by_ncc(grey: np.ndarray, filters: Sequence[GreyFilter]) -> list[FilterPeak]:
    """Run cropped templates, and rank by normalised cross-correlation (Teli, section 6.5.1, equation 6.1).

    Local means are subtracted, as his text says and his equation omits.
    The surface is 0 where the template does not fit.
    """
    padded = cv2.copyMakeBorder(grey, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE)
    picture = np.log1p(padded, dtype=np.float32)
    picture -= picture.mean()
    integrals = cv2.integral2(picture, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
    peaks, last_geometry = [], None
    for member, products in zip(filters, correlate_bank(picture, filters, TEMPLATE), strict=True):
        stride, margins = geometry = member.stride, member.margins(TEMPLATE)
        if geometry != last_geometry:  # The poses of one size share their norms.
            gain, last_geometry = _inverse_norms(*integrals, stride, margins, ENERGY_FLOOR), geometry
        rows, columns = grey[::stride, ::stride].shape
        products *= gain
        surface = products[_BORDER // stride :, _BORDER // stride :][:rows, :columns]
        peak = _argmax_2d(surface)
        peaks.append(FilterPeak(member, surface, *peak, float(surface[peak])))
    return peaks


@kernel
def _inverse_norms(
    sums: np.ndarray, squares: np.ndarray, stride: int, margins: tuple[int, int, int, int], floor: float
) -> np.ndarray:
    """For each position of a template, 1 / √(floor + the sum of squared deviations of the pixels under it).

    `sums` and `squares` are the picture's integral images.
    """
    height, width = sums.shape[0] - 1, sums.shape[1] - 1
    up, down, left, right = margins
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


METHODS = {"ncc": peaks_by_ncc, "psr": peaks_by_psr}
