import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd.boxes import iou
from corrfd.detection.geometry import to_geometry
from corrfd.errors import InputError
from corrfd.evaluation.examples import load_examples
from corrfd.features.patches import Octaves, sample
from corrfd.training.bank_batches import bank_batch
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Jitter, crops_around


@pytest.fixture(scope="module")
def examples(demo_labels):
    return load_examples([demo_labels])


@pytest.fixture
def train_cascade():
    pytest.importorskip("torch", reason="training from nothing needs the extra `train`")
    from corrfd.training.recipe import train_cascade

    return train_cascade


@given(st.integers(0, 999))
def test_a_crop_says_where_a_point_is_in_its_patch(seed):
    grey = np.zeros((100, 100), np.uint8)
    grey[44:47, 54:57] = 255
    octaves, patch = Octaves(grey), np.empty((61, 61), np.float32)
    face = to_geometry(np.array([[38, 35, 24, 30]]))
    crops = crops_around(np.zeros(1, int), face, 40, Jitter(0.05, 0.1, 0.3), np.random.default_rng(seed))
    _, centre, step, angle, mirrored = (column[0] for column in crops)
    sample(octaves.pixels, octaves.table, centre.real, centre.imag, -step if mirrored else step, angle, patch)
    y, x = (np.mgrid[-30:31, -30:31] * patch).sum(axis=(1, 2)) / patch.sum()
    assert crops.to_patch(np.array([55.5 + 45.5j]))[0] == pytest.approx(x + 1j * y, abs=0.2)


@given(st.integers(0, 999))
def test_a_patch_around_a_face_asks_for_one_peak_shared_among_the_filters(examples, seed):
    corpus = Corpus(examples[:1])
    faces = corpus.annotations.geometries[:1]
    batch = bank_batch(corpus, np.zeros(1, int), faces, 1, 0.5, np.random.default_rng(seed))
    if batch.targets.any():  # A face that is rolled too far is not asked for.
        assert batch.targets[0, 2:-2, 2:-2].max() == pytest.approx(1)
        np.testing.assert_allclose(batch.poses[batch.targets > 0].sum(axis=1), 1, rtol=1e-5)
    else:
        assert not batch.weights.all()


def test_too_few_faces_are_refused(train_cascade, examples, tmp_path):
    with pytest.raises(InputError, match="at least 20"):
        train_cascade(examples[:2], tmp_path)


def test_interrupted_training_resumes_to_the_same_model(train_cascade, examples, tmp_path, monkeypatch):
    monkeypatch.setattr("corrfd.training.fitting._CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr("corrfd.training.fitting._ROUND", 10)

    def interrupt(description, done, _):
        if description == "training the verifier" and done > 30:
            raise KeyboardInterrupt

    def train(folder, progress):
        return train_cascade(examples[1:], tmp_path / folder, effort=0.001, progress=progress)

    whole = train("whole", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    steps = []
    resumed = train("broken", lambda description, done, _: steps.append((description, done)))
    assert next(step for step in steps if "training" in step[0]) == ("training the verifier", 40)
    np.testing.assert_equal(resumed.pack(), whole.pack())
    for verify in (False, True):
        best = corrfd.Detector(whole, threshold=0, verify=verify).detect(examples[0].grey)[0]
        assert iou(best.box, examples[0].labels.boxes).max() > 0.4
