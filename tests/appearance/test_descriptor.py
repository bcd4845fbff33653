import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd import Box
from corrfd.appearance.descriptor import SURELY_SAME, describe, similarity
from corrfd.appearance.heads import roll_of
from corrfd.labels import read_coco
from stage import backdrop, face_box, render

HOME = face_box(200, 170)


def alike(first, second):
    return similarity(first, second).item()


def test_a_person_is_the_same_elsewhere_and_a_stranger_is_not():
    first, there = describe(render(("collins", HOME)), [HOME]), face_box(300, 150, 110)
    assert alike(first, describe(render(("collins", there), seed=1), [there])) > SURELY_SAME
    assert alike(first, describe(render(("hopper", HOME), behind=backdrop()), [HOME])) < SURELY_SAME / 2


def test_a_face_that_lies_on_its_side_is_the_same():
    image = render(("collins", HOME))
    lying = Box(len(image) - HOME.y - HOME.h, HOME.x, HOME.h, HOME.w)
    turned = describe(cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), [lying], [math.pi / 2])
    assert alike(describe(image, [HOME]), turned) > 0.95


def test_other_clothes_count_against_a_face():
    image = cv2.cvtColor(render(("collins", HOME)), cv2.COLOR_GRAY2BGR)
    in_red = cv2.rectangle(image.copy(), (140, 225, 120, 60), (20, 20, 200), -1)
    assert 0.9 < alike(describe(image, [HOME]), describe(in_red, [HOME])) < 0.98


@given(st.floats(-100, 500), st.floats(-100, 400), st.floats(1, 900), st.floats(-4, 4))
def test_any_box_is_like_itself_in_grey_and_in_colour(x, y, height, roll):
    faces = [face_box(x, y, height)], [roll]
    with_alpha = describe(cv2.cvtColor(backdrop(), cv2.COLOR_GRAY2BGRA), *faces)
    assert alike(describe(backdrop(), *faces), with_alpha) == pytest.approx(1, abs=0.02)


@given(st.floats(-3, 3), st.floats(-1.5, 1.5))
def test_the_roll_is_the_one_nearest_to_the_last(roll, error):
    eyes = tuple(sorted((side * math.cos(roll), side * math.sin(roll)) for side in (-15, 15)))
    assert roll_of(HOME, eyes, roll + error) == pytest.approx(roll, abs=1e-6)


def test_training_is_seeded(tmp_path):
    pytest.importorskip("torch", reason="training from nothing needs the extra `train`")
    from corrfd.training.descriptor.recipe import train_descriptor

    labels = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "face"}]}
    for n, name in enumerate(["collins", "hopper"]):
        cv2.imwrite(tmp_path / f"{name}.png", render((name, HOME)))
        labels["images"].append(
            {"id": n, "file_name": f"{name}.png", "width": 480, "height": 360, "person": name}
        )
        labels["annotations"].append({"id": n, "image_id": n, "category_id": 1, "bbox": HOME})
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    first, again, other = (
        train_descriptor(read_coco(tmp_path), tmp_path / f"{n}.pt", seed=seed, steps=2).layers[0].weights
        for n, seed in enumerate((0, 0, 1))
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
