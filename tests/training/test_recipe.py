import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd.boxes import iou
from corrfd.detection.cascade import Cascade
from corrfd.errors import InputError
from corrfd.features.patches import Octaves, sample
from corrfd.training.bank import BankPlan, train_bank
from corrfd.training.corpus import Corpus
from corrfd.training.dataset import load_examples
from corrfd.training.recipe import train_cascade
from corrfd.training.shots import Jitter, in_shot, shoot


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def examples(demo_labels):
    return load_examples([demo_labels], quiet)


@given(st.integers(0, 999))
def test_targets_say_where_a_point_is_in_the_patch(seed):
    grey = np.zeros((100, 100), np.uint8)
    grey[44:47, 54:57] = 255
    octaves, patch = Octaves(grey), np.empty((61, 61), np.float32)
    shots = shoot(np.zeros(1), np.array([[50.0, 50, 30]]), Jitter(0.1, 0.1, 0.3), np.random.default_rng(seed))
    _, x, y, size, angle, hand = shots[0]
    sample(octaves.pixels, octaves.table, x, y, hand * size / 40, angle, patch)
    seen = (np.mgrid[-30:31, -30:31] * patch).sum(axis=(1, 2))[::-1] / patch.sum() / 40
    np.testing.assert_allclose(in_shot(shots, np.array([[[55.5, 45.5]]]))[0, 0], seen, atol=0.005)


def test_a_trained_bank_peaks_highest_on_a_face(examples):
    plan = BankPlan(faces=1500, rounds=1, images=8)
    bank = train_bank(Corpus(examples[1:]), plan, np.random.default_rng(0), quiet)
    best = corrfd.Detector(Cascade(bank)).detect(examples[0].grey)[0]
    assert iou(best.box, examples[0].labels.boxes).max() > 0.5


def test_too_few_faces_are_refused(examples, tmp_path):
    with pytest.raises(InputError, match="at least 20"):
        train_cascade(examples[:2], tmp_path, report=quiet)


def test_interrupted_training_resumes_to_the_same_model(examples, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="training the verifier needs the extra `train`")
    monkeypatch.setattr("corrfd.training.fitting._CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr("corrfd.training.fitting._ROUND", 10)

    def interrupt(description, done, _):
        if description == "training the large net" and done > 30:
            raise KeyboardInterrupt

    def train(folder, report):
        return train_cascade(examples[1:], tmp_path / folder, effort=0.002, report=report)

    whole = train("whole", quiet)
    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    steps = []
    resumed = train("broken", lambda description, done, _: steps.append((description, done)))
    assert next(step for step in steps if "training" in step[0]) == ("training the large net", 40)
    np.testing.assert_equal(resumed.pack(), whole.pack())
    best = corrfd.Detector(whole, threshold=0).detect(examples[0].grey)[0]
    assert iou(best.box, examples[0].labels.boxes).max() > 0.5
