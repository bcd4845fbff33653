"""The parts of training for a camera: the split, self-labelling, and the filters."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd.boxes import Box, iou
from corrfd.detection.model import load_model
from corrfd.settings import Settings
from corrfd.sources import Frame, SeekableSource
from corrfd.training.camera import frames as sampling
from corrfd.training.camera.filters import adapt
from corrfd.training.camera.frames import LabelledFrame, split
from corrfd.training.camera.unlabelled import Scenery, tracked_frames


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def samples():
    with corrfd.open_source("demo") as demo:
        return [
            LabelledFrame(
                cv2.pyrDown(cv2.cvtColor(demo.read(n).image, cv2.COLOR_BGR2GRAY)),
                np.array(list(demo.boxes(n).values())) / 2,
                np.zeros(2, bool),
                np.array([1, 2]),
            )
            for n in range(0, 100, 10)
        ]


def visits(spans, frames=100):
    """Samples in which person n is in view for spans[n], and whose one pixel is the frame's number."""
    people = [[n for n, (start, end) in enumerate(spans) if start <= k < end] for k in range(frames)]
    return [
        LabelledFrame(
            np.full((1, 1), k), np.full((len(ids), 4), 50.0), np.zeros(len(ids), bool), np.array(ids, int)
        )
        for k, ids in enumerate(people)
    ]


def counted(side):
    return {person for sample in side for person in sample.people[~sample.unsure]}


@given(st.lists(st.tuples(st.integers(0, 70), st.integers(30, 100)), min_size=1, max_size=8))
def test_the_parts_share_no_frame_and_say_truly_whether_they_share_people(stays):
    parts = split(visits([(start, start + length) for start, length in stays]), 40, "it has")
    assert [sample.grey.item() for sample in parts.training + parts.held_out] == list(range(100))
    assert all(part.faces >= 7 for part in parts.sizes())
    assert parts.by_people == (not counted(parts.training) & counted(parts.held_out))


def test_someone_in_view_across_the_cut_counts_on_one_side():
    parts = split(visits([(0, 40), (30, 70), (55, 100)]), 40, "it has")
    assert (counted(parts.training), counted(parts.held_out)) == ({0, 1}, {2})


def test_solved_filters_forget_a_face_that_is_not_labelled_and_repeat_with_the_seed(samples):
    general = load_model("faces")
    one_face = [
        LabelledFrame(frame.grey, *(column[:1] for column in frame[1:])) for frame in samples[:-1]
    ] * 4
    first, second = (adapt(general, one_face, 30, np.random.default_rng(1), quiet) for _ in range(2))
    assert np.array_equal(first.bank.filters, second.bank.filters)

    def margin(model):
        """How much higher the labelled face's peak is than the other's, in an unseen frame."""
        peaks = corrfd.Detector(model, 30, verify=False).trace(samples[-1].grey).peaks
        labelled, other = (
            [peak.value + 100 for peak in peaks] * (iou(samples[-1].boxes, [p.box for p in peaks]) > 0.3)
        ).max(axis=1)
        return labelled - other

    assert margin(first) > max(margin(general), 0) + 0.3


def test_scenery_is_what_never_moves(samples):
    scenery = Scenery([sample.grey for sample in samples])
    assert scenery.holds(Box(0, 0, 50, 50), samples[0].grey)
    assert not any(scenery.holds(Box(*box), samples[0].grey) for box in samples[0].boxes)


def test_a_long_video_is_sampled_where_its_faces_are(samples, monkeypatch):
    class MostlyEmpty(SeekableSource):
        frame_count = 6000
        reads = 0

        def read(self, index):
            self.reads += 1
            grey = samples[0].grey if index % 1000 > 900 else np.zeros_like(samples[0].grey)
            return Frame(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), index, index / self.fps)

    monkeypatch.setattr(sampling, "_MOST_FRAMES", 50)
    source = MostlyEmpty("long")
    found = tracked_frames(source, Settings(min_face=30), quiet)
    assert len(found) == 50
    assert source.reads < 600
    assert sum((~sample.unsure).sum() for sample in found) > 80
    assert all((iou(s.boxes[~s.unsure], samples[0].boxes).max(axis=1) > 0.5).all() for s in found)
