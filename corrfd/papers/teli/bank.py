"""A bank of grey filters, one for each size and pose of face."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.boxes import Box

EYE_DISTANCES = tuple(2 ** (quarter / 4) for quarter in range(16, 29))
"""Section 6.2: octaves 4 to 7 in quarters."""
POSES = ("left", "frontal", "right")
"""Where in the image the nose points. Section 6.3 splits them at ±12°."""

# In eye distances from the point between the eyes: what a filter covers, and the template cropped from it.
SUPPORT = Box(-2.0, -1.6, 4.0, 4.0)
TEMPLATE = Box(-1.1, -0.8, 2.2, 2.5)


@dataclass(frozen=True, eq=False)
class Filter:
    taps: np.ndarray
    """Square float32, covering `SUPPORT`. It is coarser than the picture if the training faces were."""
    eye_distance: float
    """Of the faces that it finds, in pixels."""
    pose: str
    box: Box
    """Of those faces, in eye distances from the point between the eyes."""

    @property
    def name(self) -> str:
        return f"{self.eye_distance:.0f} px {self.pose}"

    @property
    def trained_at(self) -> float:
        """The eye distance in the taps' own pixels."""
        return len(self.taps) / SUPPORT.w

    @property
    def stride(self) -> int:
        """How far apart the samples of its surface can lie, since the taps hold no finer detail."""
        return 1 << min(max(int(math.log2(self.eye_distance / self.trained_at) + 0.1), 0), 3)

    def reach(self, part: Box) -> tuple[int, int, int, int]:
        """How many samples a part of the filter extends above, below, left and right of its peak."""
        unit = self.eye_distance / self.stride
        up, down, left, right = (
            round(unit * d) for d in (-part.y, part.y + part.h, -part.x, part.x + part.w)
        )
        return up, down, left, right

    def sampled(self, part: Box) -> np.ndarray:
        """A part of the filter at its surface's resolution, with zero mean and unit norm."""
        up, down, left, right = self.reach(part)
        step = self.trained_at * self.stride / self.eye_distance
        x, y = -SUPPORT.x * self.trained_at - 0.5, -SUPPORT.y * self.trained_at - 0.5
        matrix = np.array([[step, 0, x - left * step], [0, step, y - up * step]])
        size = left + right + 1, up + down + 1
        taps = cv2.warpAffine(self.taps, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        taps -= taps.mean()
        return taps / max(float(np.linalg.norm(taps)), 1e-20)
