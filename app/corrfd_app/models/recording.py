"""Starting and stopping the recording of a live source."""

from corrfd_app.models.session import Session
from corrfd_app.playback.recorder import Recorder


class Recording:
    """Owns the session's recorder. A recording ends, and is kept, when it is stopped or its source goes."""

    def __init__(self, session: Session) -> None:
        self.recorder: Recorder | None = None
        self._session = session
        self._finishing: list[Recorder] = []
        session.opened.connect(self.stop)
        session.ticked.connect(self._check_recorders)

    def start(self, path: str, *, overlays: bool, overwrite: bool) -> None:
        """Record to a video file, with the tracks drawn on it if `overlays` is true."""
        source = self._session.status.source
        assert source is not None
        self.stop()
        self.recorder = Recorder(path, source, overlays=overlays, overwrite=overwrite)
        self._session.set_intent(recorder=self.recorder)

    def stop(self) -> None:
        """Stop recording. The file is finished in the background, and then the user is told."""
        if self.recorder:
            self.recorder.stop()
            self._finishing.append(self.recorder)
            self.recorder = None
            self._session.set_intent(recorder=None)

    def close(self) -> None:
        """Stop recording, and wait until all files are complete."""
        self.stop()
        while self._finishing:
            self._finishing.pop().wait()

    def _check_recorders(self) -> None:
        source_gone = self._session.state.needs_reopening
        if self.recorder and (self.recorder.finished or source_gone):
            self.stop()
        # While the source is gone, the banner says why, so the news of a good recording waits.
        for recorder in [r for r in self._finishing if r.finished and (r.error or not source_gone)]:
            self._finishing.remove(recorder)
            if recorder.error:
                self._session.report_error(recorder.error)
            else:
                self._session.notify(f"Recorded {recorder.seconds:.1f} s to {recorder.path}.")
