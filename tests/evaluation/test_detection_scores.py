from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.evaluation.detection import match, score_detections
from corrfd.evaluation.images import summarise
from corrfd.evaluation.sheets import recall_curve
from corrfd.labels import LabelledImage, LabelRules

GREY = np.tile(np.arange(200, dtype=np.uint8), (100, 1))


def labelled(boxes, crowd=(), eyes=None, group=None, **rules):
    points = np.full((len(boxes), 5, 2), np.nan)
    if eyes:
        points[0, :2] = eyes
    flags = np.isin(np.arange(len(boxes)), crowd)
    boxes, info = np.array(boxes, float).reshape(-1, 4), {"group": group} if group else {}
    return LabelledImage(
        Path("a.png"), 200, 100, boxes, flags, points, [{}] * len(boxes), info, LabelRules(**rules)
    )


def face(x, score, eyes=((0, 0), (1, 0))):
    return Face(Box(x, 0, 20, 20), score, eyes)


def test_a_face_is_taken_once_and_crowds_count_neither_way():
    image = labelled([(0, 0, 20, 20), (100, 0, 20, 20)], crowd=[1])
    found = [face(x, 1).box for x in (9, 8, 0, 113, 113, 114)]
    assert match(image, found) == [None, 0, None, 1, 1, None]
    assert match(labelled([(0, 0, 20, 20)], match_iou=0.25), found[:1]) == [0]


def test_recall_is_read_at_the_allowed_false_alarms():
    image = labelled([(x, 0, 20, 20) for x in (0, 40, 80, 120)])
    found = [face(0, 0.5), face(40, 0.9), face(80, 0.7), face(160, 0.8), face(180, 0.5)]
    scores = score_detections([(image, GREY, found)] + [(labelled([]), GREY, [])] * 9)
    assert [scores.recall(n) for n in (0, 1, 2, None)] == [0.25, 0.5, 0.75, 0.5]
    assert [dark.box.x for dark in scores.dark()] == [0]


def test_eyes_are_judged_on_the_top_detection():
    image = labelled([(0, 0, 20, 20)], eyes=[(5, 8), (15, 8)])
    near, far = ((5.9, 8), (15.9, 8)), ((5, 9.1), (15, 9.1))
    found = [[face(0, 0.9, near)], [face(0, 0.5, near), face(50, 0.9, far)], [], [face(0, 0.6, near)]]
    assert score_detections((image, GREY, faces) for faces in found).eyes() == 0.5


@pytest.mark.parametrize(("stated", "allowed"), [(None, 2), (0, 0), (50, 50)])
def test_the_label_file_sets_the_false_alarms_allowed(stated, allowed):
    scores = score_detections([(labelled([], false_alarms=stated), GREY, [])] * 29)
    assert scores.allowed_false_alarms == allowed


def test_a_detection_without_a_label_is_no_error_where_not_all_faces_are_labelled():
    eyes = ((5, 8), (15, 8))
    image = labelled([(0, 0, 20, 20)], eyes=eyes, all_faces_labelled=False)
    found = [[face(100, 0.9), face(0, score, eyes)] for score in (0.5, 0.4)]
    assert summarise(score_detections((image, GREY, faces) for faces in found), 0.5) == {
        "images": 2,
        "faces": 2,
        "eyes": 1,
        "threshold": 0.5,
        "recall_at_threshold": 0.5,
        "dark_at_threshold": 0.5,
    }


def test_recall_is_split_by_the_group_of_the_image():
    cases = [("a", 0.9), ("a", 0.3), ("b", 0.1), (None, 0.6)]
    results = [(labelled([(0, 0, 20, 20)], group=g), GREY, [face(0, s), face(99, 0.2)]) for g, s in cases]
    figures = summarise(score_detections(results), 0.5)
    assert {name: value for name, value in figures.items() if "group" in name} == {
        "recall_at_group=a": 1,
        "recall_at_group=b": 0,
        "recall_at_group=none": 1,
        "recall_at_threshold_and_group=a": 0.5,
        "recall_at_threshold_and_group=b": 0,
        "recall_at_threshold_and_group=none": 1,
    }


@given(st.lists(st.tuples(st.sampled_from(range(0, 200, 20)), st.sampled_from([0, 0.2, 0.5, 1]))))
def test_recall_is_the_best_of_any_threshold_within_the_allowance(found):
    image = labelled([(x, 0, 20, 20) for x in (0, 40, 80)], false_alarms=2)
    scores = score_detections([(image, GREY, [face(*each) for each in found])])
    fitting = [t for t in (0, 0.2, 0.5, 1, 2) if sum(alarm.score >= t for alarm in scores.false_alarms) <= 2]
    assert scores.recall() == max(map(scores.recall_at, fitting))


def test_the_curve_lies_higher_for_a_better_detector():
    def curve_row(found):
        picture = recall_curve(score_detections([(labelled([(0, 0, 20, 20)]), GREY, found)]))
        return np.median(np.nonzero(np.ptp(picture, axis=2) > 100)[0]) / len(picture)

    assert curve_row([face(0, 0.9)]) < 0.1
    assert curve_row([]) > 0.8
