"""Tells a cut to another scene from motion, a change of light and a covered lens.

Frames are compared by their sketches. A sketch is a thumbnail of a frame's fine detail, with unit norm.
"""

from dataclasses import dataclass

import numpy as np

from corrfd.correlation.fftw import transform
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Cuts

_SIDE = 32  # of a sketch, in blocks
_BLOCK = 3  # the side of a block of pixels, which are averaged against noise


@packable
@dataclass
class CutDetector:
    """Watches successive frames for a cut."""

    previous: np.ndarray | None = None
    """The sketch of the last frame. A blank frame has none."""
    with_faces: np.ndarray | None = None
    """The sketch of the last frame in which the detector was sure of a face."""
    steadiness: float = 0.0
    """The correlation of the last two frames, or 0 until there are two."""
    changed: bool = False
    """True if the picture has changed abruptly since `with_faces`."""
    covered: bool = False
    """True if the picture has been blank since `with_faces`."""

    def is_cut(self, frame: FrameSampler, *, faces: bool) -> bool:
        """Take in the next frame, and whether the detector is sure of a face in it.

        A cut to a scene without a face is reported one frame late, once the picture proves not to be noise.
        """
        least_detail = Cuts.blank_with_faces if faces else Cuts.blank  # a face on a plain wall is no cover
        sketch = _sketch(frame.thumbnail(_BLOCK * _SIDE), Cuts.clip, least_detail)
        previous, self.previous = self.previous, sketch
        if sketch is None:
            self.covered = self.with_faces is not None
            return False
        steadiness = self.steadiness if previous is None else _correlation(sketch, previous)
        calm = min(max((self.steadiness - Cuts.shaken) / (Cuts.steady - Cuts.shaken), 0), 1)
        least = Cuts.same_shaken_scene + calm * (Cuts.same_scene - Cuts.same_shaken_scene)
        # The correlation also has to halve, because frames that are mostly noise never correlate.
        self.changed |= steadiness < min(least, self.steadiness / 2)
        self.steadiness = steadiness
        # The camera may have moved while it was covered. That is no cut: the filters then say who is who.
        settled = self.changed and not self.covered and (faces or steadiness > Cuts.same_scene)
        cut = settled and (self.with_faces is None or _correlation(sketch, self.with_faces) < Cuts.same_scene)
        if faces or cut:
            self.with_faces = sketch if faces else None
        if faces or settled:
            self.changed = self.covered = False
        return cut


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return the correlation of two sketches at their best shift, or unshifted if that is already high."""
    unshifted = float(np.vdot(first, second))
    if unshifted > Cuts.shaken:
        return unshifted
    fft = transform((2, _SIDE, _SIDE))
    fft.space[0], fft.space[1] = first, second
    fft.forward()
    fft.spectrum[0] *= fft.spectrum[1].conj()
    fft.inverse()
    return float(fft.space[0].max()) / _SIDE**2


@short_kernel
def _sketch(pixels: np.ndarray, clip: float, least: float) -> np.ndarray | None:
    """Return how much brighter each block is than its four neighbours, or None if that is below `least`."""
    thumbnail = np.empty((_SIDE, _SIDE), np.float32)
    for y in range(_SIDE):
        for x in range(_SIDE):
            total = 0
            for n in range(_BLOCK**2):
                total += pixels[_BLOCK * y + n // _BLOCK, _BLOCK * x + n % _BLOCK]
            thumbnail[y, x] = total * (1 / _BLOCK**2)
    sketch = np.zeros(thumbnail.shape, np.float32)
    squares = 0.0
    for y in range(1, _SIDE - 1):
        for x in range(1, _SIDE - 1):
            around = thumbnail[y - 1, x] + thumbnail[y + 1, x] + thumbnail[y, x - 1] + thumbnail[y, x + 1]
            detail = min(max((thumbnail[y, x] - around / 4) / clip, -1.0), 1.0)
            sketch[y, x] = detail
            squares += detail * detail
    if squares < (least * _SIDE) ** 2:
        return None
    sketch *= np.float32(1 / np.sqrt(squares))
    return sketch
