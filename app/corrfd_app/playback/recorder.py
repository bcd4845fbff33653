"""Saving a live source to a video file, without holding up the picture."""

import contextlib
import os
import queue
import threading
from collections.abc import Sequence

from corrfd.export import Record, open_export
from corrfd.sources import Frame, Source
from corrfd.tracking.results import Track

_BACKLOG = 60  # frames; past it they are dropped, and those that remain keep their times


class Recorder:
    def __init__(
        self, path: str | os.PathLike[str], source: Source, *, overlays: bool, overwrite: bool
    ) -> None:
        self.path = path
        self.overlays = overlays
        self.seconds = 0.0
        """How much has been written."""
        self.error: Exception | None = None
        self._name = source.name
        self._export = open_export(path, source, overwrite=overwrite, overlays=overlays, keep_partial=True)
        self._frames: queue.Queue[tuple[Frame, Sequence[Track]]] = queue.Queue(_BACKLOG)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._write, name="corrfd recorder")
        self._thread.start()

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def add(self, frame: Frame, tracks: Sequence[Track] = ()) -> None:
        if not self._stopping.is_set():
            with contextlib.suppress(queue.Full):
                self._frames.put_nowait((frame, tracks))

    def stop(self) -> None:
        """Write what is waiting, and close the file. It returns at once."""
        self._stopping.set()

    def wait(self) -> None:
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
                    if frame.time > latest:  # around a pause, two threads hand in frames
                        start, latest = frame.time if start is None else start, frame.time
                        export.write(Record.of(self._name, frame, tracks), frame.image)
                        self.seconds = latest - start
        except Exception as error:  # the window reports it
            self.error = error
            self._stopping.set()
