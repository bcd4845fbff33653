"""Cuts a head out of a frame, and prepares it for the descriptor's net. Training does the same."""

import cmath
import math

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Point

SIDE = 48
"""The width and height of the net's input, in pixels."""
FACE = 37
"""The height of the face in it."""
_RAISED = 0.07  # The patch's centre is this many face heights above the face's, to take in the hair.
_PROFILE = 0.25  # Eyes that are closer together than this many face widths are seen from the side.
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 12)


def roll_of(box: Box, eyes: tuple[Point, Point] | None, near: float = 0.0) -> float:
    """Return a face's clockwise roll in radians, within a quarter turn of `near`.

    Eyes do not tell up from down, and in a profile they tell nothing. The result is then `near`.
    """
    if eyes is None or math.dist(*eyes) < _PROFILE * min(box.w, box.h):
        return near
    (left_x, left_y), (right_x, right_y) = eyes
    return near + math.remainder(math.atan2(right_y - left_y, right_x - left_x) - near, math.pi)


def face_height(box: Box, roll: float) -> float:
    """Return the distance from forehead to chin. A box is square at a roll of 45°, and lies down at 90°."""
    return (
        box.h
        * (max(box.w / box.h, 1) if abs(math.sin(roll)) > 0.5 else 1)
        * (1 + 0.14 * math.sin(2 * roll) ** 2)
    )


def cut_head(image: np.ndarray, box: Box, roll: float = 0.0, side: int = SIDE) -> np.ndarray:
    """Return a (side, side, 3) BGR patch in which a face, rolled clockwise by `roll` radians, is upright."""
    height = face_height(box, roll)
    samples = min(math.ceil(height / FACE), 3)  # These are averaged for each pixel, against aliasing.
    turn = cmath.rect(height, roll)
    step = turn / FACE / samples
    centre = complex(*box.centre) - (0.5 + 0.5j) - 1j * _RAISED * turn
    corner = centre - step * (1 + 1j) * (side * samples - 1) / 2
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, matrix, (side * samples,) * 2, None, flags, cv2.BORDER_REPLICATE)
    patch = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR) if patch.ndim == 2 else patch[..., :3]


def normalise(heads: np.ndarray) -> np.ndarray:
    """Turn (N, SIDE, SIDE, 3) uint8 heads into float32 log levels, measured from the middle of each face."""
    levels = cv2.LUT(heads.reshape(len(heads), -1), _LOG_LEVELS).reshape(heads.shape)
    levels -= levels[:, 16:40, 16:32].mean(axis=(1, 2, 3), keepdims=True)
    return levels
