import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from corrfd import Detector
from corrfd.boxes import iou
from corrfd.detection.model import load_model
from corrfd.errors import InputError
from corrfd.evaluation.detection import score_detections
from corrfd.evaluation.examples import load_examples
from corrfd.papers.alignment import face_at
from corrfd.papers.popovici import gaussian, haar, training
from corrfd.papers.popovici.boosting import GAUSSIAN, HAAR, boost, votes
from corrfd.papers.popovici.cascade import BoostedCascade
from corrfd.papers.popovici.merging import merge
from corrfd.papers.popovici.sampling import NegativeMiner
from corrfd.papers.popovici.window import COLUMNS, PIXELS, ROWS, normalise

seeds = st.integers(0, 2**32 - 1)


def kernel(x=7.5, y=10.5, angle=0, radius=3000, across=1, along=3):
    return gaussian.kernels(np.array([[x, y, angle, radius, across, along]], np.float32)).reshape(
        ROWS, COLUMNS
    )


def test_a_haar_feature_is_rectangles_of_opposite_sign():
    expected = np.zeros((ROWS, COLUMNS))
    expected[4:9, 1:10] = np.repeat([1, -2, 1], 3)
    assert (haar.kernels(np.array([[2, 1, 4, 3, 5]])).reshape(ROWS, COLUMNS) == expected).all()
    assert not haar.kernels(haar.every_feature()[::37]).sum(axis=1).any()


def test_a_straight_gaussian_filter_is_equation_6():
    y, x = np.mgrid[-10:10, -7:8] / np.array([3, 2])[:, None, None]
    assert kernel(across=2) == pytest.approx(x * np.exp(-abs(x) - y**2), abs=2e-3)


def test_gaussian_filters_translate_rotate_and_bend():
    assert kernel(x=9.5, y=11.5)[1:, 2:] == pytest.approx(kernel()[:-1, :-2], abs=1e-3)
    assert kernel(angle=np.pi / 2)[3:18] == pytest.approx(np.rot90(kernel()[3:18]), abs=2e-3)
    # The edge of a bent filter follows a circle: (2, ±4) lies on the one of radius 5 about (5, 0).
    assert kernel(radius=5, along=6)[[6, 14], 9] == pytest.approx(0, abs=1e-5)
    assert (kernel(along=6)[[6, 14], 9] > 0.1).all()


@given(seeds, st.integers(ROWS, 130), st.integers(COLUMNS, 70))
def test_the_scan_agrees_with_the_features_applied_to_each_window(seed, height, width):
    rng = np.random.default_rng(seed)
    level = rng.integers(0, 256, (height, width), np.uint8)
    windows = normalise(sliding_window_view(level, (ROWS, COLUMNS)).reshape(-1, PIXELS))
    cascade = BoostedCascade()
    for family, size, share in ((HAAR, 9, 0.95), (HAAR, 5, 0.9), (GAUSSIAN, 7, 0.97), (GAUSSIAN, 2, 0.99)):
        features, stumps = family.draw(size, rng), rng.normal(size=(size, 3)).astype(np.float32)
        scores = cascade.with_stage(features, stumps, 0).stage_scores(windows)[:, -1]
        cascade = cascade.with_stage(features, stumps, np.quantile(scores, share, method="lower") - 1e-3)
    scores = cascade.stage_scores(windows)
    passed = np.cumprod(scores >= cascade.thresholds, axis=1).sum(axis=1)
    last = scores[np.arange(len(scores)), np.minimum(passed, 3)]
    found, found_scores = cascade.scan(level)
    # Rounding may tip a response that lies on a stump's threshold.
    assert ((found.ravel() != passed) | (abs(found_scores.ravel() - last) > 1e-4)).sum() <= 2


@pytest.fixture(scope="module")
def overlapping_classes():
    rng = np.random.default_rng(0)
    is_face = np.arange(3000) % 2 == 0
    windows = normalise(20 * (rng.normal(size=(3000, PIXELS)) + 2 * is_face[:, None] * kernel().ravel()))
    return windows, is_face


@pytest.mark.parametrize("family", [HAAR, GAUSSIAN])
def test_boosting_lowers_the_loss_in_every_round_and_generalises(family, overlapping_classes):
    windows, is_face = overlapping_classes
    features, stumps = boost(windows[:2000], is_face[:2000], family, 16, np.random.default_rng(0))
    margins = votes(windows, family.kernels(features), stumps).cumsum(axis=1) * (2 * is_face[:, None] - 1)
    assert (np.diff(np.exp(-margins[:2000]).mean(axis=0)) < 0).all()
    assert (margins[2000:, -1] > 0).mean() > 0.8


def test_asymmetry_trades_misses_for_false_alarms(overlapping_classes):
    windows, is_face = overlapping_classes
    misses = []
    for asymmetry in (1, 10):
        features, stumps = boost(windows, is_face, HAAR, 8, np.random.default_rng(0), asymmetry=asymmetry)
        misses.append((votes(windows[is_face], HAAR.kernels(features), stumps).sum(axis=1) < 0).mean())
    assert misses[1] < misses[0] / 2


def test_overlapping_hits_are_averaged_and_others_kept_apart():
    hits = np.array([[50, 50, 10], [52, 51, 12], [90, 50, 10.0]])
    averages, evidence = merge(hits, np.array([1, 3, 2.0]))
    assert averages == pytest.approx(np.array([[51.5, 50.75, 11.5], [90, 50, 10]]))
    assert evidence == pytest.approx([4, 2])


def test_mined_windows_are_those_that_the_cascade_accepts(cartoons):
    miner = NegativeMiner(load_examples([cartoons]), np.random.default_rng(0))
    for stages in (0, 3):
        cascade = load_model("popovici").cascade.first_stages(stages)
        windows = miner.accepted_by(cascade, 200)
        assert len(windows) >= 200
    assert (cascade.stage_scores(normalise(windows)) >= cascade.thresholds).all()


def test_a_trained_cascade_finds_a_new_face_and_repeats_with_its_seed(
    cartoons, draw_face, clutter, monkeypatch
):
    monkeypatch.setitem(training.VARIANTS, "5HF+12GF", [(HAAR, 1), (GAUSSIAN, 16)])
    model, again = (training.train_boosted_cascade([cartoons], seed=3) for _ in range(2))
    assert model.cascade.names == ["1 Haar", "2 Gaussian"]
    assert (model.cascade.stumps == again.cascade.stumps).all()
    picture = draw_face(clutter(np.random.default_rng(1), (200, 200)), 110, 80, 32)
    assert iou(Detector(model).detect(picture)[0].box, face_at(110 + 80j, 32, 1).box) > 0.7


def test_an_unknown_variant_is_refused(cartoons):
    with pytest.raises(InputError, match="one of 5HF"):
        training.train_boosted_cascade([cartoons], "6HF")


def test_the_shipped_cascade_is_5hf_12gf():
    filters = load_model("popovici").filters()
    assert [name.split()[1] for name in filters] == ["Haar"] * 5 + ["Gaussian"] * 12
    assert np.concatenate(list(filters.values())).shape == (1260, ROWS, COLUMNS)


def test_it_reaches_the_papers_rate_on_cmu_mit(data):
    detector, examples = Detector("popovici", 20, 0), load_examples([data / "test/cmu-mit"])
    assert score_detections((e.labels, e.grey, detector.detect(e.grey)) for e in examples).recall(50) >= 0.917
