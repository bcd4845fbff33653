"""Giving the demonstration on the stage."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import Qt

from corrfd import Detector
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box, iou
from corrfd.settings import FEATURES
from corrfd.sources import Frame
from corrfd.tracking.results import Track
from corrfd_app.stage.duel import Entry
from corrfd_app.stage.following import Orders, StageTracker, TrackersAlone
from corrfd_app.stage.psr import Sidelobe, history_curve, section_curve
from corrfd_app.widgets.images import pixels_of
from scene import CUP, images


def press(user, *keys):
    """Press keys on the stage, and wait until its scene has caught up."""
    stage = user.window.staging.stage
    for key in keys:
        user.qtbot.keySequence(stage.screen, key)
    user.wait(lambda: not stage.show.running or not (stage.show.message or stage.show._worker.busy))
    return stage.show.state


def picture(user):
    image = user.window.staging.stage.screen.grab().toImage()
    return pixels_of(image)[..., :3].copy()


@pytest.fixture
def staged(paused):
    paused.press("F5")
    paused.wait(paused.window.staging.stage.screen.isActiveWindow)
    return paused


def cup_frame(number, image=None, box=CUP):
    tracks = [Track(1, box, 9, 1, None)] if box else []
    return FrameResult(
        Frame(images()[number] if image is None else image, number, number / 10), Plan(), tracks
    )


def test_a_clicker_steps_through_the_scenes_and_blanks_the_screen(staged):
    stage, visited = staged.window.staging.stage, []
    assert stage.screen.isFullScreen()
    for key in ("PgUp", "PgDown", "Right", "Down", "Left", "6", "PgDown"):
        press(staged, key)
        visited.append(stage.show.number)
    assert visited == [0, 1, 2, 3, 2, 5, 5]
    press(staged, "B")
    assert picture(staged).max() < 20
    press(staged, "PgUp")
    assert (picture(staged).max(), stage.show.number) == (255, 5)


def test_leaving_puts_the_window_back(staged):
    window = staged.window
    assert (bool(staged.session.intent.loop), window.staging.stage.bar.isVisible()) == (True, True)
    press(staged, "Esc")
    assert not any(
        [
            staged.session.intent.loop,
            window.staging.stage.bar.isVisible(),
            window.staging.stage.screen.isVisible(),
        ]
    )
    assert window.updatesEnabled()


def test_the_main_window_runs_the_stage(staged):
    stage = staged.window.staging.stage
    staged.window.activateWindow()
    staged.wait(staged.window.isActiveWindow)
    staged.qtbot.keyClick(staged.window.video, Qt.Key.Key_PageDown)
    assert stage.bar.scenes.currentText() == "2  Correlation"
    stage.bar.buttons["F"].trigger()
    assert stage.bar.buttons["F"].isChecked()
    assert press(staged).learning_rate == 0


@pytest.mark.parametrize("model", ["faces", "teli"])
def test_every_scene_fits_its_screen_with_every_option(staged, model):
    stage = staged.window.staging.stage
    staged.session.configure(model=model)
    staged.settle()
    stage.screen.showNormal()
    stage.screen.resize(*((683, 384) if model == "faces" else (512, 384)))
    for number, scene in enumerate(stage.show.scenes[:5], 1):
        for key in [str(number), *(option.key for option in scene.options())]:
            state, shown = press(staged, key), picture(staged)
            assert shown[80:-30].max() > 200
            shown[3:-3, 3:-3] = 0
            assert shown.max() < 20  # Nothing reaches the edge.
            assert all(subject.title for subject in scene.figures(state))


def test_a_scene_is_saved_as_a_figure(staged, answers, tmp_path):
    state = press(staged, "3")
    answers.given = ["Section through the peak", tmp_path / "a.npy"]
    press(staged, "Shift+S")
    assert np.array_equal(np.load(tmp_path / "a.npy")[:, 1], state.view.surface[state.view.peak[0]])


def test_two_settings_search_the_same_frame(staged):
    show = staged.window.staging.stage.show
    press(staged, "6", "W")
    staged.session.configure(verify=False)

    def both_are_ready():
        return [isinstance(each, Entry) and each.settings.verify for each in show.state.entries] == [
            True,
            False,
        ]

    staged.wait(lambda: both_are_ready() and isinstance(show.state.entries[1], Entry))
    for entry in show.state.entries:
        assert entry.faces == Detector.from_settings(entry.settings).detect(show.state.frame.image)


@pytest.mark.parametrize("features", FEATURES)
def test_a_frozen_filter_stays_and_then_adapts(features):
    tracker, orders = StageTracker(), Orders(features=features)
    frozen = [False, False, True, True, False]
    filters = [
        tracker.step(cup_frame(n), orders._replace(frozen=each)).view.filter for n, each in enumerate(frozen)
    ]
    assert [np.array_equal(*pair) for pair in pairwise(filters)] == [False, True, True, False]


@pytest.mark.parametrize("features", FEATURES)
def test_the_formula_gives_the_trackers_psr_and_goes_on_under_cover(features):
    tracker, covered = StageTracker(), np.random.default_rng(0).integers(90, 110, images()[0].shape, np.uint8)
    for number in range(9):
        result = cup_frame(number, covered, None) if number in (4, 5) else cup_frame(number)
        followed = tracker.step(result, Orders(features=features))
        peak, mean, deviation = Sidelobe.of(followed.view)
        assert (peak - mean) / deviation == pytest.approx(followed.view.psr, rel=1e-3)
        assert peak in section_curve(followed.view, mirrored=True).y
    curve = history_curve(followed)
    assert len(curve.y) == 9
    assert curve.spans == [pytest.approx((-0.4, -0.3), abs=0.03)]
    assert curve.y[4:6].max() < curve.y[[3, 8]].min()


def test_a_tracker_that_strays_is_put_back_and_one_alone_is_not():
    tracker, alone, elsewhere = StageTracker(), TrackersAlone(), Box(60, 60, 60, 60)
    for number in range(8):
        result = cup_frame(0, box=elsewhere if number else CUP)
        result = replace(result, frame=replace(result.frame, time=number / 2))
        followed, states = tracker.step(result, Orders()), alone.step(result, 0)
    assert iou(followed.state.box, elsewhere) > 0.8
    assert iou(states[1].box, CUP) > 0.8


def test_a_covered_target_is_not_given_up_for_a_bystander():
    tracker, covered = StageTracker(), images()[0].copy()
    covered[150:, 340:] = 90
    for number in range(10):
        result = cup_frame(0, covered, None) if number > 1 else cup_frame(0)
        tracks = [*result.tracks, Track(2, Box(150, 80, 50, 50), 9, 1, None)]
        result = replace(result, frame=replace(result.frame, time=number / 2), tracks=tracks)
        followed = tracker.step(result, Orders())
    assert (followed.id, followed.state.lost) == (1, True)
