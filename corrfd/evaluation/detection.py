"""Scoring a detector on labelled still images."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.labels import LabelledImage, LabelRules

MATCH_IOU = LabelRules().match_iou
CROWD_IOU = 0.2
FALSE_ALARMS_PER_IMAGE = 0.1
EYE_TOLERANCE = 0.1
MISSED = -1.0


def usual_false_alarms(images: int) -> int:
    """How many a set of this size is allowed."""
    return int(images * FALSE_ALARMS_PER_IMAGE + 1e-9)


@dataclass(frozen=True)
class ScoredBox:
    """A labelled face with the score that found it (`MISSED` if none did), or a false alarm with its own."""

    image: LabelledImage
    box: Box
    score: float
    index: int | None = None
    """Which of the image's annotations a labelled face is."""
    brightness: float = 0.0
    """Mean grey level of the central half of a labelled face."""


@dataclass(frozen=True)
class DetectionScores:
    """Every labelled face and every false alarm of a set."""

    images: int
    faces: list[ScoredBox]
    false_alarms: list[ScoredBox]
    """By falling score."""
    eye_errors: list[float]
    """For each image with labelled eyes: how far off its top detection's midpoint is, in eye distances."""
    allowed_false_alarms: int | None
    """The number at which recall is read. None if no image has all its faces labelled."""

    def threshold(self, allowed: float | None = None) -> float:
        """Scores above this give at most `allowed` false alarms in all: by default as the labels' rules say.

        It is NaN if false alarms cannot be counted.
        """
        if self.allowed_false_alarms is None:
            return math.nan
        count = self.allowed_false_alarms if allowed is None else int(allowed)
        return self.false_alarms[count].score if count < len(self.false_alarms) else MISSED

    def recall(self, allowed: float | None = None, among: Sequence[ScoredBox] | None = None) -> float:
        """The share of the faces, or of those `among`, that are found within the allowed false alarms."""
        faces, threshold = self.faces if among is None else among, self.threshold(allowed)
        return (
            sum(face.score > threshold for face in faces) / len(faces)
            if faces and not math.isnan(threshold)
            else math.nan
        )

    def dark(self) -> list[ScoredBox]:
        """The darkest quarter of the faces: dark skin and low light alike."""
        if not self.faces:
            return []
        limit = np.quantile([face.brightness for face in self.faces], 0.25)
        return [face for face in self.faces if face.brightness <= limit]

    def eyes(self) -> float:
        """The share of images whose top detection has the point between the eyes within tolerance."""
        return float(np.mean(np.array(self.eye_errors) <= EYE_TOLERANCE)) if self.eye_errors else float("nan")


def match(image: LabelledImage, boxes: Sequence[Box], min_iou: float | None = None) -> list[int | None]:
    """For boxes in order of falling score: the annotation that each takes, or None for a false alarm.

    A box that takes a crowd annotation counts neither way.
    """
    min_iou = min_iou or image.rules.match_iou
    free = ~image.crowd
    taken: list[int | None] = []
    for overlaps in iou(boxes, image.boxes):
        if (overlaps * free).max(initial=0) >= min_iou:
            taken.append(int((overlaps * free).argmax()))
            free[taken[-1]] = False
        elif (overlaps * image.crowd).max(initial=0) >= CROWD_IOU:
            taken.append(int((overlaps * image.crowd).argmax()))
        else:
            taken.append(None)
    return taken


def score_detections(
    results: Iterable[tuple[LabelledImage, np.ndarray, Sequence[Face]]], min_iou: float | None = None
) -> DetectionScores:
    """Score a set, given each image's labels, its grey pixels and the faces that a detector found."""
    count, faces, false_alarms, eye_errors = 0, [], [], []
    fully_labelled: list[LabelRules] = []
    for image, grey, unsorted in results:
        count += 1
        found = sorted(unsorted, key=lambda face: -face.score)
        matches = list(zip(found, match(image, [face.box for face in found], min_iou), strict=True))
        if image.rules.all_faces_labelled:
            fully_labelled.append(image.rules)
        else:  # a detection that matches no label may be a real face
            matches = [(face, index) for face, index in matches if index is not None]
            found = [face for face, _ in matches]
        scores = {}
        for face, index in matches:
            if index is None:
                false_alarms.append(ScoredBox(image, face.box, face.score))
            else:
                scores[index] = face.score
        for index in np.flatnonzero(~image.crowd).tolist():
            box = Box(*image.boxes[index].tolist())
            faces.append(ScoredBox(image, box, scores.get(index, MISSED), index, _brightness(grey, box)))
        if len(image.boxes) == 1 and np.isfinite(eyes := image.keypoints[0, :2]).all():
            error = math.dist(np.mean(found[0].eyes, axis=0), eyes.mean(axis=0)) if found else math.inf
            eye_errors.append(error / max(math.dist(*eyes), 1e-6))
    false_alarms.sort(key=lambda alarm: -alarm.score)
    return DetectionScores(count, faces, false_alarms, eye_errors, _allowed_false_alarms(fully_labelled))


def _allowed_false_alarms(rules: Sequence[LabelRules]) -> int | None:
    if not rules:
        return None
    stated = rules[0].false_alarms
    return usual_false_alarms(len(rules)) if stated is None else int(stated)


def _brightness(grey: np.ndarray, box: Box) -> float:
    x, y, w, h = Box.around(*box.centre, box.w / 2, box.h / 2).clipped(grey.shape[1], grey.shape[0])
    middle = grey[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1]
    return float(middle.mean()) if middle.size else 0.0
