"""Sources that do not wait for their reader."""

import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from corrfd.sources.base import Frame, Source

Capture = Callable[[], np.ndarray]
"""A picture that has arrived. Calling it makes the image, so that a dropped frame costs no conversion."""

_CLOSING_SECONDS = 1.0
_MIN_SLEEP_SECONDS = 1.0


class _Arrival(NamedTuple):
    capture: Capture
    seconds: float
    utc: datetime


class LiveSource(Source):
    """Captures on a thread of its own, and keeps only the newest picture.

    Frames are numbered as they are handed out, and timed as they arrive.
    """

    live = True

    def __init__(self, name: str, fps: float) -> None:
        super().__init__(name, fps)
        self.status: str | None = None
        """Why no frames are coming, or None while all is well."""
        self._changed = threading.Condition()
        self._newest: _Arrival | None = None
        self._failure: Exception | None = None
        self._ended = False
        self._delivered = 0
        self._origin: float | None = None
        self._thread = threading.Thread(target=self._run, name="corrfd-capture", daemon=True)
        self._thread.start()

    @abstractmethod
    def _captures(self) -> Iterator[Capture]:
        """Yield pictures until the source ends or is closed. Raise `SourceError` if it is gone for good."""

    def __iter__(self) -> Iterator[Frame]:
        while True:
            with self._changed:
                while not (self._newest or self._ended or self._closed.is_set()):
                    self._changed.wait(0.2)  # on Windows, Ctrl-C cannot end a wait
                if self._closed.is_set():
                    return
                arrival, self._newest = self._newest, None
                if arrival is None:
                    if self._failure:
                        raise self._failure
                    return
                if self._origin is None:
                    self._origin = arrival.seconds
                index, self._delivered = self._delivered, self._delivered + 1
            yield Frame(arrival.capture(), index, arrival.seconds - self._origin, arrival.utc)

    def close(self) -> None:
        """Release the source. A thread that waits for a silent server may last until its time-out."""
        super().close()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        asleep, last_offset = 0.0, None
        try:
            for capture in self._captures():
                # The steady clock stops while the computer sleeps. The wall clock shows for how long it did.
                steady, wall = time.perf_counter(), time.time()
                if last_offset is not None and wall - steady - last_offset > _MIN_SLEEP_SECONDS:
                    asleep += wall - steady - last_offset
                last_offset = wall - steady
                with self._changed:
                    self._newest = _Arrival(capture, steady + asleep, datetime.fromtimestamp(wall, UTC))
                    self._changed.notify_all()
        except Exception as error:  # raised again in the reader's thread
            self._failure = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()
