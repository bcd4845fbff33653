"""Long work on a thread of its own, with progress and a way to cancel it."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from corrfd.progress import ProgressCallback

Result = TypeVar("Result")


class JobCancelled(BaseException):
    """Raised inside a cancelled job. Like KeyboardInterrupt, it passes through `except Exception`."""


class Job(threading.Thread, Generic[Result]):
    """Runs `work(progress)`. Read `succeeded`, `result` and `error` once the thread has ended."""

    def __init__(self, work: Callable[[ProgressCallback], Result]) -> None:
        super().__init__(name="corrfd job")
        self.description, self.fraction_done = "", 0.0
        self.result: Result | None = None
        self.error: Exception | None = None
        self.succeeded = False
        self._work = work
        self._cancelled = False

    def cancel(self) -> None:
        """End the work the next time that it reports progress."""
        self._cancelled = True

    def run(self) -> None:
        """Do the work, and keep its result or its error."""
        try:
            self.result = self._work(self._progress)
            self.succeeded = True
        except JobCancelled:
            pass
        except Exception as error:
            self.error = error

    def _progress(self, description: str, done: int, total: int) -> None:
        if self._cancelled:
            raise JobCancelled
        self.description, self.fraction_done = description, done / total if total else 0.0
