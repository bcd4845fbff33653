"""The shipped model keeps the figures on its card, within the margins in guarded_figures.toml."""

import numpy as np
import pytest

import corrfd
from benchmarks import hard_cases
from corrfd.evaluation.detection import match
from corrfd.evaluation.examples import set_aside
from corrfd.evaluation.images import evaluate_images
from corrfd.labels import read_coco
from corrfd.sources import read_image
from guarded import assert_holds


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
    scores, _ = evaluate_images(corrfd.Detector(min_face=min_face), images)
    measured = {
        "recall": scores.recall(),
        "dark": scores.recall(among=scores.dark()),
        "eyes": scores.eyes(),
    }
    for figure in figures:
        assert_holds("detection", f"{name}_{figure}", measured[figure])


def test_close_ups_animals_and_rolled_faces(data):
    measured = hard_cases.figures(data)
    for figure in ("close-ups_worst", "animals", "rolled_60", "any_roll"):
        assert_holds("detection", figure, measured[figure])


def test_the_bank_alone(data):
    scores, _ = evaluate_images(corrfd.Detector(verify=False), read_coco(data / "test/wild"))
    assert_holds("detection", "wild_bank_alone", scores.recall())


def test_few_false_alarms_on_face_free_images_that_training_never_saw(data):
    images = list(filter(set_aside, read_coco(data / "train" / "no-faces")))
    scores, _ = evaluate_images(corrfd.Detector(), images)
    assert sum(alarm.score >= 0.5 for alarm in scores.false_alarms) <= 0.03 * len(images)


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
