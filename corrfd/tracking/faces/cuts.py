"""Tells a cut to another scene from motion, a jolt, a change of light and a covered lens.

Thumbnails of successive frames are compared only where they differ, so bars, banners and logos have no say.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.correlation.fftw import transform
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Cuts

_SIDE = 64
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@packable
@dataclass
class CutDetector:
    """Watches successive frames for a cut, and for a dropout of the light."""

    previous: np.ndarray | None = None
    """The thumbnail of the last frame that was no dropout."""
    changes: tuple[float, ...] = ()
    """The mean differences of the last two steps. One would not do, because some videos repeat frames."""
    brightness: float = 0.0
    """The mean grey level of the last frame."""
    is_dropout: bool = False
    """True if the last frame was suddenly dark, as every second frame of some cameras is."""

    def is_cut(self, frame: FrameSampler) -> bool:
        """Take in the next frame, and return True if it shows another scene."""
        thumbnail = cv2.resize(frame.thumbnail(2 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        brightness, previous = cv2.mean(thumbnail)[0], self.previous
        self.is_dropout, self.brightness = brightness < Cuts.dropout * self.brightness, brightness
        if previous is None:
            self.previous = thumbnail
            return False
        difference = cv2.absdiff(thumbnail, previous)
        change = cv2.mean(difference)[0]
        cut = False
        if change > Cuts.min_change and (changed := _changed_area(previous, difference)) is not None:
            is_sudden = change > Cuts.suddenness * max(self.changes, default=255)
            if is_sudden or _histogram_overlap(previous[changed], thumbnail[changed]) < Cuts.same_tones:
                cut = _are_unrelated(
                    previous, thumbnail, changed, Cuts.blank_dropout if self.is_dropout else Cuts.blank
                )
        self.is_dropout &= not cut
        if not self.is_dropout:
            self.previous, self.changes = thumbnail, (*self.changes[-1:], change)
        return cut


def _changed_area(previous: np.ndarray, difference: np.ndarray) -> np.ndarray | None:
    """Return a mask of what has changed, or None if more of the picture has stayed. Bars do not count."""
    still = cv2.morphologyEx((difference <= Cuts.noise).view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS).view(
        bool
    )
    levels = previous[still]
    bars = np.convolve(np.bincount(levels, minlength=256), np.ones(2 * Cuts.noise - 1)).max()
    return ~still if still.size - len(levels) > max(len(levels) - bars, Cuts.min_area * still.size) else None


def _histogram_overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Return the Bhattacharyya coefficient of two equally long lists of grey levels."""
    counts = np.bincount(first >> 4, minlength=16) * np.bincount(second >> 4, minlength=16)
    return float(np.sqrt(counts).sum()) / len(first)


def _are_unrelated(first: np.ndarray, second: np.ndarray, changed: np.ndarray, blank: float) -> bool:
    """Return True if both thumbnails have detail where they differ, and it correlates at no shift."""
    mask = cv2.erode(changed.view(np.uint8), _NEIGHBOURS).astype(np.float32)
    area = float(mask.sum())
    fft = transform((2, _SIDE, _SIDE))
    for n, thumbnail in enumerate((first, second)):
        fine, coarse = (_masked_blur(thumbnail, mask, sigma) for sigma in (0.5, 1.5))
        detail = (fine - coarse) * mask
        if np.vdot(detail, detail) <= blank**2 * area:
            return False
        # Contrast is limited, so that one strong edge cannot outweigh a scene.
        contrast = (detail / (Cuts.full_contrast * (coarse + 16))).clip(-1, 1)
        fft.space[n] = contrast / np.linalg.norm(contrast)
    fft.forward()
    fft.spectrum[0] *= fft.spectrum[1].conj()
    fft.inverse()
    # A smaller area correlates better by chance, by the square root of its size.
    return float(fft.space[0].max()) / _SIDE**2 * (area / _SIDE**2) ** 0.5 < Cuts.same_scene


def _masked_blur(image: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image * mask, (0, 0), sigma) / (cv2.GaussianBlur(mask, (0, 0), sigma) + 1e-6)
