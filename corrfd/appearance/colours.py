"""The colours of a person's hair, face and chest. They tell strangers apart whose faces are alike."""

import cmath

import numpy as np

from corrfd.appearance.heads import face_height
from corrfd.boxes import Box

_PARTS = np.array([(-0.54j, 0.5, 0.14), (0.05j, 0.45, 0.5), (1.1j, 1.1, 0.5)])
"""The centre (x + iy), width and height of the hair, the face and the chest, in face heights."""
_OPPONENTS = np.array([(0.17, -1, -0.67), (0.17, 0, 1.33), (0.17, 1, -0.67)], np.float32)
"""Turns log B, G and R into brightness, red against blue, and green. Light changes brightness most."""
_USUAL, _FARTHEST = (
    0.15,
    0.7,
)  # Distances below the first are usual for one person, and the second is a limit.
_ACROSS, _DOWN = np.meshgrid(np.linspace(-0.5, 0.5, 10), np.linspace(-0.5, 0.5, 6))
_SAMPLES = _PARTS[:, :1] + _PARTS[:, 1:2] * _ACROSS.ravel() + 1j * _PARTS[:, 2:] * _DOWN.ravel()


def colours_of(image: np.ndarray, box: Box, roll: float) -> np.ndarray:
    """Return three numbers each for the hair, the face and the chest. A part outside the frame has NaN."""
    points = complex(*box.centre) + cmath.rect(face_height(box, roll), roll) * _SAMPLES
    x, y, (height, width) = points.real.astype(int), points.imag.astype(int), image.shape[:2]
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    pixels = np.atleast_3d(image)[y.clip(0, height - 1), x.clip(0, width - 1), :3]
    means = np.log(pixels + np.float32(12)).mean(axis=1) * np.ones(3, np.float32)
    means[inside.mean(axis=1) < 0.5] = np.nan
    return (means @ _OPPONENTS).ravel()


def colour_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return how much more each of N rows of colours differs from each of M than one person's usually do.

    Equal colours give 0 and no less, since strangers may dress alike. So does a part that is not seen.
    """
    differences = (first[:, None] - second).reshape(len(first), len(second), len(_PARTS), 3)
    distances = np.sqrt(np.einsum("...c,...c", differences, differences))
    return np.fmax(np.minimum(distances, _FARTHEST) - _USUAL, 0).mean(axis=2)
