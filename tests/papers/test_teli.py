import json

import cv2
import numpy as np
import pytest

from corrfd import Detector
from corrfd.boxes import iou
from corrfd.detection.model import load_model
from corrfd.errors import InputError
from corrfd.labels import read_coco
from corrfd.papers.alignment import face_at
from corrfd.papers.designs import DESIGNS
from corrfd.papers.teli import correlation, methods
from corrfd.papers.teli.bank import TEMPLATE
from corrfd.papers.teli.training import train_bank
from corrfd.sources import read_image


@pytest.fixture(scope="module")
def bank():
    return load_model("teli").bank


def test_the_bank_has_13_sizes_and_3_poses(bank):
    assert [np.log2(member.eye_distance) for member in bank[::3]] == pytest.approx(np.arange(4, 7.1, 0.25))
    assert [member.pose for member in bank] == ["left", "frontal", "right"] * 13


def test_ncc_agrees_with_template_matching(bank, clutter, monkeypatch):
    monkeypatch.setattr(methods, "ENERGY_FLOOR", 1e-6)
    grey, member = clutter(np.random.default_rng(0), (120, 150)), bank[4]
    up, down, left, right = member.margins(TEMPLATE)
    expected = cv2.matchTemplate(
        np.log1p(grey, dtype=np.float32), member.resampled(TEMPLATE), cv2.TM_CCOEFF_NORMED
    )
    (peak,) = methods.peaks_by_ncc(grey, [member])
    assert peak.surface[up:-down, left:-right] == pytest.approx(expected, abs=1e-3)


def test_the_whole_bank_shares_one_forward_transform(bank, monkeypatch):
    grey, calls, forward = np.zeros((250, 250), np.uint8), [], correlation.to_spectrum
    methods.peaks_by_psr(grey, bank)  # the filters' own spectra are kept
    monkeypatch.setattr(correlation, "to_spectrum", lambda image: calls.append(image) or forward(image))
    assert len(methods.peaks_by_psr(grey, bank)) == 39
    assert len(calls) == 1


def test_blocks_give_the_surfaces_of_one_transform(bank, clutter, monkeypatch):
    picture = clutter(np.random.default_rng(0), (250, 700)).astype(np.float32) - 110
    filters = bank[1], bank[19]
    whole = correlation.correlate_bank(picture, filters, TEMPLATE)
    monkeypatch.setattr(correlation, "_TRANSFORM_SIDES", (256, 384))
    for member, one, joined in zip(
        filters, whole, correlation.correlate_bank(picture, filters, TEMPLATE), strict=True
    ):
        inner = np.s_[:, 100 // member.stride : -100 // member.stride]
        assert np.abs(one - joined)[inner].max() < 0.01 * np.abs(one).max()


@pytest.mark.parametrize("size", [23, 45, 90])
def test_a_planted_face_is_found_at_its_place_and_size(size, draw_face):
    (best, *_) = Detector("teli").detect(draw_face(np.full((340, 340), 150, np.uint8), 160, 140, size))
    assert np.mean(best.eyes, axis=0) == pytest.approx((160, 140), abs=0.12 * size)
    assert iou(best.box, face_at(160 + 140j, size, 1).box) > 0.6


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_trains_a_bank_from_boxes_alone(design, cartoons, draw_face, clutter):
    picture = draw_face(clutter(np.random.default_rng(1), (200, 200)), 110, 80, 32)
    (best, *_) = Detector(train_bank([cartoons], design), threshold=0).detect(picture)
    assert iou(best.box, face_at(110 + 80j, 32, 1).box) > 0.6


def test_only_the_best_peak_is_reported_unless_all_are_asked_for(demo):
    best, every = (Detector("teli", threshold=0, verify=verify).detect(demo[0]) for verify in (True, False))
    assert len(every) > 1
    assert best == every[:1]


def test_too_few_faces_are_refused(cartoons):
    labels = json.loads((cartoons / "labels.json").read_text())
    (cartoons / "few.json").write_text(json.dumps(labels | {"annotations": labels["annotations"][:3]}))
    with pytest.raises(InputError, match="too few faces"):
        train_bank([cartoons / "few.json"])


def test_a_search_past_the_limit_is_refused():
    with pytest.raises(InputError, match="raise min_face"):
        Detector("teli", min_face=10).detect(np.zeros((2000, 2000), np.uint8))


def test_the_best_box_is_the_face_in_the_studio(data):
    detector, images = Detector("teli", threshold=0), read_coco(data / "test/studio")[::10]
    hits = [iou(detector.detect(read_image(i.path))[0].box, i.boxes).max() >= 0.25 for i in images]
    assert np.mean(hits) >= 0.9
