"""The cascade's training windows: jittered faces, and hard negatives (Popovici, section 3.1)."""

import cmath
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corrfd.boxes import iou
from corrfd.evaluation.examples import Example
from corrfd.papers.alignment import Alignment, aligned_faces, cut_patch
from corrfd.papers.popovici.cascade import BoostedCascade
from corrfd.papers.popovici.window import (
    BETWEEN_EYES,
    COLUMNS,
    EYE_DISTANCE,
    FACE_HEIGHT,
    LEVELS_PER_OCTAVE,
    PIXELS,
    ROWS,
    face_boxes,
    faces_in_windows,
    normalise,
    pyramid,
)

MAX_YAW = 35  # degrees
_ROLL_DEVIATION = math.radians(7)
_MAX_IOU = 0.2  # A non-face overlaps every labelled face by less than this.
_PER_LEVEL = 5  # Taking so few non-faces from each level of a picture keeps them varied.


def is_frontal(face: Alignment) -> bool:
    """True if a face is large enough to learn from, and is not known to be turned further than `MAX_YAW`."""
    return abs(face.eye_vector) >= EYE_DISTANCE and not abs(face.yaw) > MAX_YAW


def face_windows(examples: Sequence[Example], copies: int, rng: np.random.Generator) -> np.ndarray:
    """Cut copies of each frontal face, mirrored, shifted, scaled and rotated at random: (N, PIXELS) uint8."""
    windows = []
    for octaves, face in aligned_faces(examples, is_frontal):
        for copy in range(copies):
            # In a scan, some window is always within half a pixel and half a level of a face.
            scale = 2 ** (rng.uniform(-0.5, 0.5) / LEVELS_PER_OCTAVE)
            step = face.eye_vector / EYE_DISTANCE * cmath.rect(scale, rng.normal(0, _ROLL_DEVIATION))
            anchor = BETWEEN_EYES + complex(*rng.uniform(-0.5, 0.5, 2))
            window = (
                cut_patch(octaves, face.between_eyes, step, (ROWS, COLUMNS), anchor).round().astype(np.uint8)
            )
            windows.append(window[:, ::-1] if copy % 2 else window)
    return np.array(windows, np.uint8).reshape(-1, PIXELS)


class NegativeMiner:
    """Hard-negative mining, which the paper calls bootstrapping.

    It keeps a stock of non-faces that a growing cascade accepts, and replaces those that it comes to reject.
    """

    def __init__(self, images: Sequence[Example], rng: np.random.Generator) -> None:
        self._images, self._rng = images, rng
        self._order = self._shuffled_for_ever()
        self._windows = np.empty((0, PIXELS), np.uint8)

    def _shuffled_for_ever(self) -> Iterator[int]:
        while True:
            yield from self._rng.permutation(len(self._images))

    def accepted_by(self, cascade: BoostedCascade, count: int) -> np.ndarray:
        """About `count` accepted non-faces as (N, PIXELS) uint8, or fewer if the images run out."""
        passes = (cascade.stage_scores(normalise(self._windows)) >= cascade.thresholds).all(axis=1)
        found = [self._windows[passes]]
        total = len(found[0])
        for _ in range(len(self._images)):
            if total >= count:
                break
            for windows in self._mine(cascade, self._images[next(self._order)]):
                found.append(windows)
                total += len(windows)
        self._windows = np.concatenate(found)
        return self._windows

    def _mine(self, cascade: BoostedCascade, image: Example) -> Iterator[np.ndarray]:
        """Yield a few accepted non-faces from each level. A random scale and mirroring vary each visit."""
        grey, boxes = image.grey, image.labels.boxes.copy()
        if self._rng.random() < 0.5:
            grey, boxes[:, 0] = cv2.flip(grey, 1), grey.shape[1] - boxes[:, 0] - boxes[:, 2]
        for level in pyramid(grey, FACE_HEIGHT * 2 ** self._rng.uniform(0, 0.3)):
            passed, _ = cascade.scan(level)
            hits = np.flatnonzero(passed == len(cascade))
            hits = self._rng.choice(hits, min(len(hits), 50 * _PER_LEVEL), replace=False)
            corners = np.column_stack(np.unravel_index(hits, passed.shape))
            overlaps = iou(face_boxes(faces_in_windows(corners, level.shape, grey.shape)), boxes)
            rows, columns = corners[overlaps.max(axis=1, initial=0) < _MAX_IOU][:_PER_LEVEL].T
            yield sliding_window_view(level, (ROWS, COLUMNS))[rows, columns].reshape(-1, PIXELS)
