"""Aligning labelled faces by their eyes, as both papers do, and cutting aligned patches around them.

Points are complex numbers x + iy, so that one multiplication both scales and rotates.
"""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.evaluation.examples import Example
from corrfd.features.patches import Octaves, sample

# These describe an average face, in eye distances from the point between its eyes.
FACE_BOX = Box(-1.1, -1.05, 2.2, 2.85)
_EYES_AND_MOUTH = np.array([-0.5, 0.5, -0.42 + 1.08j, 0.42 + 1.08j])
_NOSE_DEPTH = 0.5


@dataclass(frozen=True, slots=True)
class Alignment:
    """The position, size, roll and yaw of a labelled face."""

    box: Box
    between_eyes: complex
    eye_vector: complex
    """From the eye on the image's left to the other. Its length is the eye distance in a frontal view."""
    yaw: float
    """In degrees, positive when the nose points to the image's right. NaN if the labels do not tell."""

    @classmethod
    def from_box(cls, box: Box) -> "Alignment":
        """Assume an upright face whose eyes are at the average position in its box."""
        size = box.h / FACE_BOX.h
        return cls(box, complex(box.centre[0], box.y - FACE_BOX.y * size), complex(size), math.nan)

    @classmethod
    def from_labels(cls, box: Box, keypoints: np.ndarray) -> "Alignment":
        """Use as much as is labelled: all (5, 2) keypoints, the eyes alone, or else the box."""
        points = keypoints[:, 0] + 1j * keypoints[:, 1]
        between, eye_vector = complex(points[:2].mean()), complex(points[1] - points[0])
        if not abs(eye_vector) > 0:
            return cls.from_box(box)
        if np.isnan(points).any():
            return cls(box, between, eye_vector, math.nan)
        # A turned head has its eyes closer together, so size and roll are fitted to the mouth as well.
        fitted = np.vdot(_EYES_AND_MOUTH, points[[0, 1, 3, 4]] - between) / np.vdot(*[_EYES_AND_MOUTH] * 2)
        # The nose stands out of the face's plane, so a turn moves it off the line from eyes to mouth.
        nose_offset = (points[2] - (between + points[3:].mean()) / 2) / eye_vector
        return cls(box, between, complex(fitted), math.degrees(math.atan2(nose_offset.real, _NOSE_DEPTH)))


AlignedFace = tuple[Octaves, Alignment]
"""A picture, and where one face is in it."""


def aligned_faces(examples: Sequence[Example], wanted: Callable[[Alignment], bool]) -> Iterator[AlignedFace]:
    """Yield each wanted face that is neither part of a crowd nor marked as occluded.

    If most faces have their eyes labelled, the others are left out: a box alone aligns them too loosely.
    """
    has_eyes = [~np.isnan(example.labels.keypoints[:, :2]).any(axis=(1, 2)) for example in examples]
    flags = [flag for e, eyes in zip(examples, has_eyes, strict=True) for flag in eyes[~e.labels.crowd]]
    need_eyes = 2 * sum(flags) > len(flags)
    for (labels, grey), eyes in zip(examples, has_eyes, strict=True):
        usable = ~labels.crowd & (eyes | (not need_eyes)) & (labels.boxes[:, 2:] > 0).all(axis=1)
        faces = [
            Alignment.from_labels(Box(*labels.boxes[n].tolist()), labels.keypoints[n])
            for n in np.flatnonzero(usable).tolist()
            if labels.category(n, "occlusion") in ("", "0")
        ]
        if faces := list(filter(wanted, faces)):
            octaves = Octaves(grey)
            yield from ((octaves, face) for face in faces)


def cut_patch(
    octaves: Octaves, point: complex, step: complex, shape: tuple[int, int], anchor: complex
) -> np.ndarray:
    """Cut a float32 patch of (rows, columns) that shows the picture's `point` at the position `anchor`.

    One pixel to the right in the patch is `step` in the picture. The picture's border is repeated.
    """
    patch = np.empty(shape, np.float32)
    centre = point + (complex(shape[1], shape[0]) / 2 - anchor) * step
    sample(octaves.pixels, octaves.table, centre.real, centre.imag, *cmath.polar(step), patch)
    return np.maximum(patch, -1 - patch)  # `sample` writes a value v from outside the picture as -1 - v.


def face_at(between_eyes: complex, eye_distance: float, score: float, box: Box = FACE_BOX) -> Face:
    """Make the upright face with this point between its eyes. `box` is in eye distances from that point."""
    x, y, half = between_eyes.real, between_eyes.imag, eye_distance / 2
    scaled = Box(*(side * eye_distance for side in box))
    return Face(scaled.shifted(x, y), score, ((x - half, y), (x + half, y)))
