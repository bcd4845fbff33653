"""Keeping a copy of unsaved work on disk, so that it outlives a crash."""

import secrets
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QLockFile, QObject

from corrfd.files import naming_write_errors
from corrfd.mending.edits import Edit
from corrfd.mending.saved import SUFFIX, save_analysis
from corrfd.progress import ProgressCallback
from corrfd_app.models.job import Job
from corrfd_app.models.session import Session

_WRITING_SHARE = 0.25
"""The most of one core's time that goes to writing copies, while edits keep coming."""


class Recovery(QObject):
    """Writes the analysis to a file in `folder` after each edit, and removes it once nothing is unsaved.

    A window holds a lock on its file. So a file without a live lock was left by one that ended too early.
    """

    def __init__(self, session: Session, folder: Path) -> None:
        super().__init__()
        self._session, self._folder = session, folder
        self._claimed: dict[Path, QLockFile] = {}
        self._path: Path | None = None  # This source's file.
        self._written: tuple[object, ...] = ()
        self._given_up: tuple[Edit, ...] | None = None
        self._job: Job[None] | None = None
        self._next_write = 0.0
        self._has_complained = False
        session.ticked.connect(self._keep_up)
        session.leaving.connect(self.close)
        session.opened.connect(self._adopt)

    def orphans(self) -> list[Path]:
        """The files that earlier runs have left, latest first. No other window will offer them."""
        files = [
            path for path in self._folder.glob(f"work-*{SUFFIX}") if path != self._path and self._claim(path)
        ]
        return sorted(files, key=lambda path: -path.stat().st_mtime)

    def remove(self, path: Path) -> None:
        """Delete a file that this window has claimed."""
        with naming_write_errors(path):
            path.unlink(missing_ok=True)
        self._claimed.pop(path).unlock()

    def give_up(self) -> None:
        """Note that the user has agreed to lose the edits as they are now."""
        self._session.editor.stop_following()
        self._given_up = self._session.editor.document.edits

    def close(self) -> None:
        """Leave the source. Its file stays only if it has edits that the user has not agreed to lose."""
        self._finish_writing()
        editor = self._session.editor
        if editor.has_unsaved_edits and editor.document.edits != self._given_up:
            self._start_writing()
            self._finish_writing()
        elif self._path:
            self.remove(self._path)
        if self._path in self._claimed:
            self._claimed.pop(self._path).unlock()
        self._path, self._written, self._given_up = None, (), None

    def _adopt(self) -> None:
        """Go on writing to the file that the work was recovered from."""
        request = self._session.request
        if request and request.recovered_from:
            self._path = request.recovered_from

    def _keep_up(self) -> None:
        if self._job and self._job.is_alive():
            return
        self._finish_writing()
        if self._session.editor.has_unsaved_edits:
            if monotonic() >= self._next_write:
                self._start_writing()
        elif self._path:
            path, self._path, self._written = self._path, None, ()
            self.remove(path)

    def _start_writing(self) -> None:
        session = self._session
        analysis, edits = session.status.analysis, session.editor.document.edits
        if analysis is None or (state := (analysis, analysis.complete, edits)) == self._written:
            return
        path = self._path or self._folder / f"work-{secrets.token_hex(6)}{SUFFIX}"
        position, self._written = session.result.frame.index if session.result else 0, state

        def write(progress: ProgressCallback) -> None:
            started = monotonic()
            with naming_write_errors(path):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._claim(path):
                self._path = path
            save_analysis(analysis, path, edits, position, overwrite=True)
            self._next_write = started + (monotonic() - started) / _WRITING_SHARE

        self._job = Job(write)
        self._job.start()

    def _finish_writing(self) -> None:
        job, self._job = self._job, None
        if job:
            job.join()
            if job.error and not self._has_complained:
                self._has_complained = True
                self._session.notify(f"Your edits would not survive a crash, so save often: {job.error}")

    def _claim(self, path: Path) -> bool:
        if path not in self._claimed:
            lock = QLockFile(str(path.with_suffix(".lock")))
            lock.setStaleLockTime(0)  # Only the end of its process makes a lock stale, and not its age.
            if lock.tryLock(0):
                self._claimed[path] = lock
        return path in self._claimed
