"""One's own filter, for any object."""

import json
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrfd import Detector, FaceTracker
from corrfd.boxes import Box, iou
from corrfd.detection.model import load_model, save_model
from corrfd.errors import InputError
from corrfd.papers.designs import DESIGNS, PARAMETERS, SUMMARIES, design_filter
from corrfd.papers.objects import MarkedPicture, ObjectModel, train_object, train_object_from_labels
from corrfd.papers.objects.trial import CONDITIONS, try_designs


def texture(seed, shape, blur):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), blur)
    return cv2.normalize(noise, None, 30, 225, cv2.NORM_MINMAX).astype(np.uint8)


def with_logo(seed, x=60, y=50, scale=1.0, logo=0):
    """A logo of 48×32 pixels times `scale`, on a background of its own."""
    picture, (w, h) = texture(seed + 100, (160, 220), 2), (round(48 * scale), round(32 * scale))
    picture[y : y + h, x : x + w] = cv2.resize(texture(logo, (32, 48), 2), (w, h))
    return MarkedPicture(picture, [Box(x, y, w, h)])


EXAMPLES = [with_logo(n, 40 + 9 * n, 30 + 5 * n) for n in range(6)]


@pytest.fixture(scope="module")
def model():
    return train_object(EXAMPLES)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_finds_the_object_and_no_eyes(design):
    # MACE finds only what it has learnt. The last test shows what that costs.
    picture, boxes = EXAMPLES[0] if design == "mace" else with_logo(20, 120, 90)
    best = Detector(train_object(EXAMPLES, design), threshold=0).detect(picture)[0]
    assert iou(best.box, boxes) > 0.6
    assert best.eyes is None


@settings(max_examples=15)
@given(st.integers(0, 120), st.integers(0, 90), st.floats(0.7, 2), st.floats(0.3, 1))
def test_it_is_found_once_at_any_place_size_and_light(model, x, y, scale, light):
    picture, boxes = with_logo(21, x, y, scale)
    (found,) = Detector(model).detect((picture * light).astype(np.uint8))
    assert iou(found.box, boxes) > 0.7


@pytest.mark.parametrize(
    "picture", [texture(7, (160, 220), 2), np.zeros((1, 1), np.uint8), np.full((3, 300), 255, np.uint8)]
)
def test_nothing_is_found_where_it_is_not(model, picture):
    assert Detector(model).search(picture, trace=True).faces == []


def test_a_filter_from_large_photos_finds_the_object_in_small_frames():
    large = [MarkedPicture(cv2.resize(p, None, fx=6, fy=6), [np.multiply(box, 6)]) for p, (box,) in EXAMPLES]
    picture, boxes = with_logo(20)
    assert iou(Detector(train_object(large)).detect(picture)[0].box, boxes) > 0.7


@pytest.mark.parametrize("options", [{}, {"region": (30, 20, 150, 110)}, {"any_roll": True}])
def test_a_saved_model_is_an_ordinary_one(model, tmp_path, options):
    save_model(model, tmp_path / "logo.npz")
    picture, boxes = with_logo(20)
    search = pickle.loads(pickle.dumps(Detector(tmp_path / "logo.npz", **options))).search(
        picture, trace=True
    )
    assert search.faces == Detector(model, **options).detect(picture)
    assert iou([p.box for p in search.trace.peaks if p.rejected_by is None], boxes).item() > 0.7


def test_it_seeds_a_track_without_eyes(model):
    tracker = FaceTracker(detector=Detector(model))
    for step in range(8):
        picture, boxes = with_logo(20, 60 + 3 * step)
        tracks = tracker.update(picture)
        tracker.restore(tracker.snapshot())
    assert [(track.id, track.eyes, track.origin) for track in tracks] == [(1, None, "detected")]
    assert iou(tracks[0].box, boxes) > 0.7


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        ([], "at least one example"),
        ([MarkedPicture(EXAMPLES[0].picture, [(0, 0, 3, 30)])], "at least 6"),
        ([MarkedPicture(EXAMPLES[0].picture, [(0, 0, 200, 8)])], "at most 16"),
        ([MarkedPicture(EXAMPLES[0].picture, [(500, 0, 30, 30)])], "outside"),
        ([MarkedPicture(np.full((99, 99), 7, np.uint8), [(30, 30, 30, 30)])], "flat"),
    ],
)
def test_bad_examples_are_named(pictures, cause):
    with pytest.raises(InputError, match=cause):
        train_object(pictures)


def test_a_search_past_the_limit_is_refused():
    tiny = train_object([MarkedPicture(EXAMPLES[0].picture, [(50, 40, 12, 12)])])
    with pytest.raises(InputError, match="give a region"):
        Detector(tiny).detect(np.zeros((4000, 4000), np.uint8))


@pytest.mark.parametrize(
    "damage",
    [
        {"shape": [1e9, 1]},
        {"shape": [9, 9]},
        {"smallest": float("nan")},
        {"responses": [0.4, 0.4]},
        {"design": 1},
    ],
)
def test_a_damaged_header_is_refused(model, damage):
    header, arrays = model.pack()
    with pytest.raises(ValueError, match=r"its|design"):
        ObjectModel.unpack(header | damage, arrays)


def test_labels_of_several_categories_need_the_name_of_one(tmp_path):
    images, annotations = [], []
    for n in range(8):
        picture, (box,) = with_logo(n, logo=n % 2)
        cv2.imwrite(tmp_path / f"{n}.png", picture)
        images.append({"id": n, "file_name": f"{n}.png", "width": 220, "height": 160})
        annotations.append({"image_id": n, "bbox": box, "category_id": n % 2})
    categories = [{"id": 0, "name": "ours"}, {"id": 1, "name": "theirs"}]
    labels = {"images": images, "annotations": annotations, "categories": categories}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    with pytest.raises(InputError, match="'ours', 'theirs'"):
        train_object_from_labels([tmp_path])
    save_model(train_object_from_labels([tmp_path], category="theirs"), tmp_path / "theirs.npz")
    detector = Detector(load_model(tmp_path / "theirs.npz"))
    assert [len(detector.detect(with_logo(30, logo=logo).picture)) for logo in (0, 1)] == [0, 1]


@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_is_explained_and_takes_just_its_parameters(design):
    patches = np.random.default_rng(0).normal(size=(3, 16, 16))
    assert SUMMARIES[design]
    for name, designs in PARAMETERS.items():
        same = np.allclose(design_filter(design, patches), design_filter(design, patches, **{name: 0.5}))
        assert same == (design not in designs)


def test_the_trial_shows_what_mace_pays_for_its_sharpness():
    far = [with_logo(n, 100, 70, 1.1) for n in range(20, 24)]
    trials = try_designs(EXAMPLES, far)
    mace, mosse = (trials[design].outcomes for design in ("mace", "mosse"))
    assert tuple(mosse) == CONDITIONS
    assert [outcome.hits for outcome in mosse.values()] == [6, 4, 4, 4]
    assert mace["Far, with noise"].psr < min(mosse["Far, with noise"].psr, mace["Learnt frames"].psr)
