"""Labelled faces as both papers see them: a point between the eyes, and the vector from eye to eye.

Points are complex numbers x + iy, so that one multiplication scales and rotates.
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

# An average face, in eye distances from the point between its eyes.
FACE_BOX = Box(-1.1, -1.05, 2.2, 2.85)
_EYES_AND_MOUTH = np.array([-0.5, 0.5, -0.42 + 1.08j, 0.42 + 1.08j])
_NOSE_DEPTH = 0.5


@dataclass(frozen=True, slots=True)
class Alignment:
    box: Box
    between_eyes: complex
    axis: complex
    """From the eye on the image's left to the other, as long as it would be if the face were frontal."""
    yaw: float
    """Degrees, positive when the nose points to the image's right. NaN if the labels do not tell."""

    @classmethod
    def from_box(cls, box: Box) -> "Alignment":
        """An upright face with the eyes where they usually are."""
        size = box.h / FACE_BOX.h
        return cls(box, complex(box.centre[0], box.y - FACE_BOX.y * size), complex(size), math.nan)

    @classmethod
    def from_labels(cls, box: Box, keypoints: np.ndarray) -> "Alignment":
        """Use as much as is labelled: five points, the eyes alone, or else the box."""
        points = keypoints[:, 0] + 1j * keypoints[:, 1]
        between, axis = complex(points[:2].mean()), complex(points[1] - points[0])
        if not abs(axis) > 0:
            return cls.from_box(box)
        if np.isnan(points).any():
            return cls(box, between, axis, math.nan)
        fitted = np.vdot(_EYES_AND_MOUTH, points[[0, 1, 3, 4]] - between) / np.vdot(*[_EYES_AND_MOUTH] * 2)
        # The nose stands out of the face's plane, so a turn moves it off the line from eyes to mouth.
        off_line = (points[2] - (between + points[3:].mean()) / 2) / axis
        return cls(box, between, complex(fitted), math.degrees(math.atan2(off_line.real, _NOSE_DEPTH)))


def aligned_faces(
    examples: Sequence[Example], wanted: Callable[[Alignment], bool]
) -> Iterator[tuple[Octaves, Alignment]]:
    """Each wanted face that is neither part of a crowd nor marked as occluded, with its picture.

    If most faces have their eyes labelled, the others are left out: a box alone aligns them too loosely.
    """
    has_eyes = [~np.isnan(example.labels.keypoints[:, :2]).any(axis=(1, 2)) for example in examples]
    votes = [eyes for e, each in zip(examples, has_eyes, strict=True) for eyes in each[~e.labels.crowd]]
    need_eyes = 2 * sum(votes) > len(votes)
    for example, eyes in zip(examples, has_eyes, strict=True):
        labels = example.labels
        fit = ~labels.crowd & (eyes | (not need_eyes)) & (labels.boxes[:, 2:] > 0).all(axis=1)
        faces = [
            Alignment.from_labels(Box(*labels.boxes[n].tolist()), labels.keypoints[n])
            for n in np.flatnonzero(fit)
            if not labels.attributes[n].get("occlusion")
        ]
        if faces := list(filter(wanted, faces)):
            octaves = Octaves(example.grey)
            yield from ((octaves, face) for face in faces)


def cut(
    octaves: Octaves, point: complex, step: complex, shape: tuple[int, int], place: complex
) -> np.ndarray:
    """A float32 (rows, columns) patch that has the picture's `point` at its own `place`.

    One pixel to the right in the patch is `step` in the picture. The picture's border is repeated.
    """
    patch = np.empty(shape, np.float32)
    centre = point + (complex(shape[1], shape[0]) / 2 - place) * step
    sample(octaves.pixels, octaves.table, centre.real, centre.imag, *cmath.polar(step), patch)
    return np.maximum(patch, -1 - patch)


def face_at(between_eyes: complex, eye_distance: float, score: float, box: Box = FACE_BOX) -> Face:
    """The upright face with this point between its eyes. `box` is in eye distances from there."""
    x, y, half = between_eyes.real, between_eyes.imag, eye_distance / 2
    scaled = Box(*(side * eye_distance for side in box))
    return Face(scaled.shifted(x, y), score, ((x - half, y), (x + half, y)))
