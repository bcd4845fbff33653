"""Spreading work over several cores, while the results keep their order and memory stays bounded."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_JOIN_SECONDS = 1.0  # a read from a silent pipe cannot be interrupted, so its thread is then left behind


def usable_cores() -> int:
    """The number of processor cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prefetch(items: Iterable[Item], count: int) -> Generator[Item, None, None]:
    """Yield the items, while another thread keeps up to `count` further ones ready.

    An error in that thread is raised here, after the items that came before it.
    """
    # An item is sent in a tuple. The last message is None, or the error that ended the items.
    ready: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(count)
    abandoned = threading.Event()

    def fetch() -> None:
        try:
            for item in items:
                ready.put((item,))
                if abandoned.is_set():
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    thread = threading.Thread(target=fetch, name="corrfd-prefetch", daemon=True)
    thread.start()
    try:
        while isinstance(message := ready.get(), tuple):
            yield message[0]
        if message:
            raise message
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            ready.get_nowait()  # makes room for the one message that the thread may still send
        thread.join(_JOIN_SECONDS)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """Like `map`, on a pool of threads. Unlike `Executor.map`, it takes only a few items in advance."""
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, "corrfd-worker")
    try:
        with closing(prefetch((pool.submit(function, item) for item in items), 2 * workers)) as futures:
            for future in futures:
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
