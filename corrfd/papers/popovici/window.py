"""The cascade's 20×15 window (Popovici, section 3.1), a face's position in it, and the image pyramid."""

from collections.abc import Iterator

import cv2
import numpy as np

from corrfd.features.patches import Octaves, octave_for
from corrfd.images import check_size
from corrfd.papers.alignment import FACE_BOX

ROWS, COLUMNS = 20, 15
PIXELS = ROWS * COLUMNS
EYE_DISTANCE = 7.5
BETWEEN_EYES = 7.5 + 6.5j
FACE_HEIGHT = FACE_BOX.h * EYE_DISTANCE
LEVELS_PER_OCTAVE = 5
NOISE_VARIANCE = 4.0
"""This is added to a window's variance, so that normalising does not stretch noise into a pattern."""


def normalise(windows: np.ndarray) -> np.ndarray:
    """Give each of (N, PIXELS) windows zero mean and about unit variance, as float32."""
    values = windows.astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.einsum("ij,ij->i", values, values) / PIXELS + NOISE_VARIANCE)[:, None]
    return values


def pyramid(grey: np.ndarray, min_face: float) -> Iterator[np.ndarray]:
    """Yield ever smaller copies of a picture. In the first, a face `min_face` high fills the window."""
    height, width = grey.shape
    octaves = Octaves(grey).pictures
    scale = FACE_HEIGHT / min_face
    while (size := (round(width * scale), round(height * scale)))[0] >= COLUMNS and size[1] >= ROWS:
        check_size(*size, f"enlarged for min_face={min_face:g}, the image")
        yield cv2.resize(octaves[octave_for(1 / scale, len(octaves))], size)
        scale /= 2 ** (1 / LEVELS_PER_OCTAVE)


def faces_in_windows(
    corners: np.ndarray, level_shape: tuple[int, ...], frame_shape: tuple[int, ...]
) -> np.ndarray:
    """Convert windows of a pyramid level to faces in the frame.

    `corners` is (N, 2): each window's top row and left column. The result is (N, 3): the x and y of the point
    between the eyes, and the eye distance.
    """
    down, across = frame_shape[0] / level_shape[0], frame_shape[1] / level_shape[1]
    rows, columns = corners.T
    x, y = (columns + BETWEEN_EYES.real) * across, (rows + BETWEEN_EYES.imag) * down
    return np.column_stack([x, y, np.full(len(corners), EYE_DISTANCE * down)])


def face_boxes(faces: np.ndarray) -> np.ndarray:
    """The (N, 4) boxes of faces as `faces_in_windows` gives them."""
    between_eyes, eye_distances = np.hsplit(faces, [2])
    boxes = eye_distances * np.array(FACE_BOX)
    boxes[:, :2] += between_eyes
    return boxes
