"""The command that trains a model for one camera."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QFileDialog, QWidget

from corrfd.detection.model import SUFFIX
from corrfd.mending.exporting import write_training_labels
from corrfd.progress import ProgressCallback
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.progress import run_job
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport

_TRAINING_TITLE = "Train for this camera"
_ABOUT_TRAINING = (
    "This adapts the model to one fixed camera. It learns from the faces that it tracks with confidence "
    "and from the background, then reports before and after on frames that it did not train on.\n\n"
)
_FROM_VIDEO = "It will learn from the video that is open. Choose next where to save the new model."
_FROM_EDITS = (
    "It will learn from the tracks as you have mended them. Choose next where to save the new model."
)
_ABOUT_DRAWN = "Are all the tracks that you drew faces? If not, training leaves them out."
_FROM_RECORDING = (
    "It needs a recording: use Record to save a minute or more of the camera's picture alone, with people "
    "passing. If you have one, choose it next."
)


@dataclass
class LearnCommands:
    """Runs training for a camera."""

    _window: QWidget
    _session: Session
    _transport: Transport
    _saving: SaveCommands

    def train(self) -> None:
        """Train a model on the open video or on a recording, and offer to use it if it is better."""
        session, window = self._session, self._window
        assert session.request is not None
        edits = session.editor.document.edits
        text = _ABOUT_TRAINING + (
            _FROM_RECORDING if session.is_live else _FROM_EDITS if edits else _FROM_VIDEO
        )
        if questions.ask(window, _TRAINING_TITLE, text, Button.Ok | Button.Cancel) != Button.Ok:
            return
        spec = session.request.spec
        if session.is_live:
            folder = str(self._saving.folder or "")
            spec = QFileDialog.getOpenFileName(window, "Choose a recording", folder)[0]
        if spec and (path := self._saving.ask_path("Save the new model", "-model", {SUFFIX: "corrfd model"})):
            self._transport.pause()
            self._train_on_edits(spec, path) if edits else self._train_on(spec, path)

    def _train_on_edits(self, spec: str, path: Path) -> None:
        if (tracks := self._saving.finished_tracks()) is None:
            return
        has_drawn = not all(track.is_face for track in tracks.values())
        drawn_are_faces = has_drawn and questions.confirm(self._window, _TRAINING_TITLE, _ABOUT_DRAWN)
        with TemporaryDirectory() as folder:
            labels = Path(folder, "mended-tracks.txt")
            write_training_labels(tracks, labels, drawn_are_faces=drawn_are_faces)
            self._train_on(spec, path, labels)

    def _train_on(self, spec: str, path: Path, labels: Path | None = None) -> None:
        settings, replaces = self._session.settings, path.exists()

        def train(progress: ProgressCallback) -> tuple[str, bool]:
            from corrfd.training.camera import train_for_camera

            result = train_for_camera(
                spec, path, settings, labels=labels, progress=progress, overwrite=replaces
            )
            return str(result), result.improved

        if (job := run_job(self._window, "Training", train)) and job.result:
            text, improved = job.result
            show = partial(questions.ask, self._window, _TRAINING_TITLE, monospace=True)
            if not improved:
                show(text, Button.Close)
            elif show(f"{text}\n\nUse the new model now?", Button.Yes | Button.No) == Button.Yes:
                self._session.configure(model=str(path))
