from types import SimpleNamespace

import pytest

from corrfd.detection.model import load_model, save_model
from corrfd.training import camera as training
from corrfd_app.dialogs.questions import Button


@pytest.mark.parametrize("improved", [False, True])
def test_a_trained_model_is_offered_only_if_it_gained(
    paused, answers, video, tmp_path, monkeypatch, improved
):
    def train(source, output, settings, *, labels, progress, overwrite):
        assert (source, overwrite) == (str(video), False)
        progress("Learning", 1, 2)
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
