"""Finding out why a track broke."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from corrfd.analysis.plan import Plan
from corrfd.analysis.runner import Runner
from corrfd.boxes import Box, iou
from corrfd.detection.detector import Detector
from corrfd.detection.model import SHIPPED
from corrfd.settings import Settings
from corrfd.sources import Frame
from corrfd_app.look.theme import GOOD
from corrfd_app.models.point_report import is_face, report_at
from corrfd_app.playback import seekable
from corrfd_app.widgets.images import pixels_of
from scene import COUNT, CUP, SIZE, images


def index_after(user, *keys):
    user.press(*keys)
    return user.settle().frame.index


def test_a_file_plays_to_its_end_and_starts_again(user, video):
    user.open(video)
    user.press("]", "]", "]")
    assert user.session.intent.speed == 4
    user.wait(lambda: not user.session.state.playing and user.result.frame.index == COUNT - 1)
    user.press("Space")
    user.wait(lambda: user.result.frame.index < COUNT - 1)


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
        assert paused.result.tracks == paused.session.analysis.log.tracks_at(20)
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
    paused.session.frame_changed.connect(lambda: seen.append(paused.result.frame.index))
    paused.press("Space")
    paused.wait(lambda: len(seen) > 10 and {5, 8} <= set(seen))
    assert set(seen) <= {5, 6, 7, 8}


def test_a_frame_ahead_of_the_analysis_says_so_and_fills_in_later(user, video, monkeypatch):
    monkeypatch.setattr(seekable, "_MAX_REPLAY_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(seekable.Analysis, "start", lambda analysis: None)
        user.open(video)
        user.window.transport.go_to(COUNT - 1)
        user.wait(lambda: user.result.frame.index == COUNT - 1)
        assert user.result.tracks is None
        assert user.result.faces
        assert any("Not analysed" in badge.text for badge in user.window.video.badges())
        before = user.window.video.snapshot()
        user.drag(CUP)
        assert user.window.video.snapshot() != before
    user.wait(lambda: user.window.status_bar.button.text() == "Resume")
    user.window.status_bar.button.click()
    assert user.settle().tracks


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_drag_tracks_an_object_both_ways_and_shows_its_tracker(paused, mirrored):
    paused.window.display.set_options(mirrored=mirrored)
    faces = paused.result.tracks
    paused.drag(CUP)
    *others, drawn = paused.result.tracks
    assert (others, drawn.origin) == (faces, "drawn")
    assert iou(drawn.box, CUP) > 0.9
    paused.followed()
    for index in (1, 9):
        assert drawn.id in [track.id for track in paused.go_to(index).tracks]
        assert drawn.id in paused.result.views
    paused.press("Ctrl+Z")
    assert all(track.eyes for track in paused.go_to(9).tracks)


def test_a_click_or_a_sliver_draws_nothing(paused):
    paused.click(30, 200)
    paused.drag(Box(30, 200, 90, 1))
    assert paused.session.editor.document.edits == ()
    assert "at least" in paused.notice


def test_a_click_says_why_and_why_not(paused):
    why = paused.window.docks.why
    paused.click(*paused.result.faces[0].box.centre)
    paused.wait(lambda: why.headline.text() == "A face")
    assert all(stage.passed for stage in why.chart.report.stages)
    paused.click(*CUP.centre)
    paused.wait(lambda: why.headline.text().startswith("No face"))
    assert not all(stage.passed for stage in why.chart.report.stages)
    why.show_surface.click()
    peak = paused.window.display.surface.peak
    assert (peak.filter, peak.level) == (why.chart.report.peak.filter, why.chart.report.peak.level)


def test_a_detection_under_the_threshold_is_not_called_a_face(paused):
    face = paused.result.faces[0]
    paused.session.configure(threshold=1)
    report = report_at(paused.settle(), face.box.centre)
    assert (report.headline, report.is_face) == ("Below the threshold", False)
    assert (report.stages[-1].needed, report.stages[-1].passed) == (1, False)


def green_pixels(user):
    image = user.window.video.snapshot()
    return (abs(pixels_of(image)[..., 2::-1] - np.array(GOOD.getRgb()[:3])).max(axis=2) < 12).sum()


def test_only_peaks_that_reach_the_threshold_are_green(paused):
    paused.press("H")
    for threshold, has_faces in ((0.5, True), (1, False)):
        paused.session.configure(threshold=threshold)
        result = paused.settle()
        assert any(peak.rejected_by is None for peak in result.trace.peaks)
        assert sum(is_face(peak, threshold) for peak in result.trace.peaks) == len(result.faces)
        unmarked = green_pixels(paused)
        paused.press("K")
        assert (green_pixels(paused) > unmarked) == has_faces
        paused.press("K")


@pytest.mark.parametrize("model", SHIPPED)
@pytest.mark.parametrize(("threshold", "verify"), [(0.3, True), (0.9, True), (0.999, True), (0.9, False)])
def test_the_peaks_called_faces_are_the_detectors_faces(model, threshold, verify):
    plan = Plan(Settings(model, threshold=threshold, verify=verify))
    result = Runner(plan, Detector.from_settings(plan.settings)).advance(Frame(images()[0], 0, 0), trace=True)
    assert sum(is_face(peak, threshold) for peak in result.trace.peaks) == len(result.faces)
    for peak in result.trace.peaks[:40]:
        report = report_at(result, peak.box.centre)
        assert report.is_face == (report.headline == "A face")
        assert all(stage.score >= stage.needed for stage in report.stages[-1:] if stage.passed)


def test_a_setting_shows_at_once_and_keeps_drawn_boxes(paused):
    paused.drag(CUP)
    old = paused.analysed()
    paused.window.docks.controls.min_face.setValue(99)
    assert [track.eyes for track in paused.settle().tracks] == [None]
    new = paused.analysed()
    assert new is not old
    assert list(paused.followed()) == [1001]


def test_a_model_that_does_not_load_is_taken_back(paused, video):
    paused.session.configure(model=str(video))
    paused.wait(lambda: "not a corrfd model" in paused.notice)
    assert paused.session.settings == Settings()
    assert paused.go_to(6).tracks


def test_a_drawn_region_limits_the_search(paused):
    face = paused.result.faces[0].box
    region = Box.around(*face.centre, 1.6 * face.w, 1.6 * face.h)
    paused.drag(region, Qt.KeyboardModifier.ShiftModifier)
    assert iou(paused.session.settings.region, region) > 0.9
    assert len(paused.settle().faces) == 1
    paused.press("R")
    assert len(paused.settle().faces) == 2
    paused.press("R")
    paused.drag(region)
    assert (paused.session.settings.region is not None, paused.session.editor.document.edits) == (True, ())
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
    assert paused.session.intent.loop == (10, 20)


def test_zoom_keys(paused):
    paused.press("+", "+")
    assert paused.window.video.viewport.to_frame(0, 0)[0] > 0
    paused.press("0")
    assert (paused.window.video.viewport.zoom, paused.window.video.viewport.frame_size) == (1, SIZE)
