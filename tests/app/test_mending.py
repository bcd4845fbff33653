"""Mending tracks in the window, and keeping the work."""

import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from corrfd.boxes import Box, iou
from corrfd.cli import main
from corrfd.detection.model import model_path
from corrfd.labels import read_mot
from corrfd.mending.saved import load_analysis
from corrfd_app.dialogs.questions import Button
from corrfd_app.playback import seekable
from scene import COUNT, CUP
from walkers import contents

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def select(user, position=0, *modifier):
    track = user.result.tracks[position]
    user.click(*track.box.centre, *modifier)
    return track


def labels(user):
    return [track.label for track in user.result.tracks]


def badges(user):
    return " ".join(badge.text for badge in user.window.video.badges())


def test_the_video_the_list_and_the_timeline_share_one_selection(paused):
    docks, selection = paused.window.docks, lambda: paused.window.display.selection.track
    paused.press("6")
    second = select(paused, 1)
    rows = docks.tracks.list
    paused.wait(
        lambda: (
            rows.currentIndex().row() == 1 and docks.why.track_headline.text() == f"{second.label} is here"
        )
    )
    assert docks.tracks.count.text() == f"{len(paused.session.editor.tracks)} people"
    paused.qtbot.mouseClick(rows.viewport(), LEFT, pos=rows.visualRect(rows.model().index(0)).center())
    assert selection() == 1
    paused.wait(lambda: docks.timeline.chart.stop == COUNT and len(docks.timeline.summary.tracks) > 1)
    chart, summary = docks.timeline.chart, docks.timeline.summary
    y = chart.rows.top() + (summary.lanes[second.id] + 0.5) * chart.lane_height(summary.lane_count)
    paused.qtbot.mouseClick(docks.timeline, LEFT, pos=QPoint(int(chart.x(3.5)), int(y)))
    assert (selection(), paused.settle().frame.index) == (second.id, 3)
    paused.press("PgUp")
    assert selection() == 1


def test_a_row_of_the_list_gets_a_picture_of_its_face(paused):
    paused.press("6")
    model = paused.window.docks.tracks.list.model()
    paused.wait(model.rowCount)
    paused.wait(
        lambda: model.index(0).data(Qt.ItemDataRole.DecorationRole).toImage().pixelColor(15, 15).alpha()
    )
    assert model.index(0).data().startswith("#1\n0:00.0–")


def test_each_edit_shows_at_once_and_can_be_undone(paused, answers):
    before = contents(paused.session.editor.tracks)
    answers.given = ["<b>Ada"]
    first, second = select(paused), paused.result.tracks[1]
    paused.press("F2")
    assert (labels(paused), paused.window.windowTitle()[0]) == (["<b>Ada", "#2"], "•")
    paused.press("X")
    assert labels(paused) == ["#2", "#1001"]
    paused.go_to(4)
    select(paused, 0, CONTROL)
    paused.press("J")
    paused.go_to(5)
    assert labels(paused) == ["<b>Ada", "#2"]
    select(paused, 1, CONTROL)
    paused.press("W")
    assert [track.box for track in paused.result.tracks] == [second.box, first.box]
    paused.click(*first.box.centre, button=Qt.MouseButton.RightButton)
    assert paused.window.action_set["delete"] in paused.window.context_menu.actions()
    paused.window.context_menu.close()
    paused.window.activateWindow()
    paused.wait(paused.window.isActiveWindow)
    paused.press("Delete")
    assert labels(paused) == ["#2"]
    paused.press(*["Ctrl+Z"] * 5)
    assert (contents(paused.session.editor.tracks), paused.session.editor.has_unsaved_edits) == (
        before,
        False,
    )
    paused.press("Ctrl+Y")
    assert labels(paused) == ["<b>Ada", "#2"]


def test_a_box_is_moved_and_carried_on_and_a_box_drawn_on_a_face_does_not_double_it(paused):
    face, raw = select(paused), paused.session.editor.tracks
    paused.drag(Box(*face.box.centre, 0, 15))
    moved = face.box.shifted(0, 15)
    assert iou(paused.result.tracks[0].box, moved) > 0.9
    paused.press("Ctrl+Right")
    boxes = paused.followed()[face.id].rows["box"]
    assert boxes[8, 1] - raw[face.id].box(8).y == pytest.approx(15, abs=5)
    assert (boxes[:5] == raw[face.id].rows["box"][:5]).all()
    paused.press("Esc", "Esc")
    paused.drag(face.box)
    assert (iou(paused.result.tracks[0].box, face.box) > 0.9, set(paused.followed())) == (True, set(raw))


