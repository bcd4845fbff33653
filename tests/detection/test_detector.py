import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd.boxes import Box, iou
from corrfd.detection.explain import best_response, explain
from corrfd.detection.results import REMEMBERED
from corrfd.errors import InputError


@pytest.fixture(scope="module")
def detector():
    return corrfd.Detector()


@pytest.fixture(scope="module")
def scene():
    with corrfd.open_source("demo") as demo:
        return demo.read(0).image, list(demo.boxes(0).values())


def boxes(faces):
    return [face.box for face in faces]


def placed(scene, height, centre, size, degrees=0):
    """The scene's first face at a height, place and roll in a frame of a size."""
    image, (box, *_) = scene
    warp = cv2.getRotationMatrix2D(box.centre, degrees, height / box.h)
    warp[:, 2] += np.subtract(centre, box.centre)
    picture = cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE)
    return picture, Box.around(*centre, box.w * height / box.h, height).clipped(*size)


def test_each_face_gets_one_box_with_its_eyes_inside(detector, scene):
    image, truth = scene
    faces = detector.detect(image)
    assert len(faces) == len(truth)
    assert (iou(truth, boxes(faces)).max(axis=1) > 0.6).all()
    for face in faces:
        (x, y, w, h), ((left, y1), (right, y2)) = face.box, face.eyes
        assert x < left < right < x + w
        assert y < min(y1, y2) <= max(y1, y2) < y + 0.6 * h
        assert 0.5 <= face.score <= 1


@given(st.floats(40, 200), st.floats(-30, 30), st.floats(100, 220))
def test_a_face_is_found_at_any_size_and_roll(detector, scene, height, degrees, x):
    picture, box = placed(scene, height, (x, 120), (320, 240), degrees)
    assert iou(box, boxes(detector.detect(picture))).max(initial=0) > 0.5


@pytest.mark.parametrize(
    ("height", "centre"), [(240, (160, 120)), (100, (15, 120)), (100, (160, 25)), (100, (305, 120))]
)
def test_a_face_that_fills_the_frame_or_is_cut_by_its_edge(detector, scene, height, centre):
    picture, box = placed(scene, height, centre, (320, 240))
    assert iou(box, boxes(detector.detect(picture))).max(initial=0) > 0.5


@pytest.mark.parametrize(
    "model", ["faces", Path(__file__).with_name("format-1.npz")], ids=["two turns", "four"]
)
@pytest.mark.parametrize("degrees", [0, 90, 110, 180, 200, 270])
def test_any_roll_finds_a_face_once_at_any_angle(scene, model, degrees):
    picture, box = placed(scene, 90, (201, 103), (321, 243), degrees)
    search = corrfd.Detector(model, any_roll=True, region=(110, 10, 190, 190)).search(picture, trace=True)
    (face,) = search.faces
    assert face.box.centre == pytest.approx(box.centre, abs=10)
    # The eyes lie above the middle of the face, whichever way that is.
    up = -np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))
    assert 3 < (np.mean(face.eyes, axis=0) - box.centre) @ up < 20
    (peak,) = (peak for peak in search.trace.peaks if peak.rejected_by is None)
    level = search.trace.levels[peak.level]
    assert level.surfaces[peak.filter, *level.sample(*peak.position)] == pytest.approx(peak.value, abs=0.05)


def test_dark_and_blurred_faces(detector, scene):
    image, truth = scene
    for changed in (image // 8, cv2.GaussianBlur(image, (0, 0), truth[0].h / 25)):
        assert (iou(truth, boxes(detector.detect(changed))).max(axis=1, initial=0) > 0.5).all()


def test_no_cap_drops_faces_from_a_crowd(detector, scene):
    tile, _ = placed(scene, 48, (38, 42), (76, 84))
    assert len(detector.detect(np.tile(tile, (15, 20, 1)))) == 300


@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([0, 255, None]))
def test_tiny_flat_and_noisy_images_have_no_face(detector, rows, columns, level):
    noise = np.random.default_rng(rows).integers(0, 256, (rows, columns), np.uint8)
    assert detector.search(noise if level is None else np.full_like(noise, level), trace=True).faces == []


