import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import Box
from corrfd.features.patches import Octaves
from corrfd.papers.alignment import Alignment, cut_patch, face_at


@given(st.floats(5, 200), st.floats(-1, 1), st.floats(-0.4, 0.4))
def test_five_points_give_back_size_tilt_and_side(size, tilt, nose):
    axis = cmath.rect(size, tilt)
    points = 300 + 200j + axis * np.array([-0.5, 0.5, nose + 0.6j, -0.42 + 1.08j, 0.42 + 1.08j])
    face = Alignment.from_labels(Box(0, 0, 1, 1), np.column_stack([points.real, points.imag]))
    assert (face.between_eyes, face.eye_vector) == pytest.approx((300 + 200j, axis))
    assert face.yaw * np.sign(nose) >= 80 * abs(nose) - 1e-6


def test_a_box_alone_stands_for_the_usual_face():
    face = Alignment.from_labels(face_at(40 + 30j, 12, 1).box, np.full((5, 2), np.nan))
    assert (face.between_eyes, face.eye_vector) == pytest.approx((40 + 30j, 12))


@given(st.floats(0.5, 5), st.floats(-3, 3))
def test_a_patch_has_the_point_at_its_anchor(scale, angle):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    step = cmath.rect(scale, angle)
    patch = cut_patch(Octaves(ramp), 130.5 + 120j, step, (10, 12), 3.5 + 2.5j)
    assert (patch[2, 3], patch[2, 11]) == pytest.approx((130, 130 + 8 * step.real), abs=1.1)
