"""Training windows: jittered faces, and the non-faces that a cascade still accepts."""

import cmath
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corrfd.boxes import iou
from corrfd.evaluation.examples import Example
from corrfd.papers.alignment import Alignment, aligned_faces, cut
from corrfd.papers.popovici.cascade import Cascade
from corrfd.papers.popovici.window import (
    BETWEEN_EYES,
    COLUMNS,
    EYE_DISTANCE,
    FACE_HEIGHT,
    LEVELS_PER_OCTAVE,
    PIXELS,
    ROWS,
    face_boxes,
    normalise,
    place_faces,
    pyramid,
)

MAX_YAW = 35
_ROLL = math.radians(7)
_PER_LEVEL = 5  # the most non-faces from one level of one picture, which keeps them varied


def is_frontal(face: Alignment) -> bool:
    """Whether a face is one that the cascade is meant for, and large enough to learn from."""
    return abs(face.axis) >= EYE_DISTANCE and not abs(face.yaw) > MAX_YAW


def face_windows(examples: Sequence[Example], copies: int, rng: np.random.Generator) -> np.ndarray:
    """(N, PIXELS) uint8: copies of each frontal face, mirrored, shifted, scaled and turned at random."""
    windows = []
    for octaves, face in aligned_faces(examples, is_frontal):
        for copy in range(copies):
            # A face is never further from some window than half a pixel and half a level.
            scale = 2 ** (rng.uniform(-0.5, 0.5) / LEVELS_PER_OCTAVE)
            step = face.axis / EYE_DISTANCE * cmath.rect(scale, rng.normal(0, _ROLL))
            place = BETWEEN_EYES + complex(*rng.uniform(-0.5, 0.5, 2))
            window = cut(octaves, face.between_eyes, step, (ROWS, COLUMNS), place).round().astype(np.uint8)
            windows.append(window[:, ::-1] if copy % 2 else window)
    return np.array(windows, np.uint8).reshape(-1, PIXELS)


class Bootstrap:
    """The non-faces that a growing cascade accepts. New ones replace those that it comes to reject."""

    def __init__(self, images: Sequence[Example], rng: np.random.Generator) -> None:
        self._images, self._rng = images, rng
        self._order = self._shuffled_for_ever()
        self._windows = np.empty((0, PIXELS), np.uint8)

    def _shuffled_for_ever(self) -> Iterator[int]:
        while True:
            yield from self._rng.permutation(len(self._images))

    def accepted_by(self, cascade: Cascade, count: int) -> np.ndarray:
        """About (count, PIXELS) uint8, or fewer if one pass through the pictures finds no more."""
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

    def _mine(self, cascade: Cascade, image: Example) -> Iterator[np.ndarray]:
        # A new scale and side make a picture worth another visit.
        grey, boxes = image.grey, image.labels.boxes.copy()
        if self._rng.random() < 0.5:
            grey, boxes[:, 0] = cv2.flip(grey, 1), grey.shape[1] - boxes[:, 0] - boxes[:, 2]
        for level in pyramid(grey, FACE_HEIGHT * 2 ** self._rng.uniform(0, 0.3)):
            passed, _ = cascade.scan(level)
            hits = np.flatnonzero(passed == len(cascade))
            hits = self._rng.choice(hits, min(len(hits), 50 * _PER_LEVEL), replace=False)
            corners = np.column_stack(np.unravel_index(hits, passed.shape))
            overlaps = iou(face_boxes(place_faces(corners, level.shape, grey.shape)), boxes)
            rows, columns = corners[overlaps.max(axis=1, initial=0) < 0.2][:_PER_LEVEL].T
            yield sliding_window_view(level, (ROWS, COLUMNS))[rows, columns].reshape(-1, PIXELS)
