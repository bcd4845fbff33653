"""Running a detector over a set of labelled images, and summing up the result as named figures."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from corrfd.detection.detector import Detector
from corrfd.detection.results import Face
from corrfd.evaluation.detection import DetectionScores, ScoredBox, score_detections
from corrfd.images import to_grey
from corrfd.labels import LabelledImage
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import read_image

# The fields of an annotation or its image that recall is split by, and the value of a face that lacks one.
_GROUPING_FIELDS = {"yaw": "0", "atypical_pose": "0", "occlusion": "0", "illumination": "0", "group": "none"}
_MAX_GROUPS = 15  # A field with more values is a measurement, not a category.


def evaluate_images(
    detector: Detector,
    images: Sequence[LabelledImage],
    min_iou: float | None = None,
    *,
    progress: ProgressCallback = no_progress,
) -> tuple[DetectionScores, float]:
    """Score a detector at every threshold. Also returns the median seconds of `detect` at its own."""
    seconds = []
    if min_iou:
        images = [replace(image, rules=replace(image.rules, match_iou=min_iou)) for image in images]

    def results() -> Iterator[tuple[LabelledImage, np.ndarray, list[Face]]]:
        for done, image in enumerate(images):
            progress("scoring images", done, len(images))
            picture = read_image(image.path)
            started = perf_counter()
            detector.detect(picture)
            seconds.append(perf_counter() - started)
            yield image, to_grey(picture), detector.search(picture, threshold=0.0).faces

    return score_detections(results()), float(np.median(seconds))


def summarise(scores: DetectionScores, threshold: float) -> dict[str, float]:
    """The figures of a set, first at the allowed false alarms and then at the detector's `threshold`.

    A figure that the labels cannot support is left out.
    """
    groups, allowed = dict(_groups(scores.faces)), scores.allowed_false_alarms
    false_alarms = sum(alarm.score >= threshold for alarm in scores.false_alarms)
    figures = {
        "images": scores.images,
        "faces": len(scores.faces),
        "false_alarms_allowed": math.nan if allowed is None else allowed,
        "recall": scores.recall(),
        "dark": scores.recall(among=scores.dark()),
        "eyes": scores.eyes(),
        **{f"recall_at_{name}": scores.recall(among=faces) for name, faces in groups.items()},
        "threshold": threshold,
        "recall_at_threshold": scores.recall_at(threshold),
        "dark_at_threshold": scores.recall_at(threshold, scores.dark()),
        **{f"recall_at_threshold_and_{name}": scores.recall_at(threshold, groups[name]) for name in groups},
        "false_alarms_at_threshold": math.nan if allowed is None else false_alarms,
    }
    return {name: value for name, value in figures.items() if not math.isnan(value)}


def _groups(faces: Sequence[ScoredBox]) -> Iterator[tuple[str, list[ScoredBox]]]:
    """Split the faces by each grouping field that varies among them. A group is named like "yaw=30"."""
    for field, default in _GROUPING_FIELDS.items():
        by_value = defaultdict(list)
        for face in faces:
            assert face.index is not None
            by_value[face.image.category(face.index, field) or default].append(face)
        if 1 < len(by_value) <= _MAX_GROUPS:
            yield from ((f"{field}={value}", by_value[value]) for value in sorted(by_value, key=_sort_key))


def _sort_key(value: str) -> tuple[float, str]:
    """Whole numbers sort by value, and come before words."""
    return (int(value), "") if value.removeprefix("-").isdecimal() else (math.inf, value)
