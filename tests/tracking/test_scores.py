import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd import Settings
from corrfd.errors import InputError
from corrfd.evaluation.identities import PeopleScore, evaluate_mot, identity_score, people_score
from corrfd.evaluation.single_target import evaluate_otb, otb_sequences, success_auc
from corrfd.labels import MotLabels
from public_idf1 import public_idf1
from stage import face_box, render


def labels(rows, ignored=()):
    table = np.array(sorted(rows), float).reshape(-1, 6)
    frames, ids = table[:, :2].astype(int).T
    return MotLabels(frames, ids, table[:, 2:], np.isin(ids, ignored))


def test_auc_counts_overlaps_strictly_above_each_step():
    truth = np.array([(0, 0, 10, 10)] * 3 + [(np.nan,) * 4])
    boxes = np.array([(0, 0, 10, 10), (0, 0, 10, 5.2), (20, 0, 10, 10), (0, 0, 1, 1)])
    assert success_auc(truth, boxes) == pytest.approx((20 + 11 + 0) / 21 / 3)


def test_idf1_of_an_identity_that_changes_half_way():
    truth = labels([(n, 1, 0, 0, 10, 10) for n in range(10)])
    score = identity_score(truth, labels([(n, 5 + (n >= 6), 0, 0, 10, 10) for n in range(8)]))
    assert (score.precision, score.recall, score.identities, score.people) == (6 / 8, 6 / 10, 2, 1)
    assert score.idf1 == pytest.approx(12 / 18)
    assert identity_score(truth, labels([])).idf1 == 0


def test_ignored_labels_count_neither_way():
    rows = [(n, who, 50 * who, 0, 10, 10) for n in range(4) for who in (1, 2, 3)]
    assert identity_score(labels(rows, ignored=(2, 3)), labels([row for row in rows if row[1] < 3])).idf1 == 1


@given(st.integers(0, 1000))
def test_idf1_equals_that_of_motmetrics(seed):
    random = np.random.default_rng(seed)

    def crowd(count):
        present = [(n, who) for n in range(12) for who in range(count) if random.random() < 0.7]
        return labels([(n, who, *random.uniform(0, 12, 2), 10, 10) for n, who in present])

    truth, tracks = crowd(3), crowd(5)
    assert identity_score(truth, tracks).idf1 == pytest.approx(public_idf1(truth, tracks))


@pytest.fixture
def sequence(tmp_path):
    """A folder of frames with labels of both kinds."""
    folder = tmp_path / "walk"
    (folder / "img").mkdir(parents=True)
    boxes = [face_box(150 + 6 * n, 170) for n in range(8)]
    for n, box in enumerate(boxes):
        cv2.imwrite(folder / "img" / f"{n + 1}.png", render(("collins", box)))
    lines = [",".join(map(str, box.shifted(1, 1))) for box in boxes]
    (folder / "groundtruth_rect.txt").write_text("\n".join(lines))
    (folder / "gt").mkdir()
    (folder / "gt" / "gt.txt").write_text("\n".join(f"{n},7,{line},1" for n, line in enumerate(lines, 1)))
    return folder


def test_folders_are_scored(sequence):
    assert otb_sequences(sequence) == otb_sequences(sequence.parent) == [sequence]
    score = evaluate_otb(sequence, Settings())
    assert (score.name, score.frames, score.lost_frames) == ("walk", 8, 0)
    assert score.auc > 0.88
    assert evaluate_mot(sequence, Settings()).idf1 == 1
    assert evaluate_mot(sequence, Settings(), sequence / "gt" / "gt.txt").idf1 == 1


def test_labels_that_do_not_fit_the_footage_are_refused(sequence):
    (sequence / "img" / "8.png").unlink()
    with pytest.raises(InputError, match="7 frames, but 8"):
        evaluate_otb(sequence, Settings())
    with pytest.raises(InputError, match="7 frames"):
        evaluate_mot(sequence, Settings())


def test_people_are_scored_on_large_labelled_faces_alone():
    here, there, small = (0, 0, 40, 50), (100, 0, 40, 50), (200, 0, 20, 30)
    truth = [(n, 1 + n // 2, *here) for n in range(4)] + [(0, 3, *there), (0, 4, *small)]
    tracks = [(n, 7, *here) for n in range(4)] + [(0, 8, *small), (1, 9, *there)]
    assert people_score(labels(truth), labels(tracks)) == PeopleScore(2 * 2 / (5 + 4), 4 / 5, mixed=1)
    assert people_score(labels(truth), labels(tracks[::2][:2]), every=2) == PeopleScore(2 / 5, 2 / 3, mixed=0)
