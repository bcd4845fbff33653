"""The shipped model keeps the figures on its card."""

import re

import numpy as np
import pytest

import corrfd
from corrfd.detection.model import model_path
from corrfd.evaluation.detection import match
from corrfd.evaluation.images import evaluate_images, rules_for
from corrfd.labels import read_coco
from corrfd.sources import read_image
from corrfd.training.dataset import set_aside

CARD = model_path("faces").with_suffix(".md").read_text("utf-8")


def recorded(row):
    return float(re.search(rf"^\| {re.escape(row)} \| ([\d.]+) \|", CARD, re.MULTILINE)[1])


@pytest.mark.parametrize(
    ("name", "min_face", "figures"),
    [
        ("wild", 40, ["recall", "dark"]),
        ("cmu-mit", 20, ["recall", "dark"]),
        ("bioid", 40, ["eyes"]),
        ("pose", 40, ["recall"]),
    ],
)
def test_figures(data, name, min_face, figures):
    images = read_coco(data / "test" / name)
    min_iou, allowed = rules_for(name, len(images))
    outcome, _ = evaluate_images(corrfd.Detector(min_face=min_face), images, min_iou)
    measured = {
        "recall": outcome.recall(allowed),
        "dark": outcome.recall(allowed, outcome.dark()),
        "eyes": outcome.eyes(),
    }
    for figure in figures:
        assert round(measured[figure], 3) >= recorded(f"{name}, {figure}")


def test_few_false_alarms_on_face_free_images_that_training_never_saw(data):
    images = list(filter(set_aside, read_coco(data / "train" / "no-faces")))
    outcome, _ = evaluate_images(corrfd.Detector(), images)
    assert sum(alarm.score >= 0.5 for alarm in outcome.false_alarms) <= 0.03 * len(images)


def test_scores_are_probabilities(data):
    detector, judged = corrfd.Detector(threshold=0.1), []
    for image in read_coco(data / "test" / "wild"):
        faces = detector.detect(read_image(image.path))
        for face, index in zip(faces, match(image, [face.box for face in faces]), strict=True):
            if index is None or not image.crowd[index]:
                judged.append((face.score, index is not None))
    scores, right = np.array(judged).T
    for low, high in [(0.1, 0.5), (0.5, 0.9), (0.9, 1.01)]:
        inside = (low <= scores) & (scores < high)
        assert right[inside].mean() == pytest.approx(scores[inside].mean(), abs=0.1)
