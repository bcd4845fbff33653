"""Letting Ctrl-C stop a command between two frames, so that its output is complete up to there."""

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_GRACE_SECONDS = 1.0


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C or SIGTERM sets, in place of interrupting the block.

    If the block does not end within a second, or a second signal comes, `KeyboardInterrupt` is raised.
    """
    requested = threading.Event()
    second_signal = threading.Timer(_GRACE_SECONDS, _thread.interrupt_main, [signal.SIGTERM])

    def handle(*details: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()
        second_signal.start()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        second_signal.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
