from types import SimpleNamespace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from corrfd.detection.model import load_model, save_model
from corrfd.papers.designs import DESIGNS
from corrfd.training import camera as training
from corrfd_app.dialogs.designs import DesignsDialog
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.design_comparison import DesignComparison


@pytest.mark.parametrize(("held_out", "count"), [(0, 8), (3, 8), (30, 8), (30, 1), (30, 32)])
def test_a_comparison_never_trains_on_the_held_out_frame(paused, held_out, count):
    analysis = paused.session.analysis
    comparison = DesignComparison(analysis, analysis.log.tracks_at(30)[0].id, held_out, count)
    frames = {comparison.frames[position] for position in comparison.training}
    assert len(frames) == count
    assert held_out not in frames


def test_every_design_is_built_from_a_track_and_finds_it(paused):
    dialog = DesignsDialog(paused.window, paused.session.analysis, 20, "inferno")
    dialog.show()
    paused.wait(lambda: "frame 20, which it has not seen" in dialog.caption.text())
    assert tuple(outcome.design for outcome in dialog.grid.results) == DESIGNS
    assert max(outcome.error for outcome in dialog.grid.results) < 6
    dialog.test.setValue(dialog.comparison.training[0])
    paused.wait(lambda: "which it learnt from" in dialog.caption.text())
    dialog.close()


def test_the_designs_open_on_a_running_camera(user, computer):
    computer.plug_in()
    user.open(0)
    user.wait(lambda: user.result.frame.index > 10)
    outcomes, timer = [], QTimer(interval=10)

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, DesignsDialog) and dialog.caption.text():
            outcomes.extend(dialog.grid.results)
            dialog.close()

    timer.timeout.connect(look)
    timer.start()
    user.press("D")
    timer.stop()
    assert len(outcomes) == len(DESIGNS)


def test_the_designs_ask_for_a_track(paused):
    paused.session.configure(min_face=400)
    paused.settle()
    paused.press("D")
    assert "built from a track" in paused.notice


@pytest.mark.parametrize("improved", [False, True])
def test_a_trained_model_is_offered_only_if_it_gained(
    paused, answers, video, tmp_path, monkeypatch, improved
):
    def train(source, output, settings, *, report, overwrite):
        assert (source, overwrite) == (str(video), False)
        report("Learning", 1, 2)
        save_model(load_model("faces"), output)
        return SimpleNamespace(improved=improved)

    monkeypatch.setattr(training, "train_for_camera", train)
    answers.given = [Button.Ok, tmp_path / "own.npz", Button.Yes]
    paused.window.action_set["train"].trigger()
    assert paused.settle().plan.settings.model == (str(tmp_path / "own.npz") if improved else "faces")


def test_training_says_why_it_cannot_start(paused, answers, tmp_path):
    paused.session.configure(model="popovici")
    answers.given = [Button.Ok, tmp_path / "own.npz"]
    paused.window.action_set["train"].trigger()
    assert "popovici" in paused.notice
    assert not list(tmp_path.iterdir())
