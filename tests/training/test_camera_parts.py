"""The parts of training for a camera: the split, self-labelling, pasted faces and the choice of a model."""

from dataclasses import replace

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
from corrfd.training.camera import samples as sampling
from corrfd.training.camera.filters import FilterSolver
from corrfd.training.camera.measure import Figures, cover
from corrfd.training.camera.samples import Sample, split
from corrfd.training.camera.scatter import scatter
from corrfd.training.camera.train import choose
from corrfd.training.camera.unlabelled import Scenery, tracked_samples


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def samples():
    with corrfd.open_source("demo") as demo:
        return [
            Sample(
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
        Sample(np.full((1, 1), k), np.full((len(ids), 4), 50.0), np.zeros(len(ids), bool), np.array(ids, int))
        for k, ids in enumerate(people)
    ]


def counted(side):
    return {person for sample in side for person in sample.people[~sample.unsure]}


@given(st.lists(st.tuples(st.integers(0, 70), st.integers(30, 100)), min_size=1, max_size=8))
def test_the_parts_share_no_frame_and_say_truly_whether_they_share_people(stays):
    parts = split(visits([(start, start + length) for start, length in stays]), 40, "it has")
    assert [sample.grey.item() for sample in parts.learn + parts.held] == list(range(100))
    assert all(part.faces >= 7 for part in parts.parts())
    assert parts.by_people == (not counted(parts.learn) & counted(parts.held))


def test_someone_in_view_across_the_cut_counts_on_one_side():
    parts = split(visits([(0, 40), (30, 70), (55, 100)]), 40, "it has")
    assert (counted(parts.learn), counted(parts.held)) == ({0, 1}, {2})


def test_pasted_faces_cover_the_frame_and_its_sizes(samples):
    pasted = list(scatter(samples, 40, 30, np.random.default_rng(0)))
    coverage = cover([corrfd.Detector(min_face=30)], pasted, 40, quiet)
    assert len({tuple(ninth) for ninth in (coverage.places[:, :2] * 3).astype(int)}) == 9
    assert 30 <= coverage.places[:, 2].min() < 33
    assert coverage.places[:, 2].max() > 100
    assert coverage.found.mean() > 0.9


@pytest.mark.parametrize("blind", [lambda x, y, w, h: x < 160 and y < 90, lambda x, y, w, h: h > 80])
def test_a_blind_spot_is_noticed(blind, samples):
    class Blind(corrfd.Detector):
        def detect(self, image):
            return [face for face in super().detect(image) if not blind(*face.box)]

    detectors = [corrfd.Detector(min_face=30), corrfd.Detector(min_face=30), Blind(min_face=30)]
    coverage = cover(detectors, scatter(samples, 40, 30, np.random.default_rng(0)), 40, quiet)
    assert coverage.keeps_up(1)
    assert not coverage.keeps_up(2)
    # Finds elsewhere do not make up for it.
    found = coverage.found.copy()
    found[0, np.flatnonzero(found[2])[: found[0].sum() - found[2].sum()]] = False
    assert not replace(coverage, found=found).keeps_up(2)


def test_solved_filters_raise_fewer_false_peaks_and_repeat_with_the_seed(samples):
    general = load_model("faces")
    first, second = (
        FilterSolver(general.bank, samples[:-1], 30, np.random.default_rng(1), quiet).solve(3, 3, quiet)
        for _ in range(2)
    )
    assert np.array_equal(first.filters, second.filters)
    before, after = (
        corrfd.Detector(replace(general, bank=bank), 30).trace(samples[-1].grey).peaks
        for bank in (general.bank, first)
    )
    assert len(after) < len(before) / 2
    assert (iou(samples[-1].boxes, [p.box for p in after if not p.rejected_by]).max(axis=1) > 0.5).all()


figures = st.builds(Figures, st.integers(0, 30), st.integers(0, 30), st.floats(1, 10))


@given(st.lists(st.tuples(figures, st.booleans()), min_size=2, max_size=4))
def test_the_choice_is_never_worse_and_never_blind(models):
    measured, covers = map(list, zip(*models, strict=True))
    if n := choose(measured, covers):
        assert covers[n]
        assert measured[n].errors <= measured[0].errors
        assert measured[n].errors < measured[0].errors or measured[n].milliseconds < measured[0].milliseconds


@pytest.mark.parametrize(
    ("quick", "slow", "chosen"), [(20, 18, 1), (20, 8, 2), (21, 18, 0), (21, 15, 2), (10, 8, 1)]
)
def test_a_slower_model_needs_clearly_fewer_errors(quick, slow, chosen):
    assert choose([Figures(20, 0, 4), Figures(quick, 0, 2), Figures(slow, 0, 4)], [True] * 3) == chosen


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
    found = tracked_samples(source, Settings(min_face=30), quiet)
    assert len(found) == 50
    assert source.reads < 600
    assert sum((~sample.unsure).sum() for sample in found) > 80
    assert all((iou(s.boxes[~s.unsure], samples[0].boxes).max(axis=1) > 0.5).all() for s in found)
