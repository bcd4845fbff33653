"""Using more than one core, while results keep their order and memory stays bounded."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterable[T], count: int) -> Generator[T, None, None]:
    """The items, fetched by another thread that keeps up to `count` of them ready."""
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(count)
    unwanted = threading.Event()

    def fetch() -> None:
        ending = None
        try:
            for item in items:
                ready.put((item,))
                if unwanted.is_set():
                    return
        except BaseException as error:  # raised again in the reader's thread
            ending = error
        ready.put(ending)

    thread = threading.Thread(target=fetch, name="corrfd-ahead", daemon=True)
    thread.start()
    try:
        while isinstance(message := ready.get(), tuple):
            yield message[0]
        if message:
            raise message
    finally:
        unwanted.set()
        while thread.is_alive():
            with suppress(queue.Empty):
                ready.get_nowait()
            thread.join(0.01)


def in_parallel(jobs: Iterable[Callable[[], T]], workers: int) -> Generator[T, None, None]:
    """The result of each job, in the jobs' order."""
    if workers == 1:
        yield from (job() for job in jobs)
        return
    pool = ThreadPoolExecutor(workers, "corrfd-worker")
    try:
        with closing(ahead(map(pool.submit, jobs), 2 * workers)) as futures:
            for future in futures:
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
