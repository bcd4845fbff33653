"""Tells a cut to another scene from motion, a change of light and a covered lens."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corrfd.correlation.fftw import transform
from corrfd.kernels.jit import short_kernel
from corrfd.tracking.window import Picture

_SIDE = 32
_BLOCK = 3  # pixels of the window, each way, that are averaged against noise
_CLIP = 6.0  # grey levels: stronger detail counts no more, so that one new edge cannot outweigh a scene
_BLANK = 0.25  # root mean square of the clipped detail, as a share of the clip
# Correlations of two frames. Unrelated pictures give about 0.11.
_STEADY, _SAME = 0.95, 0.3  # what a steady camera gives, and the least that is then still one scene
_SHAKEN, _SAME_SHAKEN = 0.7, 0.15  # likewise for a shaken one
_SKETCHES = "previous", "with_faces"


@dataclass
class Scene:
    """Remembers frames as sketches: thumbnails of their detail, with unit norm. Blank frames have none."""

    previous: np.ndarray | None = None
    with_faces: np.ndarray | None = None
    """The last frame in which the detector was sure of a face."""
    steadiness: float = 0.0
    """Correlation of the last two frames, or 0 until there are two."""
    changed: bool = False
    """Whether the picture has changed abruptly since `with_faces`."""
    covered: bool = False
    """Whether it has been blank since then."""

    def is_cut(self, picture: Picture, *, faces: bool) -> bool:
        """Take in a frame, and whether the detector is sure of a face in it.

        A cut to a scene without a face is told one frame late, once the picture proves not to be noise.
        """
        window = picture.thumbnail(_BLOCK * _SIDE)
        sketch = _sketch(window, 0.01 if faces else _BLANK)  # a face on a plain wall is no cover
        previous, self.previous = self.previous, sketch
        if sketch is None:
            self.covered = self.with_faces is not None
            return False
        steadiness = self.steadiness if previous is None else _correlation(sketch, previous)
        calm = min(max((self.steadiness - _SHAKEN) / (_STEADY - _SHAKEN), 0), 1)
        # It has to be a fall: frames that are mostly noise never correlate.
        self.changed |= steadiness < min(_SAME_SHAKEN + calm * (_SAME - _SAME_SHAKEN), self.steadiness / 2)
        self.steadiness = steadiness
        # Behind a cover the camera may have moved, so the faces' own filters must say who is who.
        judge = self.changed and not self.covered and (faces or steadiness > _SAME)
        cut = judge and (self.with_faces is None or _correlation(sketch, self.with_faces) < _SAME)
        if faces or cut:
            self.with_faces = sketch if faces else None
        if faces or judge:
            self.changed = self.covered = False
        return cut

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header = {name: value for name, value in vars(self).items() if name not in _SKETCHES}
        return header, {name: sketch for name in _SKETCHES if (sketch := getattr(self, name)) is not None}

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        previous, with_faces = (
            arrays[name].reshape(_SIDE, _SIDE) if name in arrays else None for name in _SKETCHES
        )
        return cls(previous, with_faces, **header)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of two sketches at their best shift. If they agree well as they are, no other shift is tried."""
    unshifted = float(np.vdot(first, second))
    if unshifted > _SHAKEN:
        return unshifted
    fft = transform((2, _SIDE, _SIDE))
    fft.space[0], fft.space[1] = first, second
    fft.forward()
    fft.spectrum[0] *= fft.spectrum[1].conj()
    fft.inverse()
    return float(fft.space[0].max()) / _SIDE**2


@short_kernel
def _sketch(window: np.ndarray, least: float) -> np.ndarray | None:
    """How much brighter each block is than its four neighbours. None if the detail is below `least`."""
    thumbnail = np.empty((_SIDE, _SIDE), np.float32)
    for y in range(_SIDE):
        for x in range(_SIDE):
            total = 0
            for n in range(_BLOCK**2):
                total += window[_BLOCK * y + n // _BLOCK, _BLOCK * x + n % _BLOCK]
            thumbnail[y, x] = total * (1 / _BLOCK**2)
    sketch = np.zeros(thumbnail.shape, np.float32)
    squares = 0.0
    for y in range(1, _SIDE - 1):
        for x in range(1, _SIDE - 1):
            around = thumbnail[y - 1, x] + thumbnail[y + 1, x] + thumbnail[y, x - 1] + thumbnail[y, x + 1]
            detail = min(max((thumbnail[y, x] - around / 4) / _CLIP, -1.0), 1.0)
            sketch[y, x] = detail
            squares += detail * detail
    if squares < (least * _SIDE) ** 2:
        return None
    sketch *= np.float32(1 / np.sqrt(squares))
    return sketch
