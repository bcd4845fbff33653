"""The trackers keep the figures of docs/tracking.md, within the margins in guarded_figures.toml."""

from itertools import islice

import numpy as np
import pytest

from corrfd import Settings, Tracker, open_source
from corrfd.boxes import iou
from corrfd.evaluation.identities import identity_score, people_score, track_faces
from corrfd.evaluation.returns import return_rates
from corrfd.evaluation.single_target import evaluate_otb, otb_sequences
from corrfd.labels import read_coco, read_mot, read_otb
from corrfd.tracking.faces.cuts import CutDetector
from corrfd.tracking.filter.sampling import FrameSampler
from guarded import assert_holds
from public_idf1 import public_idf1


@pytest.mark.parametrize(("name", "folder"), [("faces", "tracking"), ("objects", "objects")])
def test_the_single_tracker(data, name, folder):
    scores = [evaluate_otb(path, Settings()) for path in otb_sequences(data / "video" / folder)]
    assert len(scores) == 7
    assert_holds("tracking", f"{name}_auc", np.mean([score.auc for score in scores]))
    assert_holds("tracking", f"{name}_astray", np.mean([score.astray for score in scores]))


def test_idf1_at_the_door(data):
    truth = read_mot(data / "video/door/gt.txt")
    tracks, _ = track_faces(data / "video/door/video.mp4", Settings(min_face=32))
    idf1 = identity_score(truth, tracks).idf1
    assert idf1 == pytest.approx(public_idf1(truth, tracks))
    assert_holds("tracking", "door_idf1", idf1)


@pytest.mark.parametrize(
    ("name", "every", "figure", "measure"),
    [
        ("door", 1, "door", "idf1"),
        ("street", 1, "street", "idf1"),
        ("door", 6, "door_at_5", "idf1"),
        ("door", 15, "door_at_2", "recall"),
        ("door", 30, "door_at_1", "recall"),
    ],
)
def test_people_keep_their_identities(data, name, every, figure, measure):
    tracks, _ = track_faces(data / "video" / name / "video.mp4", Settings(), every=every)
    score = people_score(read_mot(data / "video" / name / "gt.txt"), tracks, every=every)
    assert_holds("identities", f"{figure}_{measure}", getattr(score, measure))
    assert score.mixed <= 1


def test_a_stranger_is_new_and_a_person_who_returns_is_not(data):
    rates = return_rates(read_coco(data / "test/pose"), read_coco(data / "test/studio"))
    for figure, outcomes in zip(("stranger_inherits", "person_keeps"), rates.values(), strict=True):
        assert_holds("identities", figure, np.concatenate(list(outcomes.values())).mean())


def test_the_jolts_of_a_crowd_are_no_cuts_and_the_cuts_of_a_show_are(data):
    def cuts(path):
        detector = CutDetector()
        with open_source(data / "video" / path) as source:
            return [frame.index for frame in source if detector.is_cut(FrameSampler(frame.image))]

    assert cuts("tracking/Soccer/video.mp4") == []
    assert cuts("clips/stage-cuts-dark.mp4") == [20, 82, 211]


def test_a_tracker_whose_person_has_left_stays_lost(data):
    truth = read_mot(data / "video/door/gt.txt")
    rows = np.flatnonzero(truth.ids == truth.ids[0])
    middle, gone = rows[len(rows) // 2], truth.frames[rows[-1]] + 10
    with open_source(data / "video/door/video.mp4") as source:
        frames = source.frames(int(truth.frames[middle]))
        tracker = Tracker(next(frames).image, truth.boxes[middle])
        lost = {frame.index: tracker.update(frame.image).lost for frame in islice(frames, 200)}
    later = [state for index, state in lost.items() if index > gone]
    assert len(later) > 100
    assert all(later)


def test_boxes_drawn_on_two_men_at_the_door_do_not_pass_to_strangers(data):
    truth = read_mot(data / "video/door/gt.txt")
    with open_source(data / "video/door/video.mp4") as source:
        frames = source.frames(207)
        first = next(frames).image
        trackers = [Tracker(first, box) for box in truth.boxes[(truth.frames == 207) & (truth.ids <= 2)]]
        states = [[tracker.update(frame.image) for tracker in trackers] for frame in islice(frames, 190)]
    # Both have left by frame 250.
    assert {(state.lost, state.reason) for pair in states[45:] for state in pair} == {(True, "out of frame")}


def test_four_people_at_a_table_each_have_a_box(data):
    tracks, frames = track_faces(data / "video/clips/four-people-720p.mp4", Settings())
    x, y = (tracks.boxes[:, :2] + tracks.boxes[:, 2:] / 2).T
    for left, right in (220, 460), (460, 720), (720, 1000), (1000, 1280):
        seated = (left < x) & (x < right) & (y > 190) & (y < 380) & (tracks.boxes[:, 3] > 55)
        assert_holds("tracking", "four_people_share", len(set(tracks.frames[seated])) / frames)
    assert len(set(tracks.ids)) <= 6  # Two are on posters.


def test_one_track_follows_david_without_a_box(data):
    truth = read_otb(data / "video/tracking/David/groundtruth_rect.txt")
    tracks, frames = track_faces(data / "video/tracking/David/video.mp4", Settings())
    on_him = iou(truth, tracks.boxes)[tracks.frames, np.arange(len(tracks.frames))] >= 0.4
    assert_holds("tracking", "david_share", np.bincount(tracks.ids[on_him]).max() / frames)
