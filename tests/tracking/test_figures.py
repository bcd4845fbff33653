"""The trackers keep the figures of docs/tracking.md, within the margins in guarded_figures.toml."""

from itertools import islice

import numpy as np
import pytest

from corrfd import Settings, Tracker, open_source
from corrfd.boxes import iou
from corrfd.evaluation.identities import identity_score, track_faces
from corrfd.evaluation.single_target import evaluate_otb, otb_sequences
from corrfd.labels import read_mot, read_otb
from guarded import assert_holds
from public_idf1 import public_idf1

TUNED_ON = {"DragonBaby", "Girl", "Soccer"}


def test_auc_of_the_single_tracker(data):
    aucs = {path.name: evaluate_otb(path, Settings()).auc for path in otb_sequences(data / "video/tracking")}
    assert len(aucs) == 7
    assert_holds("tracking", "faces_auc", np.mean(list(aucs.values())))
    assert_holds("tracking", "unseen_faces_auc", np.mean([aucs[name] for name in aucs.keys() - TUNED_ON]))


def test_idf1_at_the_door(data):
    truth = read_mot(data / "video/door/gt.txt")
    tracks, _ = track_faces(data / "video/door/video.mp4", Settings(min_face=32))
    idf1 = identity_score(truth, tracks).idf1
    assert idf1 == pytest.approx(public_idf1(truth, tracks))
    assert_holds("tracking", "door_idf1", idf1)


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


def test_four_people_at_a_table_each_have_a_box(data):
    tracks, frames = track_faces(data / "video/clips/four-people-720p.mp4", Settings())
    x, y = (tracks.boxes[:, :2] + tracks.boxes[:, 2:] / 2).T
    for left, right in (220, 460), (460, 720), (720, 1000), (1000, 1280):
        seated = (left < x) & (x < right) & (y > 190) & (y < 380) & (tracks.boxes[:, 3] > 55)
        assert_holds("tracking", "four_people_share", len(set(tracks.frames[seated])) / frames)
    assert len(set(tracks.ids)) <= 5


def test_one_track_follows_david_without_a_box(data):
    truth = read_otb(data / "video/tracking/David/groundtruth_rect.txt")
    tracks, frames = track_faces(data / "video/tracking/David/video.mp4", Settings())
    on_him = iou(truth, tracks.boxes)[tracks.frames, np.arange(len(tracks.frames))] >= 0.4
    assert_holds("tracking", "david_share", np.bincount(tracks.ids[on_him]).max() / frames)
