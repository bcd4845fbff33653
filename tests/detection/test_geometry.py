import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import iou
from corrfd.detection.geometry import ROLL, to_boxes, to_geometry
from corrfd.detection.suppression import non_maximum_suppression


@given(st.integers(0, 999))
def test_geometries_and_boxes_convert_both_ways(seed):
    boxes = np.random.default_rng(seed).uniform(1, 300, (5, 4))
    np.testing.assert_allclose(to_boxes(to_geometry(boxes)), boxes, atol=1e-3)


@given(st.floats(20, 90), st.floats(20, 90))
def test_the_box_of_a_face_that_lies_down_has_its_sides_swapped(w, h):
    geometries = to_geometry(np.array([[0, 0, w, h]]))
    geometries[:, ROLL] = np.pi / 2
    np.testing.assert_allclose(to_boxes(geometries)[0, 2:], (h, w), rtol=1e-4)


@given(st.integers(0, 150), st.floats(0.3, 0.7))
def test_suppression_is_greedy(count, overlap):
    rng = np.random.default_rng(count)
    geometries = to_geometry(
        np.column_stack([rng.uniform(0, 200, (count, 2)), rng.uniform(25, 70, (count, 2))])
    )
    scores, overlaps, kept = rng.random(count), iou(to_boxes(geometries), to_boxes(geometries)), []
    for n in np.argsort(-scores):
        if all(overlaps[n, k] <= overlap for k in kept):
            kept.append(n)
    assert non_maximum_suppression(geometries, scores, overlap).tolist() == kept
