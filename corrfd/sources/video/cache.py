"""Reading a video's frames in any order, quickly enough to step through it by hand."""

import os
import threading
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from corrfd.sources.video.decoding import DecodedFrame
from corrfd.sources.video.index import FrameIndex

CACHE_BYTES = 160 << 20
_MAX_FRAMES = 240
_FRAMES_KEPT_BEFORE_A_JUMP = 12
_THREADS = min(os.cpu_count() or 1, 8)


class FrameCache:
    """Keeps the frames around the last one that was read. One thread may use it at a time.

    While the reader steps backward, a thread decodes the frames that lie further back.
    """

    def __init__(self, index: FrameIndex, picture_bytes: int) -> None:
        self._index = index
        self._capacity = min(max(CACHE_BYTES // picture_bytes, 4), _MAX_FRAMES)
        self._frames: dict[int, DecodedFrame] = {}
        self._lock = threading.Lock()
        self._position = 0
        self._forward: Generator[DecodedFrame, None, None] | None = None
        self._next_forward = 0  # the frame that `_forward` gives next
        self._pool = ThreadPoolExecutor(1, "corrfd-rewind")
        self._prefetch: Future[None] | None = None
        self._prefetch_range = range(0)

    def get(self, number: int) -> DecodedFrame | None:
        """A frame that is in the index, or None if it cannot be decoded."""
        stepped_back = 0 < self._position - number < self._capacity // 2
        self._position = number
        if number not in self._frames and self._prefetch and number in self._prefetch_range:
            self._prefetch.result()
        found = self._frames.get(number) or self._decode_forward_to(number)
        # A jump that lands just after a key frame has few frames behind it to step back through.
        if stepped_back or (number - _FRAMES_KEPT_BEFORE_A_JUMP // 2) not in self._frames:
            self._prefetch_before(number)
        return found

    def close(self) -> None:
        """End the thread, and release the file and the frames."""
        self._pool.shutdown()
        if self._forward:
            self._forward.close()
        self._frames.clear()

    def _decode_forward_to(self, number: int) -> DecodedFrame | None:
        """Go on with the running decoder if it is a little before the frame. Otherwise seek."""
        kept_before = min(_FRAMES_KEPT_BEFORE_A_JUMP, self._capacity // 2)
        start = max(number - kept_before, self._index.key_frame_before(number))
        if self._forward is None or not start - self._capacity // 2 <= self._next_forward <= number:
            if self._forward:
                self._forward.close()
            self._forward, self._next_forward = self._index.decode_from(start, threads=_THREADS), start
        for frame in self._forward:
            self._next_forward = frame.number + 1
            self._keep(frame)
            if frame.number >= number:
                return frame if frame.number == number else None
        return None

    def _prefetch_before(self, number: int) -> None:
        """Start to decode the nearest missing frames before this one, unless the thread is busy."""
        if self._prefetch and not self._prefetch.done():
            return
        reach = self._capacity * 2 // 5
        earlier = range(number - 1, max(number - reach, -1), -1)
        missing = next((n for n in earlier if n not in self._frames), None)
        if missing is not None and missing not in self._prefetch_range[:1]:
            self._prefetch_range = range(max(missing + 1 - reach, 0), missing + 1)
            self._prefetch = self._pool.submit(self._decode_range, self._prefetch_range)

    def _decode_range(self, numbers: range) -> None:
        with closing(self._index.decode_from(numbers.start, threads=_THREADS)) as frames:
            for frame in frames:
                self._keep(frame)
                if frame.number >= numbers[-1]:
                    return

    def _keep(self, frame: DecodedFrame) -> None:
        """Add a frame, and evict the farthest. Later frames go first, as they are quick to decode again."""
        with self._lock:
            self._frames[frame.number] = frame
            if len(self._frames) > self._capacity:
                here = self._position
                del self._frames[max(self._frames, key=lambda n: max(here - n, 5 * (n - here)))]
