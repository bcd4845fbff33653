"""Commands that write files: analyses, exports, snapshots and recordings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from time import sleep

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from corrfd.errors import CorrfdError
from corrfd.export import EXPORT_FORMATS, save_snapshot
from corrfd.export.crops import CropFolder
from corrfd.export.track_table import TrackTable
from corrfd.mending.exporting import export_tracks, write_tracks
from corrfd.mending.saved import SUFFIX, save_analysis
from corrfd.mending.track_set import TrackSet
from corrfd.progress import ProgressCallback
from corrfd.sources import SeekableSource
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.progress import run_job
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.display import Display
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.recording import Recording
from corrfd_app.models.recovery import Recovery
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
    _recovery: Recovery
    _video: VideoView
    _preferences: Preferences
    folder: Path | None = None
    """Where the last file was saved."""

    def may_leave(self) -> bool:
        """True if the source may be closed. If it has unsaved edits, the user is asked first."""
        if not self._session.editor.has_unsaved_edits:
            return True
        text = "Your edits have not been saved. Save the analysis first?"
        answer = questions.ask(
            self._window, "Unsaved edits", text, Button.Save | Button.Discard | Button.Cancel
        )
        if answer == Button.Discard:
            self._recovery.give_up()
        try:
            return answer == Button.Discard or (answer == Button.Save and self.save_analysis())
        except CorrfdError as error:
            self._session.report_error(error)
            return False

    def save_analysis(self) -> bool:
        """Save the analysis and its edits as a .corrfd file. Returns False if the user cancels."""
        session = self._session
        path = self.ask_path("Save the analysis", "", {SUFFIX: "corrfd analysis"})
        if path is None or not self._wait("Saving", for_analysis=False):
            return False
        analysis, edits = session.status.analysis, session.editor.document.edits
        assert analysis is not None
        position = session.result.frame.index if session.result else 0
        save = partial(save_analysis, analysis, path, edits, position, overwrite=path.exists())
        if not run_job(self._window, "Saving", lambda _: save()):
            return False
        session.editor.mark_saved(edits)
        self._preferences.add_recent(str(path))
        session.notify(f"Saved the analysis to {path}.")
        return True

    def export(self) -> None:
        """Export all tracks, or the video with its tracks drawn on it."""
        self._session.stop_reconnecting()
        if path := self.ask_path("Export", "-tracks", EXPORT_FORMATS):
            export = partial(export_tracks, path=path, overwrite=path.exists())
            self._export(path, lambda tracks, source, progress: export(tracks, source, progress=progress))

    def export_table(self) -> None:
        """Export a table with a row for each track."""
        if path := self.ask_path("Export a table of the tracks", "-table", {".csv": "CSV table"}):
            table = TrackTable(path, self._source, overwrite=path.exists())
            self._export(
                path, lambda tracks, source, progress: write_tracks(tracks, source, table, progress=progress)
            )

    def export_crops(self) -> None:
        """Save the best picture of each track in an empty folder."""
        if path := QFileDialog.getExistingDirectory(
            self._window, "Choose an empty folder", str(self.folder or "")
        ):
            crops = CropFolder(path, self._source.files)
            self._export(
                path, lambda tracks, source, progress: write_tracks(tracks, source, crops, progress=progress)
            )

    def finished_tracks(self) -> TrackSet | None:
        """The tracks of the whole source, after finishing the analysis. None if the user cancels."""
        return self._session.editor.tracks if self._wait("Analysing", for_analysis=True) else None

    def save_snapshot(self) -> None:
        """Save the frame as it is shown."""
        image, source = self._video.snapshot(), self._session.status.source
        if path := self.ask_path("Save a snapshot", self._frame_ending(), {".png": "PNG picture"}):
            save = partial(save_snapshot, path, pixels_of(image), source=source, overwrite=path.exists())
            if run_job(self._window, "Saving", lambda _: save()):
                self._session.notify(f"Saved the snapshot to {path}.")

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

    @property
    def _source(self) -> SeekableSource:
        assert self._session.status.analysis is not None
        return self._session.status.analysis.source

    def _export(
        self, path: Path | str, write: Callable[[TrackSet, SeekableSource, ProgressCallback], None]
    ) -> None:
        tracks = self.finished_tracks()
        if tracks is not None and run_job(self._window, "Exporting", partial(write, tracks, self._source)):
            self._session.notify(f"Exported the tracks of {len(tracks.log.frames):,} frames to {path}.")

    def _wait(self, title: str, *, for_analysis: bool) -> bool:
        """Wait for new settings, for followed boxes and, if asked, for the analysis. False if cancelled."""
        session, followers = self._session, list(self._session.editor.followers)

        def wait(progress: ProgressCallback) -> None:
            while not session.analysis and not session.state.finished:
                progress("Preparing the new settings", 0, 0)
                sleep(0.01)
            if for_analysis and (analysis := session.analysis):
                analysis.finish(progress=progress)
            for follower in followers:
                while follower.is_alive():
                    progress("Following the box that you drew", 0, 0)
                    follower.join(0.05)

        is_ready = session.analysis and (session.analysis.complete or not for_analysis) and not followers
        if not is_ready and not run_job(self._window, title, wait):
            return False
        session.sync_tracks()
        return True

    def _frame_ending(self) -> str:
        return f"-{self._session.result.frame.index}" if self._session.result else ""