def test_a_drawn_face_stays_selected_when_it_joins_its_track(paused):
    face = paused.go_to(2).tracks[0].box
    paused.go_to(5)
    select(paused)
    paused.press("X")
    paused.window.display.pick_track(1)
    paused.press("Delete")
    paused.go_to(2)
    paused.drag(face)
    assert paused.window.display.selection.track == 1002
    assert (paused.followed()[1001].first, paused.window.display.selection.track) == (0, 1001)


def test_an_ignored_area_loses_its_track_and_why_says_so(paused):
    select(paused)
    paused.press("X")  # its first frames, in which it has not gone far
    face = paused.go_to(2).tracks[0].box
    paused.press("A")
    paused.drag(face)
    assert (labels(paused), 1001 in paused.session.editor.tracks) == (["#2"], True)
    paused.click(*face.centre)
    paused.wait(lambda: "An edit has removed its track" in paused.window.docks.why.reason.text())


def test_why_explains_a_loss_and_a_face_that_is_too_small(paused):
    why, face = paused.window.docks.why, paused.result.tracks[0].box
    paused.press("5", "N")
    lost = paused.settle().frame.index
    paused.wait(lambda: why.track_headline.text().endswith("is lost") and why.track_chart.report.stages)
    assert dict(why.track_chart.report.facts)["Last seen"].startswith(f"frame {lost - 1}")
    assert not why.track_chart.report.stages[0].passed
    paused.session.configure(min_face=round(1.3 * face.h))
    paused.go_to(0)
    paused.click(*face.centre)
    paused.wait(lambda: f"the smallest face is {round(1.3 * face.h)} px" in why.reason.text())


def test_a_setting_keeps_an_edit_that_no_longer_fits_and_says_so(paused, answers):
    answers.given = ["Ada"]
    select(paused)
    paused.press("F2")
    paused.session.configure(min_face=150)
    paused.analysed()
    assert "not fitting the tracks of these settings: 1 edit (Name)" in badges(paused)
    paused.session.configure(min_face=36)
    paused.analysed()
    assert (paused.settle().tracks[0].name, "edit" in badges(paused)) == ("Ada", False)


def test_what_was_saved_opens_without_its_model_and_outlasts_a_setting(
    paused, answers, tmp_path, monkeypatch
):
    paused.session.configure(model=shutil.copy(model_path("faces"), tmp_path))
    paused.analysed()
    paused.go_to(12)
    paused.drag(CUP)
    answers.given = ["cup", tmp_path / "a.corrfd"]
    paused.press("F2", "Ctrl+S")
    saved = contents(paused.followed())
    (tmp_path / "faces.npz").unlink()
    monkeypatch.setattr(seekable.Analysis, "start", lambda analysis: None)
    paused.open(tmp_path / "a.corrfd")
    assert (paused.result.frame.index, labels(paused)[-1], contents(paused.followed())) == (12, "cup", saved)
    assert (paused.session.editor.has_unsaved_edits, "default model" in paused.notice) == (False, True)
    for threshold in (0.9, 0.5):
        paused.session.configure(threshold=threshold)
        paused.wait(lambda: paused.session.analysis)
    assert contents(paused.followed()) == saved


def test_unsaved_work_is_offered_by_the_next_window_but_not_while_its_own_lives(paused, answers, store):
    folder, work = paused.window.recovery._folder, "work-*.corrfd"
    select(paused)
    paused.press("Delete")
    paused.wait(lambda: list(folder.glob(work)))
    edited, following = contents(paused.followed()), type(paused)(paused.qtbot, store)
    try:
        assert following.window.recovery.orphans() == []
        paused.window.shut_down()  # as on a signal
        answers.given = [Button.Open, Button.Discard]
        following.window.opening.start("demo")
        following.wait(lambda: following.result)
        assert (contents(following.followed()), following.result.frame.index) == (edited, 5)
        assert following.window.windowTitle().startswith("• scene.mp4")
        assert following.window.close()
    finally:
        following.window.shut_down()
    assert list(folder.iterdir()) == []


