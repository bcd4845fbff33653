"""Scoring a detector's faces against the labels of still images: recall, false alarms and eye positions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.labels import LabelledImage, LabelRules

MATCH_IOU = LabelRules().match_iou
"""The overlap of a match, unless a label file gives its own."""
CROWD_IOU = 0.2
"""A detection that overlaps a crowd box this much counts neither as a hit nor as a false alarm."""
IMAGES_PER_FALSE_ALARM = 10
EYE_TOLERANCE = 0.1
"""How far the point between the eyes may be from its label, in eye distances."""
MISSED = -1.0
"""The score of a labelled face that no detection matched. It is below every real score."""


@dataclass(frozen=True)
class ScoredBox:
    """A labelled face with the score of the detection that matched it, or a false alarm with its own."""

    image: LabelledImage
    box: Box
    score: float
    index: int | None = None
    """A labelled face's position among the image's annotations. None for a false alarm."""
    brightness: float = 0.0
    """The mean grey level of a labelled face's central half."""


@dataclass(frozen=True)
class DetectionScores:
    """Every labelled face and every false alarm of a set, from which any threshold's figures follow."""

    images: int
    faces: list[ScoredBox]
    false_alarms: list[ScoredBox]
    """Sorted by falling score."""
    eye_errors: list[float]
    """For each image of one face with labelled eyes, the top detection's error in eye distances."""
    allowed_false_alarms: int | None
    """How many the label file allows. None if they cannot be counted, because not all faces are labelled."""

    def threshold(self, allowed: int | None = None) -> float:
        """The score above which there are at most `allowed` false alarms, by default the label file's number.

        It is NaN if false alarms cannot be counted.
        """
        if self.allowed_false_alarms is None:
            return math.nan
        count = self.allowed_false_alarms if allowed is None else allowed
        return self.false_alarms[count].score if count < len(self.false_alarms) else MISSED

    def recall(self, allowed: int | None = None, among: Sequence[ScoredBox] | None = None) -> float:
        """The share of the faces, or of those `among`, that score above `threshold(allowed)`."""
        return self.recall_at(math.nextafter(self.threshold(allowed), math.inf), among)

    def recall_at(self, threshold: float, among: Sequence[ScoredBox] | None = None) -> float:
        """The share of the faces, or of those `among`, that a detector with this threshold finds."""
        faces = self.faces if among is None else among
        if not faces or math.isnan(threshold):
            return math.nan
        return sum(face.score >= threshold for face in faces) / len(faces)

    def dark(self) -> list[ScoredBox]:
        """The darkest quarter of the faces, whether from dark skin or from low light."""
        if not self.faces:
            return []
        limit = np.quantile([face.brightness for face in self.faces], 0.25)
        return [face for face in self.faces if face.brightness <= limit]

    def eyes(self) -> float:
        """The share of images whose top detection puts the point between the eyes within `EYE_TOLERANCE`."""
        return float(np.mean(np.array(self.eye_errors) <= EYE_TOLERANCE)) if self.eye_errors else math.nan


def match(image: LabelledImage, boxes: Sequence[Box]) -> list[int | None]:
    """Assign detections, given by falling score, to an image's labels.

    Returns the index of each detection's annotation, or None if it has none. A face can be matched once,
    and a crowd box any number of times.
    """
    free = ~image.crowd
    matched: list[int | None] = []
    for overlaps in iou(boxes, image.boxes):
        if (overlaps * free).max(initial=0) >= image.rules.match_iou:
            matched.append(int((overlaps * free).argmax()))
            free[matched[-1]] = False
        elif (overlaps * image.crowd).max(initial=0) >= CROWD_IOU:
            matched.append(int((overlaps * image.crowd).argmax()))
        else:
            matched.append(None)
    return matched


def score_detections(results: Iterable[tuple[LabelledImage, np.ndarray, Sequence[Face]]]) -> DetectionScores:
    """Score one set, given each image's labels, its grey pixels and the faces that a detector found.

    Where not all faces are labelled, a detection that matches no label may be a real face, so it is ignored.
    """
    rules, faces, false_alarms, eye_errors = [], [], [], []
    for image, grey, detections in results:
        rules.append(image.rules)
        ranked = sorted(detections, key=lambda face: -face.score)
        matches = [
            (face, index)
            for face, index in zip(ranked, match(image, [face.box for face in ranked]), strict=True)
            if index is not None or image.rules.all_faces_labelled
        ]
        false_alarms += [ScoredBox(image, face.box, face.score) for face, index in matches if index is None]
        scores = {index: face.score for face, index in matches}
        for index in np.flatnonzero(~image.crowd).tolist():
            box = Box(*image.boxes[index].tolist())
            faces.append(ScoredBox(image, box, scores.get(index, MISSED), index, _brightness(grey, box)))
        if len(image.boxes) == 1 and np.isfinite(eyes := image.keypoints[0, :2]).all():
            found = matches[0][0].eyes if matches else None
            error = math.dist(np.mean(found, axis=0), eyes.mean(axis=0)) if found else math.inf
            eye_errors.append(error / max(math.dist(*eyes), 1e-6))
    false_alarms.sort(key=lambda alarm: -alarm.score)
    return DetectionScores(len(rules), faces, false_alarms, eye_errors, _allowed_false_alarms(rules))


def _allowed_false_alarms(rules: Sequence[LabelRules]) -> int | None:
    """The allowance for images with these rules. Only those that have every face labelled add to it."""
    stated = [each.false_alarms for each in rules if each.all_faces_labelled]
    if rules and not stated:
        return None
    return int(stated[0]) if stated and stated[0] is not None else len(stated) // IMAGES_PER_FALSE_ALARM


def _brightness(grey: np.ndarray, box: Box) -> float:
    x, y, w, h = Box.around(*box.centre, box.w / 2, box.h / 2).clipped(grey.shape[1], grey.shape[0])
    middle = grey[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1]
    return float(middle.mean()) if middle.size else 0.0
