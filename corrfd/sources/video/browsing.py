"""Reading a video's frames in any order, quickly enough to step through it by hand."""

import os
import threading
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from corrfd.sources.video.decoding import Decoded
from corrfd.sources.video.timeline import Timeline

CACHE_BYTES = 160 << 20
_MOST_CACHED = 240
_KEPT_ON_A_JUMP = 12
_THREADS = min(os.cpu_count() or 1, 8)


class Browser:
    """Keeps the pictures around the last one read. When steps go back, it decodes further back meanwhile.

    One thread may use it at a time.
    """

    def __init__(self, timeline: Timeline, picture_bytes: int) -> None:
        self._timeline = timeline
        self._capacity = min(max(CACHE_BYTES // picture_bytes, 4), _MOST_CACHED)
        self._cache: dict[int, Decoded] = {}
        self._cache_lock = threading.Lock()
        self._position = 0
        self._forward: Generator[Decoded, None, None] | None = None
        self._upcoming = 0  # the frame that `_forward` gives next
        self._helper = ThreadPoolExecutor(1, "corrfd-rewind")
        self._rewinding: Future[None] | None = None
        self._rewound = range(0)

    def get(self, number: int) -> Decoded | None:
        """The picture of a frame on the timeline, or None if it cannot be decoded."""
        went_back = 0 < self._position - number < self._capacity // 2
        self._position = number
        if number not in self._cache and self._rewinding and number in self._rewound:
            self._rewinding.result()
        found = self._cache.get(number) or self._advance(number)
        # A jump that lands just after a key frame has few frames behind it to step back through.
        if went_back or (number - _KEPT_ON_A_JUMP // 2) not in self._cache:
            self._rewind(number)
        return found

    def close(self) -> None:
        self._helper.shutdown()
        if self._forward:
            self._forward.close()
        self._cache.clear()

    def _advance(self, number: int) -> Decoded | None:
        start = max(number - min(_KEPT_ON_A_JUMP, self._capacity // 2), self._timeline.key_before(number))
        if self._forward is None or not start - self._capacity // 2 <= self._upcoming <= number:
            self._restart(start)
        for decoded in self._forward or ():
            self._upcoming = decoded.number + 1
            self._keep(decoded)
            if decoded.number >= number:
                return decoded if decoded.number == number else None
        return None

    def _restart(self, start: int) -> None:
        if self._forward:
            self._forward.close()
        self._forward = self._timeline.decode_from(start, threads=_THREADS)
        self._upcoming = start

    def _rewind(self, number: int) -> None:
        """Fetch the nearest missing frames behind this one, while there is still time."""
        if self._rewinding and not self._rewinding.done():
            return
        reach = self._capacity * 2 // 5
        missing = next(
            (n for n in range(number - 1, max(number - reach, -1), -1) if n not in self._cache), None
        )
        if missing is not None and missing not in self._rewound[:1]:
            self._rewound = range(max(missing + 1 - reach, 0), missing + 1)
            self._rewinding = self._helper.submit(self._fetch, self._rewound)

    def _fetch(self, numbers: range) -> None:
        with closing(self._timeline.decode_from(numbers.start, threads=_THREADS)) as pictures:
            for decoded in pictures:
                self._keep(decoded)
                if decoded.number >= numbers[-1]:
                    return

    def _keep(self, decoded: Decoded) -> None:
        """Frames ahead are quick to decode again, so they are the first to go."""
        with self._cache_lock:
            self._cache[decoded.number] = decoded
            if len(self._cache) > self._capacity:
                here = self._position
                del self._cache[max(self._cache, key=lambda n: max(here - n, 5 * (n - here)))]
