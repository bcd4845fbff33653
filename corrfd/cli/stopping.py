"""Ctrl-C between frames rather than in the middle of one."""

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_GRACE_SECONDS = 1.0


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets. If the block does not end within a second of that, or the signal
    comes again, `KeyboardInterrupt` is raised as usual."""
    requested = threading.Event()
    insist = threading.Timer(_GRACE_SECONDS, _thread.interrupt_main, [signal.SIGTERM])

    def handle(*details: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()
        insist.start()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        insist.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
