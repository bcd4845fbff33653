"""Building one's own filter in the window."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box, iou
from corrfd.papers.designs import DESIGNS
from corrfd.sources import Frame
from corrfd_app.dialogs.questions import Button
from corrfd_app.workbench.examples import FAR_SECONDS, FROM_A_TRACK, ExampleSet
from scene import COUNT, CUP


def open_workbench(user):
    user.press("D")
    dialog = user.window.workbench.dialog
    user.wait(lambda: not dialog.live.pane.area.isEmpty())
    return user.window.workbench.bench, dialog


def drag(user, box, modifier=Qt.KeyboardModifier.NoModifier):
    live = user.window.workbench.dialog.live
    live.repaint()
    area = live.pane.to_widget(box).toRect()
    user.qtbot.mousePress(live, Qt.MouseButton.LeftButton, modifier, area.topLeft())
    user.qtbot.mouseRelease(live, Qt.MouseButton.LeftButton, modifier, area.bottomRight())


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_marked_object_is_found_on_later_frames(paused, mirrored):
    paused.window.display.set_options(mirrored=mirrored)
    bench, _ = open_workbench(paused)
    drag(paused, CUP)
    paused.go_to(12)
    paused.wait(lambda: bench.output and bench.output.frame.index == 12)
    assert iou(bench.output.found[0].box, CUP) > 0.6


def test_the_filter_follows_the_design_its_parameters_and_the_examples(paused):
    bench, dialog = open_workbench(paused)
    drag(paused, CUP)
    drag(paused, CUP.shifted(-60, -60))
    seen = []
    for change in (
        lambda: None,
        lambda: dialog.design.activated.emit(DESIGNS.index("otf")),
        lambda: dialog.sliders["alpha"].setValue(0),
        lambda: (dialog.strip.setCurrentRow(1), dialog.drop.click()),
    ):
        change()
        paused.wait(lambda: bench.is_ready)
        seen.append(bench.model.taps.tobytes())
    assert len(set(seen)) == 4
    assert [name for name, slider in dialog.sliders.items() if slider.isEnabled()] == ["alpha"]
    assert iou([each.box for each in bench.marked.examples], CUP).item() > 0.9
    dialog.drop_all.click()
    assert (bench.model, bench.output, dialog.save.isEnabled()) == (None, None, False)
    drag(paused, Box(30, 30, 90, 2))
    assert "at least" in dialog.problem.text()


def test_a_saved_filter_detects_and_tracks_in_the_window(paused, answers, tmp_path):
    bench, dialog = open_workbench(paused)
    drag(paused, CUP)
    paused.wait(lambda: bench.is_ready)
    answers.given = [tmp_path / "cup.npz", Button.Yes]
    dialog.save.click()
    paused.wait(lambda: paused.session.settings.model == str(tmp_path / "cup.npz"))
    (track,) = paused.go_to(9).tracks
    assert (iou(track.box, CUP) > 0.6, track.eyes, track.origin) == (True, None, "detected")


def test_a_box_that_is_followed_gives_examples_as_the_video_plays(paused):
    bench, _ = open_workbench(paused)
    drag(paused, CUP, Qt.KeyboardModifier.ShiftModifier)
    paused.wait(lambda: bench.marked.examples and paused.session.state.playing)
    paused.go_to(bench.marked.examples[-1].index + 6)
    paused.wait(lambda: len(bench.marked.examples) > 1)
    assert (iou([each.box for each in bench.marked.examples], CUP) > 0.5).all()


def test_a_track_of_a_camera_gives_examples(user, computer):
    computer.plug_in()
    user.open(0)
    user.wait(lambda: user.result.tracks)
    bench, dialog = open_workbench(user)
    user.wait(lambda: dialog.track.count() > 1)
    dialog.track.activated.emit(1)
    user.wait(lambda: len(bench.marked.examples) > 1 and bench.output)
    assert user.session.state.playing


def test_the_designs_are_compared_only_on_far_frames(paused):
    bench, dialog = open_workbench(paused)
    dialog.tabs.setCurrentWidget(dialog.comparison)
    for index in (5, 6, COUNT - 1):
        assert bench.comparison is None
        bench.mark(paused.go_to(index).tracks[0].box)
    paused.wait(lambda: dialog.comparison.tiles.painted)
    assert [[each.index for each in part] for part in bench.comparison[1:]] == [[5, 6], [COUNT - 1]]
    assert tuple(bench.comparison.trials) == DESIGNS


@given(st.lists(st.floats(0, 8), min_size=1, max_size=60))
def test_a_test_frame_is_never_near_an_example(times):
    marked = ExampleSet()
    marked.want_more()
    for index, time in enumerate(times):
        marked.offer(FrameResult(Frame(np.zeros((9, 9), np.uint8), index, time), Plan()), Box(0, 0, 9, 9))
    learnt, far = marked.split()
    assert 1 <= len(learnt) <= FROM_A_TRACK
    assert all(abs(a.time - b.time) > FAR_SECONDS - 0.01 for a in learnt for b in far)
