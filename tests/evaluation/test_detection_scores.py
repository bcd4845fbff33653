from pathlib import Path

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.evaluation.detection import match, score_detections
from corrfd.labels import LabelledImage

GREY = np.tile(np.arange(200, dtype=np.uint8), (100, 1))


def labelled(boxes, crowd=(), eyes=None):
    points = np.full((len(boxes), 5, 2), np.nan)
    if eyes:
        points[0, :2] = eyes
    flags = np.isin(np.arange(len(boxes)), crowd)
    return LabelledImage(
        Path("a.png"), 200, 100, np.array(boxes, float).reshape(-1, 4), flags, points, [{}] * len(boxes), {}
    )


def face(x, score, eyes=((0, 0), (1, 0))):
    return Face(Box(x, 0, 20, 20), score, eyes)


def test_a_face_is_taken_once_and_crowds_count_neither_way():
    image = labelled([(0, 0, 20, 20), (100, 0, 20, 20)], crowd=[1])
    found = [face(x, 1).box for x in (9, 8, 0, 113, 113, 114)]
    assert match(image, found) == [None, 0, None, 1, 1, None]
    assert match(image, found[:1], 0.25) == [0]


def test_recall_is_read_at_the_allowed_false_alarms():
    image = labelled([(x, 0, 20, 20) for x in (0, 40, 80, 120)])
    found = [face(0, 0.5), face(40, 0.9), face(80, 0.7), face(160, 0.8), face(180, 0.5)]
    outcome = score_detections([(image, GREY, found)] + [(labelled([]), GREY, [])] * 9)
    assert [outcome.recall(n) for n in (0, 1, 2, None)] == [0.25, 0.5, 0.75, 0.5]
    assert [dark.box.x for dark in outcome.dark()] == [0]


def test_eyes_are_judged_on_the_top_detection():
    image = labelled([(0, 0, 20, 20)], eyes=[(5, 8), (15, 8)])
    near, far = ((5.9, 8), (15.9, 8)), ((5, 9.1), (15, 9.1))
    found = [[face(0, 0.9, near)], [face(0, 0.5, near), face(50, 0.9, far)], [], [face(0, 0.6, near)]]
    assert score_detections((image, GREY, faces) for faces in found).eyes() == 0.5
