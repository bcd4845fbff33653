"""The 20×15 window, where a face lies in it, and the pyramid that it slides over."""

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
"""Added to a window's variance, so that a flat one is not stretched into a pattern."""


def normalise(windows: np.ndarray) -> np.ndarray:
    """(N, PIXELS) grey values as float32, each row less its mean and over its standard deviation."""
    values = windows.astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.einsum("ij,ij->i", values, values) / PIXELS + NOISE_VARIANCE)[:, None]
    return values


def pyramid(grey: np.ndarray, min_face: float) -> Iterator[np.ndarray]:
    """Ever smaller copies of a picture. In the first, a face `min_face` pixels high fills the window."""
    height, width = grey.shape
    octaves = Octaves(grey).pictures
    scale = FACE_HEIGHT / min_face
    while (size := (round(width * scale), round(height * scale)))[0] >= COLUMNS and size[1] >= ROWS:
        check_size(*size, f"enlarged for min_face={min_face:g}, the image")
        yield cv2.resize(octaves[octave_for(1 / scale, len(octaves))], size)
        scale /= 2 ** (1 / LEVELS_PER_OCTAVE)


def place_faces(
    corners: np.ndarray, level_shape: tuple[int, ...], frame_shape: tuple[int, ...]
) -> np.ndarray:
    """The faces in windows with these (N, 2) rows and columns: (N, 3) x, y between the eyes, eye distance."""
    down, across = frame_shape[0] / level_shape[0], frame_shape[1] / level_shape[1]
    faces = np.empty((len(corners), 3))
    faces[:, 0] = (corners[:, 1] + BETWEEN_EYES.real) * across
    faces[:, 1] = (corners[:, 0] + BETWEEN_EYES.imag) * down
    faces[:, 2] = EYE_DISTANCE * down
    return faces


def face_boxes(faces: np.ndarray) -> np.ndarray:
    """The (N, 4) boxes of faces as `place_faces` gives them."""
    boxes = faces[:, 2:] * np.array(FACE_BOX)
    boxes[:, :2] += faces[:, :2]
    return boxes
