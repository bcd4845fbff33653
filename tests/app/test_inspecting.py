"""Finding out why a track broke."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from corrfd.boxes import Box, iou
from corrfd.settings import Settings
from corrfd_app.models.verdict import verdict_at
from corrfd_app.playback import review
from scene import COUNT, CUP, SIZE


def index_after(user, *keys):
    user.press(*keys)
    return user.settle().frame.index


def test_a_file_plays_to_its_end_and_starts_again(user, video):
    user.open(video)
    user.press("]", "]", "]")
    assert user.session.wish.speed == 4
    user.wait(lambda: not user.session.wish.playing and user.moment.frame.index == COUNT - 1)
    user.press("Space")
    user.wait(lambda: user.moment.frame.index < COUNT - 1)


def test_the_keys_step_and_jump(paused, answers):
    assert index_after(paused, "Right", ".", "Right") == 8
    assert index_after(paused, "Left", ",") == 6
    assert index_after(paused, "End", "Right") == COUNT - 1
    assert index_after(paused, "Left") == COUNT - 2
    assert index_after(paused, "Home", "Left") == 0
    answers.given = ["31", "0:01", "soon"]
    assert [index_after(paused, "G") for _ in range(3)] == [31, 25, 25]
    assert "neither" in paused.notice


def test_a_frame_looks_the_same_from_either_side(paused):
    pictures = []
    for start, key in ((19, "Right"), (21, "Left")):
        paused.go_to(start)
        assert index_after(paused, key) == 20
        assert paused.moment.tracks == paused.session.analysis.log.tracks_at(20)
        pictures.append(paused.window.video.snapshot())
    assert pictures[0] == pictures[1]


def test_the_event_keys_visit_each_event(paused):
    frames = sorted({*paused.session.analysis.log.events["frame"].tolist()} - {*range(6)})
    assert [index_after(paused, "N") for _ in frames] == frames != []
    paused.go_to(COUNT - 1)
    assert index_after(paused, "P") == max(frame for frame in frames if frame < COUNT - 1)


def test_a_loop_stays_in_its_range(paused):
    paused.press("I", "Right", "Right", "Right", "O")
    paused.settle()
    seen = []
    paused.session.frame_changed.connect(lambda: seen.append(paused.moment.frame.index))
    paused.press("Space")
    paused.wait(lambda: len(seen) > 10 and {5, 8} <= set(seen))
    assert set(seen) <= {5, 6, 7, 8}


def test_a_frame_ahead_of_the_analysis_says_so_and_fills_in_later(user, video, monkeypatch):
    monkeypatch.setattr(review, "_PATIENCE", 0)
    with monkeypatch.context() as patch:
        patch.setattr(review.Analysis, "start", lambda analysis: None)
        user.open(video)
        user.window.transport.go_to(COUNT - 1)
        user.wait(lambda: user.moment.frame.index == COUNT - 1)
        assert user.moment.tracks is None
        assert user.moment.faces
        assert any("Not analysed" in badge.text for badge in user.window.video.badges())
        before = user.window.video.snapshot()
        user.drag(CUP)
        user.wait(lambda: user.moment.plan.seeds and user.session.analysis)
        assert user.window.video.snapshot() != before
    user.wait(lambda: user.window.status.button.text() == "Resume")
    user.window.status.button.click()
    assert user.settle().tracks


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_drag_tracks_an_object_from_that_frame_on(paused, mirrored):
    paused.window.display.set(mirrored=mirrored)
    paused.drag(CUP)
    (drawn,) = [track for track in paused.settle().tracks if track.eyes is None]
    assert iou(drawn.box, CUP) > 0.9
    assert drawn.id in [track.id for track in paused.go_to(9).tracks]
    assert all(track.eyes for track in paused.go_to(4).tracks)
    paused.press("Ctrl+Z")
    assert all(track.eyes for track in paused.go_to(9).tracks)


def test_a_click_or_a_sliver_draws_nothing(paused):
    paused.click(30, 200)
    paused.drag(Box(30, 200, 90, 1))
    assert paused.session.wish.plan.seeds == ()
    assert "at least" in paused.notice


def test_a_click_says_why_and_why_not(paused):
    why = paused.window.docks.why
    paused.click(*paused.moment.faces[0].box.centre)
    paused.wait(lambda: why.headline.text() == "A face")
    assert all(hurdle.passed for hurdle in why.evidence.verdict.hurdles)
    paused.click(*CUP.centre)
    paused.wait(lambda: why.headline.text().startswith("No face"))
    assert not all(hurdle.passed for hurdle in why.evidence.verdict.hurdles)
    why.show_surface.click()
    summit = paused.window.display.surface.summit
    assert (summit.filter, summit.level) == why.evidence.verdict.surface


def test_a_detection_under_the_threshold_is_not_called_a_face(paused):
    face = paused.moment.faces[0]
    paused.session.configure(threshold=1)
    verdict = verdict_at(paused.settle(), face.box.centre)
    assert (verdict.headline, verdict.face) == ("Below the threshold", False)
    assert (verdict.hurdles[-1].needed, verdict.hurdles[-1].passed) == (1, False)


def test_a_setting_shows_at_once_and_keeps_drawn_boxes(paused):
    paused.drag(CUP)
    old = paused.analysed()
    paused.window.docks.controls.min_face.setValue(99)
    assert [track.eyes for track in paused.settle().tracks] == [None]
    new = paused.analysed()
    assert new is not old
    assert np.isnan(new.log.tracks["eyes"]).all()


def test_a_model_that_does_not_load_is_taken_back(paused, video):
    paused.session.configure(model=str(video))
    paused.wait(lambda: "not a corrfd model" in paused.notice)
    assert paused.session.settings == Settings()
    assert paused.go_to(6).tracks


def test_a_drawn_region_limits_the_search(paused):
    face = paused.moment.faces[0].box
    region = Box.around(*face.centre, 1.6 * face.w, 1.6 * face.h)
    paused.drag(region, Qt.KeyboardModifier.ShiftModifier)
    assert iou(paused.session.settings.region, region) > 0.9
    assert len(paused.settle().faces) == 1
    paused.press("R")
    assert len(paused.settle().faces) == 2
    paused.press("R")
    paused.drag(region)
    assert (paused.session.settings.region is not None, paused.session.wish.plan.seeds) == (True, ())
    paused.open("demo")
    assert paused.session.settings.region is None


def test_the_timeline_scrubs_and_chooses_a_loop(paused):
    timeline, left = paused.window.docks.timeline, Qt.MouseButton.LeftButton
    paused.wait(lambda: timeline.chart.stop == COUNT)

    def at(index):
        return QPoint(int(timeline.chart.x(index + 0.5)), 8)

    paused.qtbot.mouseClick(timeline, left, pos=at(30))
    assert paused.settle().frame.index == 30
    paused.qtbot.mousePress(timeline, left, Qt.KeyboardModifier.ShiftModifier, at(20))
    paused.qtbot.mouseMove(timeline, at(10))
    paused.qtbot.mouseRelease(timeline, left, Qt.KeyboardModifier.ShiftModifier, at(10))
    assert paused.session.wish.loop == (10, 20)


def test_zoom_keys(paused):
    paused.press("+", "+")
    assert paused.window.video.viewport.to_frame(0, 0)[0] > 0
    paused.press("0")
    assert (paused.window.video.viewport.zoom, paused.window.video.viewport.frame) == (1, SIZE)


def test_a_saved_analysis_reopens_with_its_tracks(paused, answers, tmp_path, monkeypatch):
    paused.drag(CUP)
    paused.session.configure(threshold=0.6)
    old = paused.analysed()
    answers.given = [tmp_path / "a.corrfd"]
    paused.press("Ctrl+S")
    paused.session.reset_settings()
    monkeypatch.setattr(review.Analysis, "start", lambda analysis: None)
    paused.open(tmp_path / "a.corrfd")
    assert paused.session.wish.plan == old.plan
    paused.press("End")
    paused.wait(lambda: paused.moment.frame.index == COUNT - 1)
    assert paused.moment.tracks == old.log.tracks_at(COUNT - 1)
    assert not paused.session.unsaved_boxes
