"""Showing the progress of long work on standard error, which leaves standard output free for results."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self, TypeVar

from corrfd.cli.status import say

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")

_QUIET_SECONDS = 0.3  # work that ends sooner shows no bar
_REFRESH_SECONDS = 0.1
_NOTICE_SECONDS = 2.0


class ProgressBar:
    """A `corrfd.progress.ProgressCallback` that draws a bar on standard error, if that is a terminal.

    Use it in a `with` block, at whose end the bar is wiped. Each new description starts the bar afresh.
    With a `unit` such as "frames", the count and the rate stand beside the bar.
    """

    def __init__(self, unit: str = "", *, shown: bool = True) -> None:
        self._unit = unit
        self._description = ""
        self._started = time.monotonic()
        self._next_draw = self._started + _QUIET_SECONDS if shown and sys.stderr.isatty() else math.inf
        self._bar: rich.progress.Progress | None = None

    def __call__(self, description: str, done: int, total: int) -> None:
        now = time.monotonic()
        if description != self._description:
            self._wipe()
            self._description, self._started = description, now
        if now < self._next_draw:
            return
        self._next_draw = now + _REFRESH_SECONDS
        bar = self._bar = self._bar or _start_bar(description)
        rate = done / max(now - self._started, _REFRESH_SECONDS)
        note = f"{done:,} {self._unit}, {rate:,.0f} a second" if self._unit else ""
        bar.update(bar.task_ids[0], completed=done, total=total or None, note=note, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._wipe()

    def _wipe(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None


def _start_bar(description: str) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(description, total=None, note="")
    bar.start()
    return bar


class Progress:
    """A bar that shows only on a terminal, and is wiped when the `with` block ends."""

    def __init__(
        self, description: str, total: float | None = None, *, unit: str = "", shown: bool = True
    ) -> None:
        self._description, self._total, self._unit = description, total, unit
        self._steps = 0
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS if shown and sys.stderr.isatty() else float("inf")
        self._bar: rich.progress.Progress | None = None

    def advance(self, *, done: float | None = None) -> None:
        """Count a finished step. `done` is the position, where the total is not a number of steps."""
        self._steps += 1
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + _REFRESH_SECONDS
        bar = self._bar = self._bar or _start_bar(self._description)
        rate = f"{self._steps:,} {self._unit}, {self._steps / (now - self._started):,.0f} a second"
        position = self._steps if done is None else done
        bar.update(bar.task_ids[0], completed=position, total=self._total, note=rate if self._unit else "")
        bar.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()


@contextmanager
def notice_if_slow(message: str) -> Iterator[Callable[[], None]]:
    """Print a message on a terminal if the block is slow. It yields a function that cancels the message."""
    timer = threading.Timer(_NOTICE_SECONDS, say, [message])
    if sys.stderr.isatty():
        timer.start()
    try:
        yield timer.cancel
    finally:
        timer.cancel()


def with_progress(items: Sequence[T], description: str) -> Iterator[T]:
    """The items, with a bar that advances as each is finished with."""
    with Progress(description, len(items)) as progress:
        for item in items:
            yield item
            progress.advance()
