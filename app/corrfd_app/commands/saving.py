"""Commands that write files: analyses, exports, snapshots, surfaces and recordings."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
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
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.recording import Recording
from corrfd_app.models.session import Session
from corrfd_app.widgets.images import pixels_of
from corrfd_app.widgets.video import VideoView

_RECORDING_KINDS = PLAIN, WITH_OVERLAYS = "The camera's picture alone", "With boxes and identities"


@dataclass
class SaveCommands:
    """Asks where to save, and saves. A picture is taken before its dialog opens, since the video plays on."""

    _window: QWidget
    _session: Session
    _display: Display
    _recording: Recording
    _video: VideoView
    _preferences: Preferences
    folder: Path | None = None
    """Where the last file was saved."""

    def may_leave(self) -> bool:
        """True if the source may be closed. If it has unsaved boxes, the user is asked first."""
        if not self._session.has_unsaved_boxes:
            return True
        text = "The boxes that you drew have not been saved. Save the analysis first?"
        buttons = Button.Save | Button.Discard | Button.Cancel
        answer = questions.ask(self._window, "Drawn boxes", text, buttons)
        try:
            return answer == Button.Discard or (answer == Button.Save and self.save_analysis())
        except CorrfdError as error:
            self._session.report_error(error)
            return False

    def discard_boxes(self) -> None:
        """Remove all drawn boxes, after asking if they have not been saved."""
        text = "Remove all drawn boxes? They have not been saved."
        if not self._session.has_unsaved_boxes or questions.confirm(self._window, "Drawn boxes", text):
            self._session.remove_boxes()

    def save_analysis(self) -> bool:
        """Save the analysis as a .corrfd file. Returns False if the user cancels."""
        session = self._session
        path = self.ask_path("Save the analysis", "", {SUFFIX: "corrfd analysis"})
        if path is None:
            return False
        analysis, replaces = self._analysis(path), path.exists()
        if not run_job(self._window, "Saving", lambda _: save_analysis(analysis, path, overwrite=replaces)):
            return False
        session.mark_saved(analysis.plan.seeds)
        self._preferences.add_recent(str(path))
        session.notify(f"Saved the analysis to {path}.")
        return True

    def export(self) -> None:
        """Export all tracks, or the video with its tracks drawn on it."""
        self._session.stop_reconnecting()
        if path := self.ask_path("Export", "-tracks", EXPORT_FORMATS):
            analysis, replaces = self._analysis(path), path.exists()
            export = partial(export_analysis, analysis, path, overwrite=replaces)
            if run_job(self._window, "Exporting", lambda progress: export(progress=progress)):
                self._session.notify(f"Exported {len(analysis.log.frames):,} frames to {path}.")

    def save_snapshot(self) -> None:
        """Save the frame as it is shown."""
        image, source = self._video.snapshot(), self._session.status.source
        if path := self.ask_path("Save a snapshot", self._frame_ending(), {".png": "PNG picture"}):
            save = partial(save_snapshot, path, pixels_of(image), source=source, overwrite=path.exists())
            if run_job(self._window, "Saving", lambda _: save()):
                self._session.notify(f"Saved the snapshot to {path}.")

    def save_surface(self) -> None:
        """Save the bank's selected surface, or that of a tracker."""
        result, chosen = self._session.result, self._display.surface
        surfaces = {chosen.title: (chosen.values, chosen.value_range)} if chosen else {}
        for id, view in (result.views if result and result.views else {}).items():
            surfaces[f"Tracker #{id}"] = view.surface, (0, 1)
        if not surfaces:
            return self._session.notify("No surface is showing. Pause, or switch the surface on.")
        title, ending = "Save a surface", f"{self._frame_ending()}-surface"
        name = questions.ask_choice(self._window, title, "Which surface?", list(surfaces))
        if name and (path := self.ask_path(title, ending, {".npy": "NumPy array", ".png": "PNG picture"})):
            values, value_range = surfaces[name]
            save = partial(save_surface, value_range=value_range, colour_map=self._display.options.colour_map)
            save(path, values, source=self._session.status.source, overwrite=path.exists())
            self._session.notify(f"Saved the surface to {path}.")

    def toggle_recording(self) -> None:
        """Start to record the live source, or stop."""
        if self._recording.recorder:
            return self._recording.stop()
        kind = questions.ask_choice(self._window, "Record", "What should be recorded?", _RECORDING_KINDS)
        ending = f"-{datetime.now():%Y-%m-%d-%H%M%S}"
        if kind and (path := self.ask_path("Record to", ending, {".mp4": "Video"})):
            self._recording.start(str(path), overlays=kind == WITH_OVERLAYS, overwrite=path.exists())

    def ask_path(self, title: str, ending: str, formats: Mapping[str, str]) -> Path | None:
        """Ask for a file to write, in one of some `formats`, which map extensions to descriptions.

        The suggested name is the source's, followed by `ending`. The suggested folder is the last one
        used, or else the source's.
        """
        source = self._session.status.source
        assert source is not None
        if source.files:
            beside = Path(source.name).absolute()
        else:
            home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
            beside = Path(home, "camera" if source.live else "demo" if source.name == "demo" else "video")
        suggestion = (self.folder or beside.parent) / f"{beside.stem}{ending}{next(iter(formats))}"
        path = questions.ask_output(self._window, title, suggestion, formats)
        self.folder = path.parent if path else self.folder
        return path

    def _analysis(self, path: Path) -> Analysis:
        if analysis := self._session.analysis:
            return analysis
        raise OutputError(f"cannot write {path} yet: the new settings are still being prepared")

    def _frame_ending(self) -> str:
        return f"-{self._session.result.frame.index}" if self._session.result else ""
