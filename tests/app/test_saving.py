"""Taking the results away."""

import json
import threading

import cv2
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLineEdit

from corrfd.errors import OutputError
from corrfd.export import EXPORT_FORMATS
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.progress import run_job
from corrfd_app.dialogs.questions import Button, ask_output
from scene import COUNT, SIZE


def test_an_export_is_not_mirrored(paused, answers, tmp_path):
    answers.given = [tmp_path / "out.jsonl"]
    paused.press("M", "Ctrl+E")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert len(lines) == COUNT
    assert json.loads(lines[5])["faces"][0]["box"] == pytest.approx(paused.result.tracks[0].box, abs=0.01)


def test_an_export_never_replaces_its_input(paused, answers, video):
    before, answers.given = video.read_bytes(), [video]
    paused.press("Ctrl+E")
    assert "it is the input" in paused.notice
    assert video.read_bytes() == before


def test_a_snapshot_has_the_frames_own_size(paused, answers, tmp_path):
    answers.given = [tmp_path / "a.png"]
    paused.press("H", "S")
    picture = cv2.imread(tmp_path / "a.png")
    assert picture.shape[1::-1] == SIZE
    assert 0.7 < (picture == paused.result.frame.image).mean() < 1


@pytest.mark.parametrize(("agrees", "expected"), [(Button.No, None), (Button.Yes, "old.csv")])
def test_an_added_extension_replaces_no_file_unasked(qapp, tmp_path, monkeypatch, agrees, expected):
    (tmp_path / "old.csv").touch()
    monkeypatch.setattr(questions, "ask", lambda *details: agrees)

    def fill_in():
        dialog = QApplication.activeModalWidget()
        dialog.selectNameFilter("CSV table (*.csv)")
        dialog.findChild(QLineEdit).setText("old")
        dialog.accept()

    QTimer.singleShot(0, fill_in)
    path = ask_output(None, "Export", tmp_path / "new.jsonl", EXPORT_FORMATS)
    assert (path and path.name) == expected


def test_a_job_can_be_cancelled_and_its_error_comes_back(qapp):
    def endless(progress):
        while True:
            progress("working", 1, 2)
            threading.Event().wait(0.005)

    def failing(progress):
        raise OutputError("no room")

    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().reject())
    before = set(threading.enumerate())
    assert not run_job(None, "Working", endless)
    assert set(threading.enumerate()) <= before
    with pytest.raises(OutputError, match="no room"):
        run_job(None, "Working", failing)
