"""Saving a live source to a video file, without holding up the picture."""

import contextlib
import os
import queue
import threading
from collections.abc import Sequence

from corrfd.export import Record, open_export
from corrfd.sources import Frame, Source
from corrfd.tracking.results import Track

_MAX_QUEUED_FRAMES = 60
"""Further frames are dropped until the encoder catches up. Those that are written keep their times."""


class Recorder:
    """Encodes the frames that it is given on a thread of its own. `overlays` draws their tracks on them."""

    def __init__(
        self, path: str | os.PathLike[str], source: Source, *, overlays: bool, overwrite: bool
    ) -> None:
        self.path = path
        self.overlays = overlays
        self.seconds = 0.0
        """The length of the video that has been written so far."""
        self.error: Exception | None = None
        """Why the recording ended early."""
        self._name = source.name
        self._export = open_export(path, source, overwrite=overwrite, overlays=overlays, keep_partial=True)
        self._frames: queue.Queue[tuple[Frame, Sequence[Track]]] = queue.Queue(_MAX_QUEUED_FRAMES)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._write, name="corrfd recorder")
        self._thread.start()

    @property
    def finished(self) -> bool:
        """True once the file is closed."""
        return not self._thread.is_alive()

    def add(self, frame: Frame, tracks: Sequence[Track] = ()) -> None:
        """Queue a frame, without waiting. Any thread may call this."""
        if not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                self._frames.put_nowait((frame, tracks))

    def stop(self) -> None:
        """Have the queued frames written and the file closed, without waiting for that."""
        self._stopping.set()

    def wait(self) -> None:
        """Wait until the file is closed."""
        self._thread.join()

    def _write(self) -> None:
        start, latest = None, -1.0
        try:
            with self._export as export:
                while not (self._stopping.is_set() and self._frames.empty()):
                    try:
                        frame, tracks = self._frames.get(timeout=0.05)
                    except queue.Empty:
                        continue
                    if frame.time > latest:  # Around a pause, two threads may hand in the same frame.
                        start, latest = frame.time if start is None else start, frame.time
                        export.write(Record.of(self._name, frame, tracks), frame.image)
                        self.seconds = latest - start
        except Exception as error:
            self.error = error
            self._stopping.set()
