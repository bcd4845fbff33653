"""Making new filters from the video: the papers' designs, and a model for one camera."""

from pathlib import Path
from time import sleep

from PySide6.QtWidgets import QFileDialog, QWidget

from corrfd.detection.model import SUFFIX
from corrfd_app import engine
from corrfd_app.commands.saving import Saving
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.designs import DesignsDialog
from corrfd_app.dialogs.progress import run_job
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.job import Job, Progress
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport

_TRAIN = "Train for this camera"
_ABOUT_TRAINING = (
    "This adapts the model to one fixed camera. It learns from the faces that it tracks with confidence "
    "and from the background, then reports before and after on frames that it did not train on.\n\n"
)
_FROM_VIDEO = "It will learn from the video that is open. Choose next where to save the new model."
_FROM_RECORDING = (
    "It needs a recording: use Record to save a minute or more of the camera's picture alone, with people "
    "passing. If you have one, choose it next."
)


class Learning:
    def __init__(self, window: QWidget, session: Session, transport: Transport, saving: Saving) -> None:
        self._window = window
        self._session = session
        self._saving = saving
        self._transport = transport

    def compare_designs(self, colour_map: str) -> None:
        session, index = self._session, self._transport.position
        self._transport.step(0)

        def wait_for_pause(progress: Progress) -> None:
            while not (session.analysis and session.analysis.log.stop > index) and not session.desk.stopped:
                progress(0, "Waiting for the analysis to reach this frame…")
                sleep(0.005)

        if not run_job(self._window, "Comparing", Job(wait_for_pause)) or session.analysis is None:
            return
        if not session.analysis.log.tracks_at(index):
            return session.say(
                "The designs are built from a track. Go to a frame that has one, or drag a box."
            )
        dialog = DesignsDialog(self._window, session.analysis, index, colour_map)
        dialog.exec()
        dialog.deleteLater()

    def train(self) -> None:
        session, window = self._session, self._window
        assert session.request is not None
        text = _ABOUT_TRAINING + (_FROM_RECORDING if session.live else _FROM_VIDEO)
        if questions.ask(window, _TRAIN, text, Button.Ok | Button.Cancel) != Button.Ok:
            return
        spec = session.request.spec
        if session.live:
            folder = str(self._saving.folder or "")
            spec = QFileDialog.getOpenFileName(window, "Choose a recording", folder)[0]
        if spec and (path := self._saving.ask_path("Save the new model", "-model", {SUFFIX: "corrfd model"})):
            self._transport.step(0)
            self._train_on(spec, path)

    def _train_on(self, spec: str, path: Path) -> None:
        settings, replaces = self._session.settings, path.exists()

        def work(progress: Progress) -> tuple[str, bool]:
            def report(description: str, done: float, total: float) -> None:
                progress(done / total if total else 0, description)

            result = engine.train_for_camera(spec, path, settings, report=report, overwrite=replaces)
            return str(result), result.improved

        job = Job(work)
        if not run_job(self._window, "Training", job) or job.result is None:
            return
        text, improved = job.result
        if not improved:
            questions.ask(self._window, _TRAIN, text, Button.Close, table=True)
            return
        text += "\n\nUse the new model now?"
        if questions.ask(self._window, _TRAIN, text, Button.Yes | Button.No, table=True) == Button.Yes:
            self._session.configure(model=str(path))
