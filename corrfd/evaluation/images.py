"""Running a detector over a labelled set, and the figures that sum it up."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from time import perf_counter

import numpy as np

from corrfd.detection.detector import Detector
from corrfd.detection.results import Face
from corrfd.evaluation.detection import MATCH_IOU, DetectionScores, score_detections, usual_false_alarms
from corrfd.images import to_grey
from corrfd.labels import LabelledImage
from corrfd.sources import read_image

_GROUPS = ("yaw", "atypical_pose", "occlusion", "illumination")  # annotation fields that recall is split by
_MOST_VALUES = 15


def rules_for(name: str, images: int) -> tuple[float, int]:
    """The IoU of a match and the false alarms allowed, for a set of this name and size.

    Pointing'04 ("pose") has loose boxes, and CMU/MIT is by custom read at 50 false alarms.
    """
    allowed = 50 if name == "cmu-mit" else usual_false_alarms(images)
    return 0.25 if name == "pose" else MATCH_IOU, allowed


def evaluate_images(
    detector: Detector, images: Iterable[LabelledImage], min_iou: float | None = None
) -> tuple[DetectionScores, float]:
    """The outcome at every threshold, and the median seconds that `detect` takes at the detector's own."""
    seconds = []

    def results() -> Iterator[tuple[LabelledImage, np.ndarray, list[Face]]]:
        for image in images:
            picture = read_image(image.path)
            started = perf_counter()
            detector.detect(picture)
            seconds.append(perf_counter() - started)
            yield image, to_grey(picture), detector.search(picture, threshold=0.0).faces

    return score_detections(results(), min_iou), float(np.median(seconds))


def summarise(outcome: DetectionScores, threshold: float) -> dict[str, float]:
    """The figures of a set, less those that it has no labels for."""
    faces, allowed = outcome.faces, outcome.allowed_false_alarms
    found = sum(face.score >= threshold for face in faces)
    figures = {
        "images": outcome.images,
        "faces": len(faces),
        "false_alarms_allowed": math.nan if allowed is None else allowed,
        "recall": outcome.recall(allowed),
        "dark": outcome.recall(allowed, outcome.dark()),
        "eyes": outcome.eyes(),
        **_recall_by_group(outcome, allowed),
        "threshold": threshold,
        "recall_at_threshold": found / len(faces) if faces else math.nan,
        "false_alarms_at_threshold": math.nan
        if allowed is None
        else sum(alarm.score >= threshold for alarm in outcome.false_alarms),
    }
    return {name: value for name, value in figures.items() if not math.isnan(value)}


def _recall_by_group(outcome: DetectionScores, allowed: int | None) -> dict[str, float]:
    figures = {}
    for field in _GROUPS:
        groups = defaultdict(list)
        for face in outcome.faces:
            assert face.index is not None
            groups[str(face.image.attributes[face.index].get(field, 0))].append(face)
        if 1 < len(groups) <= _MOST_VALUES:
            for value in sorted(groups, key=_by_number):
                figures[f"recall_at_{field}={value}"] = outcome.recall(allowed, groups[value])
    return figures


def _by_number(text: str) -> tuple[float, str]:
    return (int(text), "") if text.removeprefix("-").isdecimal() else (math.inf, text)
