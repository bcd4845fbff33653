"""Taking results away: analyses, exports, snapshots, surfaces and recordings."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QWidget

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.exporting import export_analysis
from corrfd.analysis.saved import SUFFIX, save_analysis
from corrfd.errors import CorrfdError, OutputError
from corrfd.export import EXPORT_FORMATS, save_snapshot, save_surface
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.progress import run_job
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.display import Display
from corrfd_app.models.job import Job
from corrfd_app.models.recording import Recording
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import pixels_of
from corrfd_app.widgets.video import VideoView

PLAIN, WITH_OVERLAYS = "The camera's picture alone", "With boxes and identities"


class Saving:
    """Pictures are taken when the action is, not when its dialog closes."""

    def __init__(
        self, window: QWidget, session: Session, display: Display, recording: Recording, video: VideoView
    ) -> None:
        self._window = window
        self._session = session
        self._display = display
        self._recording = recording
        self._video = video
        self.folder: Path | None = None

    def may_leave(self) -> bool:
        """Ask before drawn boxes are lost."""
        if not self._session.unsaved_boxes:
            return True
        text = "The boxes that you drew have not been saved. Save the analysis first?"
        answer = questions.ask(
            self._window, "Drawn boxes", text, Button.Save | Button.Discard | Button.Cancel
        )
        try:
            return answer == Button.Discard or (answer == Button.Save and self.save_analysis())
        except CorrfdError as error:
            self._session.complain(error)
            return False

    def save_analysis(self) -> bool:
        session = self._session
        path = self.ask_path("Save the analysis", "", {SUFFIX: "corrfd analysis"})
        if path is None:
            return False
        analysis, replaces = self._analysis(path), path.exists()
        if not run_job(
            self._window, "Saving", Job(lambda _: save_analysis(analysis, path, overwrite=replaces))
        ):
            return False
        session.mark_saved(analysis.plan.seeds, str(path))
        session.say(f"Saved the analysis to {path}.")
        return True

    def export(self) -> None:
        if path := self.ask_path("Export", "-tracks", EXPORT_FORMATS):
            analysis, replaces = self._analysis(path), path.exists()
            job = Job(lambda progress: export_analysis(analysis, path, overwrite=replaces, progress=progress))
            if run_job(self._window, "Exporting", job):
                self._session.say(f"Exported {len(analysis.log.frames):,} frames to {path}.")

    def snapshot(self) -> None:
        image, source = self._video.snapshot(), self._session.source
        if path := self.ask_path("Save a snapshot", self._frame_tail(), {".png": "PNG picture"}):
            replaces = path.exists()
            job = Job(lambda _: save_snapshot(path, pixels_of(image), source=source, overwrite=replaces))
            if run_job(self._window, "Saving", job):
                self._session.say(f"Saved the snapshot to {path}.")

    def surface(self) -> None:
        """The bank's chosen surface, or a tracker's."""
        moment, chosen, tail = self._session.moment, self._display.surface, f"{self._frame_tail()}-surface"
        surfaces = {chosen.title: (chosen.values, chosen.value_range)} if chosen else {}
        for id, view in ((moment and moment.views) or {}).items():
            surfaces[f"Tracker #{id}"] = view.surface, (0, 1)
        if not surfaces:
            return self._session.say("No surface is showing. Pause, or switch the surface on.")
        title, name = "Save a surface", next(iter(surfaces), None)
        if len(surfaces) > 1:
            name = questions.ask_choice(self._window, title, "Which surface?", list(surfaces))
        if name and (path := self.ask_path(title, tail, {".npy": "NumPy array", ".png": "PNG picture"})):
            values, value_range = surfaces[name]
            save_surface(
                path,
                values,
                value_range=value_range,
                colour_map=self._display.options.colour_map,
                source=self._session.source,
                overwrite=path.exists(),
            )
            self._session.say(f"Saved the surface to {path}.")

    def toggle_recording(self) -> None:
        if self._recording.recorder:
            return self._recording.stop()
        kind = questions.ask_choice(
            self._window, "Record", "What should be recorded?", (PLAIN, WITH_OVERLAYS)
        )
        if kind and (
            path := self.ask_path("Record to", f"-{datetime.now():%Y-%m-%d-%H%M%S}", {".mp4": "Video"})
        ):
            self._recording.start(str(path), overlays=kind == WITH_OVERLAYS, overwrite=path.exists())

    def ask_path(self, title: str, tail: str, formats: Mapping[str, str]) -> Path | None:
        """Suggests the source's name with a tail, where the last file went or else beside the source."""
        source = self._session.source
        assert source is not None
        if source.files:
            beside = Path(source.name).absolute()
        else:
            home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
            beside = Path(home, "camera" if source.live else "demo" if source.name == "demo" else "video")
        suggestion = (self.folder or beside.parent) / f"{beside.stem}{tail}{next(iter(formats))}"
        path = questions.ask_output(self._window, title, suggestion, formats)
        self.folder = path.parent if path else self.folder
        return path

    def _analysis(self, path: Path) -> Analysis:
        if analysis := self._session.analysis:
            return analysis
        raise OutputError(f"cannot write {path} yet: the new settings are still being prepared")

    def _frame_tail(self) -> str:
        return f"-{self._session.moment.frame.index}" if self._session.moment else ""