def test_every_kind_of_array_gives_the_same_faces(detector, scene):
    image, _ = scene
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    frozen = grey.copy()
    frozen.flags.writeable = False
    strided = np.repeat(image, 2, axis=1)[:, ::2]
    for same in (
        grey,
        grey[..., None],
        frozen,
        strided,
        np.asfortranarray(grey),
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
    ):
        assert detector.detect(same) == detector.detect(image)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "cv2.imread"),
        ("photo.jpg", "NumPy array"),
        (np.zeros((9, 9), np.float32), "uint8"),
        (np.zeros((3, 9, 9), np.uint8), "shape"),
        (np.zeros((0, 9), np.uint8), "shape"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit of 250 megapixels"),
    ],
)
def test_anything_else_is_refused_with_its_cause(detector, image, cause):
    with pytest.raises(InputError, match=cause):
        detector.detect(image)


@pytest.mark.parametrize(
    "options",
    [{"min_face": 0}, {"min_face": "40"}, {"threshold": 50}, {"region": (0, 0, 0, 5)}, {"model": 3}],
)
def test_wrong_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        corrfd.Detector(**options)


def test_a_region_limits_the_search_and_keeps_the_frames_coordinates(scene):
    image, (box, *_) = scene
    inside = corrfd.Detector(region=Box.around(*box.centre, 1.8 * box.w, 1.8 * box.h))
    (face,) = inside.detect(image)
    assert iou(box, face.box) > 0.6
    assert explain(inside.trace(image), *box.centre).peak.rejected_by is None
    with pytest.raises(InputError, match="outside"):
        corrfd.Detector(region=(5000, 0, 10, 10)).detect(image)


def test_detectors_pickle_and_are_shared_by_threads(detector, scene):
    image, _ = scene
    copy = pickle.loads(pickle.dumps(detector))
    with ThreadPoolExecutor(4) as pool:
        assert all(faces == detector.detect(image) for faces in pool.map(copy.detect, [image] * 12))


def test_a_trace_accounts_for_every_peak_and_changes_nothing(detector, scene):
    image, _ = scene
    search = detector.search(image, trace=True)
    trace = search.trace
    assert search.faces == detector.detect(image)
    assert sum(peak.rejected_by is None for peak in trace.peaks) == len(search.faces)
    for peak in trace.peaks:
        level = trace.levels[peak.level]
        assert level.surfaces[peak.filter, *level.sample(*peak.position)] == pytest.approx(
            peak.value, abs=0.05
        )
        if peak.rejected_by in trace.thresholds:
            assert list(peak.scores)[-1] == peak.rejected_by
            assert peak.scores[peak.rejected_by] < trace.thresholds[peak.rejected_by]


def test_the_best_response_is_registered_to_the_face(detector, scene):
    picture, box = placed(scene, 90, (201, 103), (320, 240))
    best = best_response(detector.trace(picture))
    row, column = np.unravel_index(best.surfaces[0].argmax(), best.surfaces[0].shape)
    assert best.position(row, column) == pytest.approx(box.centre, abs=10)


def test_a_blank_place_is_explained_by_the_bank(detector):
    assert explain(detector.trace(np.full((200, 200), 90, np.uint8)), 100, 100).peak.rejected_by == "bank"


def test_without_the_verifier_the_scores_rank_the_faces_above_other_peaks(scene):
    image, truth = scene
    peaks = corrfd.Detector(verify=False, threshold=0).detect(image)
    assert len({peak.score for peak in peaks}) == len(peaks) > len(truth)
    assert (iou(truth, boxes(peaks[: len(truth)])).max(axis=1) > 0.6).all()


def test_on_video_clutter_is_remembered_for_a_while_and_faces_never(detector, scene):
    image, _ = scene
    first = detector.search(image)
    again = detector.search(image, memory=first.memory, trace=True)
    assert any(peak.rejected_by == REMEMBERED for peak in again.trace.peaks)
    assert (iou(boxes(first.faces), boxes(again.faces)).max(axis=1) > 0.9).all()
    for _ in range(16):
        again = detector.search(np.zeros((8, 8), np.uint8), memory=again.memory)
    assert len(again.memory) == 0


def test_the_engine_imports_neither_qt_nor_pytorch():
    code = "import corrfd, sys; corrfd.FaceTracker(); print({'PySide6', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
