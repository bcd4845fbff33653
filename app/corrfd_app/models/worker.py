"""A thread for work of which only the newest request matters, such as the work on the newest frame."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal


class Worker(QObject):
    """Runs one function at a time. A request that is still waiting when another comes is dropped.

    Use it on the interface thread, where `on_result` and `on_error` are called too.
    """

    _ended = Signal()

    def __init__(self, on_result: Callable[[Any], object], on_error: Callable[[Exception], object]) -> None:
        super().__init__()
        self._on_result, self._on_error = on_result, on_error
        self._thread = ThreadPoolExecutor(1, "corrfd worker")
        self._running: Future | None = None
        self._waiting: Callable[[], object] | None = None
        self._wanted = self._closed = False
        self._ended.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """True while a request is running."""
        return self._running is not None

    def submit(self, work: Callable[[], object]) -> None:
        """Run a function now, or when the one that is running has ended."""
        if self._running:
            self._waiting = work
        elif not self._closed:
            self._running, self._wanted = self._thread.submit(work), True
            self._running.add_done_callback(lambda _: self._ended.emit())

    def cancel(self) -> None:
        """Drop the waiting request, and the outcome of the running one."""
        self._waiting, self._wanted = None, False

    def close(self) -> None:
        """Cancel, and wait for the thread to end."""
        self.cancel()
        self._closed = True
        self._thread.shutdown()

    def _collect(self) -> None:
        ended, wanted, waiting = self._running, self._wanted, self._waiting
        self._running = self._waiting = None
        if waiting:
            self.submit(waiting)
        if ended and wanted:
            try:
                result = ended.result()
            except Exception as error:
                self._on_error(error)
            else:
                self._on_result(result)