def test_saving_removes_the_copy_for_recovery(paused, answers, tmp_path):
    folder = paused.window.recovery._folder
    select(paused)
    paused.press("Delete")
    paused.wait(lambda: list(folder.glob("work-*.corrfd")))
    answers.given = [tmp_path / "a.corrfd"]
    paused.press("Ctrl+S")
    paused.wait(lambda: not list(folder.iterdir()))
    assert len(load_analysis(tmp_path / "a.corrfd").edits) == 1


def test_the_differences_from_an_export_are_the_edits_since(paused, answers, tmp_path, monkeypatch):
    answers.given = [tmp_path / "old.txt"]
    paused.press("Ctrl+E")
    select(paused)
    paused.press("X", "Home", "Esc", "Esc")
    paused.settle()
    plain = paused.window.video.snapshot()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "old.txt"), ""))
    paused.window.action_set["compare"].trigger()
    assert paused.window.video.snapshot() != plain
    paused.window.action_set["next_difference"].trigger()
    assert paused.settle().frame.index == 5
    assert "Difference 1 of 1: #1 of old.txt goes from #1 to #1001" in badges(paused)
    paused.window.action_set["next_difference"].trigger()
    assert "no later difference" in paused.notice


def test_a_doubt_is_shown_and_fixed_with_one_key(paused):
    paused.go_to(COUNT - 3)
    paused.window.display.pick_track(1)
    paused.press("X", "Home", "7", "Q")
    paused.wait(lambda: "Doubt 1 of" in badges(paused) and paused.window.docks.doubts.list.model().rowCount())
    assert ("#1001 lasts only 0.1 s" in badges(paused), paused.settle().frame.index) == (True, COUNT - 2)
    paused.press("Y")
    assert 1001 not in paused.session.editor.tracks
    paused.wait(lambda: paused.window.review.is_current)
    assert "#1001" not in badges(paused)


def test_refine_is_one_edit_and_gives_what_the_command_gives(paused, answers, tmp_path):
    answers.given = [tmp_path / "late.corrfd", tmp_path / "window.jsonl"]
    select(paused)
    paused.press("X")
    paused.window.display.pick_track(1)
    paused.press("Delete", "Ctrl+S")  # The face is now boxed five frames late.
    paused.window.action_set["refine"].trigger()
    assert paused.session.editor.tracks[1001].first == 0
    assert ("Refine added" in paused.notice, len(paused.session.editor.document.edits)) == (True, 3)
    paused.window.action_set["export"].trigger()
    with pytest.raises(SystemExit, match="0"):
        main(["track", str(tmp_path / "late.corrfd"), "--refine", "-o", str(tmp_path / "command.jsonl")])
    assert (tmp_path / "window.jsonl").read_text() == (tmp_path / "command.jsonl").read_text()


def test_the_table_and_the_pictures_are_exported(paused, answers, tmp_path, monkeypatch):
    (tmp_path / "crops").mkdir()
    answers.given = [tmp_path / "table.csv"]
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "crops"))
    for name in ("table", "crops"):
        paused.window.action_set[name].trigger()
    count = len(paused.session.editor.tracks)
    assert (
        len((tmp_path / "table.csv").read_text().splitlines()) - 1
        == len(list(tmp_path.glob("crops/*")))
        == count
    )


def test_training_gets_the_mended_tracks(paused, answers, tmp_path, monkeypatch):
    given = []

    def train(*_, labels, **options):
        given.append(read_mot(labels))
        raise RuntimeError("enough")

    monkeypatch.setattr("corrfd.training.camera.train_for_camera", train)
    deleted = select(paused)
    paused.press("Delete")
    answers.given = [Button.Ok, tmp_path / "model.npz"]
    with pytest.raises(RuntimeError, match="enough"):
        paused.window.learning.train()
    assert set(given[0].ids[~given[0].ignored]) == set(paused.session.editor.document.raw) - {deleted.id}
    assert set(given[0].frames) == set(range(COUNT))
