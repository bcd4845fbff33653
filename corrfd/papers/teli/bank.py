"""The members of Teli's bank: one filter on grey pixels for each size and pose of face."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.boxes import Box

EYE_DISTANCES = tuple(2 ** (quarter / 4) for quarter in range(16, 29))
"""From 16 to 128 pixels in quarter octaves (Teli, section 6.2)."""
POSES = ("left", "frontal", "right")
"""The side of the image that the nose points to (Teli, section 6.3)."""

# What a whole filter covers, and the template that is cropped from it, in eye distances from its peak.
SUPPORT = Box(-2.0, -1.6, 4.0, 4.0)
TEMPLATE = Box(-1.1, -0.8, 2.2, 2.5)


@dataclass(frozen=True, eq=False)
class GreyFilter:
    """A filter for faces of one size and pose. Its surface peaks at the point between the eyes."""

    taps: np.ndarray
    """A float32 square that covers `SUPPORT`. It is enlarged for use if it was trained smaller."""
    eye_distance: float
    """The size of the faces that it finds, in pixels."""
    pose: str
    box: Box
    """The box of those faces, in eye distances from the point between the eyes."""

    @property
    def name(self) -> str:
        """A title for display, such as "32 px frontal"."""
        return f"{self.eye_distance:.0f} px {self.pose}"

    @property
    def trained_eye_distance(self) -> float:
        """The eye distance in the taps' own pixels."""
        return len(self.taps) / SUPPORT.w

    @property
    def stride(self) -> int:
        """The pixels between samples of its surface: 1, 2, 4 or 8. Enlarged taps hold no finer detail."""
        return 1 << min(max(int(math.log2(self.eye_distance / self.trained_eye_distance) + 0.1), 0), 3)

    def margins(self, part: Box) -> tuple[int, int, int, int]:
        """How many samples a part of the filter extends above, below, left and right of its peak."""
        unit = self.eye_distance / self.stride
        x, y, w, h = part
        return round(unit * -y), round(unit * (y + h)), round(unit * -x), round(unit * (x + w))

    def resampled(self, part: Box) -> np.ndarray:
        """A part of the filter at its surface's resolution, with zero mean and unit norm."""
        up, down, left, right = self.margins(part)
        step = self.trained_eye_distance * self.stride / self.eye_distance
        x, y = -SUPPORT.x * self.trained_eye_distance - 0.5, -SUPPORT.y * self.trained_eye_distance - 0.5
        matrix = np.array([[step, 0, x - left * step], [0, step, y - up * step]])
        size = left + right + 1, up + down + 1
        taps = cv2.warpAffine(self.taps, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        taps = taps - taps.mean()
        return taps / max(float(np.linalg.norm(taps)), 1e-20)
