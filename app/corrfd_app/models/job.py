"""Long work on a thread of its own, with progress and a way to cancel it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")
Progress = Callable[[float, str], None]
"""Takes the share that is done and what is going on. It raises if the job has been cancelled."""


class Cancelled(BaseException):
    """Like Ctrl-C, it passes through code that handles errors."""


class Job(threading.Thread, Generic[Result]):
    def __init__(self, work: Callable[[Progress], Result]) -> None:
        super().__init__(name="corrfd job")
        self.fraction, self.text = 0.0, ""
        self.result: Result | None = None
        self.error: Exception | None = None
        self.succeeded = False
        self._work = work
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True

    def run(self) -> None:
        try:
            self.result = self._work(self._progress)
            self.succeeded = True
        except Cancelled:
            pass
        except Exception as error:  # the window reports it
            self.error = error

    def _progress(self, fraction: float, text: str) -> None:
        if self._cancelled:
            raise Cancelled
        self.fraction, self.text = fraction, text
