"""The record button's state."""

from PySide6.QtCore import QObject, Signal

from corrfd_app.models.session import Session
from corrfd_app.playback.recorder import Recorder


class Recording(QObject):
    """A recording ends, and is kept, when it is stopped or its source goes."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.recorder: Recorder | None = None
        self._session = session
        self._finishing: list[Recorder] = []
        session.opened.connect(self.stop)
        session.ticked.connect(self._check)

    def start(self, path: str, *, overlays: bool, overwrite: bool) -> None:
        source = self._session.source
        assert source is not None
        self.stop()
        self.recorder = self._session.desk.recorder = Recorder(
            path, source, overlays=overlays, overwrite=overwrite
        )
        self.changed.emit()

    def stop(self) -> None:
        if self.recorder:
            self.recorder.stop()
            self._finishing.append(self.recorder)
            self.recorder = self._session.desk.recorder = None
            self.changed.emit()

    def close(self) -> None:
        self.stop()
        while self._finishing:
            self._finishing.pop().wait()

    def _check(self) -> None:
        if self.recorder and (self.recorder.finished or self._session.desk.ended):
            self.stop()
        for recorder in [each for each in self._finishing if each.finished]:
            self._finishing.remove(recorder)
            if recorder.error:
                self._session.complain(recorder.error)
            elif not self._session.desk.ended:  # else the reason for the end stays on screen
                self._session.say(f"Recorded {recorder.seconds:.1f} s to {recorder.path}.")
