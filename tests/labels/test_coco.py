import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.errors import InputError
from corrfd.labels import LabelRules, read_coco

IMAGE = {"id": 7, "file_name": "a.jpg", "width": 64, "height": 48, "person": "Ada"}
FACE = {"image_id": 7, "bbox": [1, 2, 3, 4], "keypoints": [5, 6, 2, 0, 0, 0], "yaw": 30}


def saved(folder, images=(IMAGE,), annotations=(FACE,), **others):
    text = json.dumps({"images": images, "annotations": annotations, **others})
    (folder / "labels.json").write_text(text, encoding="utf-8-sig")
    return folder


def test_annotations_are_gathered_by_image(tmp_path):
    crowd = {"image_id": "7", "bbox": [5, 6, 7, 8], "iscrowd": 1}
    first, second = read_coco(saved(tmp_path, [IMAGE, {**IMAGE, "id": 8}], [FACE, crowd]))
    assert (first.path, first.width, first.height, first.info) == (
        tmp_path / "a.jpg",
        64,
        48,
        {"person": "Ada"},
    )
    assert (first.boxes.tolist(), first.crowd.tolist()) == ([[1, 2, 3, 4], [5, 6, 7, 8]], [False, True])
    assert first.keypoints[0, 0].tolist() == [5, 6]
    assert np.isfinite(first.keypoints).sum() == 2
    assert first.attributes == [{"yaw": 30}, {}]
    assert (second.boxes.shape, second.keypoints.shape) == ((0, 4), (0, 5, 2))


def test_a_bare_name_is_found_in_the_images_folder(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "a.jpg").touch()
    assert read_coco(saved(tmp_path) / "labels.json")[0].path == tmp_path / "images" / "a.jpg"


@pytest.mark.parametrize(
    ("images", "annotations", "message"),
    [
        ([IMAGE], [{"image_id": 7}], r'annotations\[0\] has no "bbox"'),
        ([IMAGE], [FACE, {**FACE, "image_id": 9}], r"annotations\[1\]: no image has the id 9"),
        ([IMAGE], [{**FACE, "bbox": [1, 2, 3]}], "bbox must be four numbers"),
        ([IMAGE], [{**FACE, "keypoints": [0] * 51}], "at most 5 points"),
        ([IMAGE, IMAGE], [], "another image has the id 7"),
        (None, [], "not a COCO file"),
    ],
)
def test_faults_are_named(tmp_path, images, annotations, message):
    with pytest.raises(InputError, match=message):
        read_coco(saved(tmp_path, images, annotations))


@given(
    key=st.sampled_from([*IMAGE, *FACE, "iscrowd"]),
    value=st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=6),
)
def test_any_value_is_read_or_refused_by_name(tmp_path_factory, key, value):
    folder = saved(tmp_path_factory.mktemp("coco"), [{**IMAGE, key: value}], [{**FACE, key: value}])
    try:
        assert np.isfinite(read_coco(folder)[0].boxes).all()
    except InputError as error:
        assert "labels.json" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("info", "rules"),
    [
        (None, LabelRules(True, 0.4, None)),
        ({"year": 2020, "all_faces_labelled": False}, LabelRules(False, 0.4, None)),
        ({"match_iou": 0.25, "false_alarms": 50}, LabelRules(True, 0.25, 50)),
    ],
)
@pytest.mark.parametrize("folder", ["portraits", "pose", "cmu-mit"])
def test_rules_come_from_info_and_not_from_the_folder_name(tmp_path, folder, info, rules):
    (tmp_path / folder).mkdir()
    assert read_coco(saved(tmp_path / folder, info=info))[0].rules == rules


@pytest.mark.parametrize(
    "info",
    [
        *({"all_faces_labelled": value} for value in ("false", 0, None)),
        *({"match_iou": value} for value in (0, 40, "0.4", True, float("nan"))),
        *({"false_alarms": value} for value in (-1, 0.1, "50", True, float("inf"))),
        {"false_alarms": 5, "all_faces_labelled": False},
    ],
)
def test_a_bad_rule_is_named(tmp_path, info):
    with pytest.raises(InputError, match=f"labels.json, info: {next(iter(info))} "):
        read_coco(saved(tmp_path, info=info))


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([1, 1.0, True, " 1 ", "1.0"], "1"),
        (["East Asian", "East\xa0Asian ", "East Asian\0"], "East Asian"),
        ([None, "", " "], ""),
    ],
)
def test_a_category_reads_the_same_however_it_is_typed(tmp_path, values, text):
    (image,) = read_coco(saved(tmp_path, annotations=[{**FACE, "group": value} for value in values]))
    assert {image.category(index, "group") for index in range(len(values))} == {text}
    assert (image.category(0, "person"), image.category(0, "absent")) == ("Ada", "")
