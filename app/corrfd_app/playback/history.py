"""The last ten seconds of a live source, kept in memory so that the user can pause and step back."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from corrfd.analysis.checkpoints import Checkpoint, Checkpoints
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.images import to_grey
from corrfd.sources import Frame, SeekableSource

MAX_SECONDS = 10.0
MAX_BYTES = 900 << 20
"""Enough for ten seconds of 1080p at 30 frames a second, with a few faces."""
_COLOUR_SHRINK = 4
_FRAMES_BETWEEN_LOG_TRIMS = 64


class _StoredFrame(NamedTuple):
    """A frame, usually in two fifths of its memory, and the tracking state before it.

    The grey image, which is all that faces need, is exact. The colour has a quarter of the resolution.
    A drawn target needs the colour too, so a frame with one is kept whole, and has no `grey`.
    """

    grey: np.ndarray | None
    small: Frame
    before: Checkpoint

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        return (0 if self.grey is None else self.grey.nbytes) + self.small.image.nbytes + self.before.nbytes

    def restored(self) -> Frame:
        """The frame at its full size, with colours that convert to exactly the stored grey."""
        if self.grey is None:
            return self.small
        image = cv2.resize(self.small.image, self.grey.shape[::-1])
        for _ in range(2):  # Shift each pixel's brightness. The second pass mends most of what was clipped.
            wanted, actual = (cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for grey in (self.grey, to_grey(image)))
            image = cv2.subtract(cv2.add(image, cv2.subtract(wanted, actual)), cv2.subtract(actual, wanted))
        cv2.copyTo(wanted, cv2.compare(to_grey(image), self.grey, cv2.CMP_NE), image)  # The rest turn grey.
        return replace(self.small, image=image)


class FrameHistory:
    """The latest frames, numbered consecutively from `first` to `last`, and their tracks in `log`."""

    def __init__(self, first: int = 0) -> None:
        self.log = TrackLog()
        self.first = self.last = first
        self._frames: deque[_StoredFrame] = deque()
        self._nbytes = 0

    def __bool__(self) -> bool:
        return bool(self._frames)

    def add(self, result: FrameResult, before: Checkpoint) -> None:
        """Keep a frame with the tracking state before it, and drop old frames to stay within the limits."""
        frame, kept = result.frame, self._frames
        if result.plan.seeds:
            kept.append(_StoredFrame(None, frame, before))
        else:
            small = cv2.resize(frame.image, [-(-side // _COLOUR_SHRINK) for side in result.size])
            kept.append(_StoredFrame(to_grey(frame.image), replace(frame, image=small), before))
        self._nbytes += kept[-1].nbytes
        while len(kept) > 1 and (frame.time - kept[0].small.time > MAX_SECONDS or self._nbytes > MAX_BYTES):
            self._nbytes -= kept.popleft().nbytes
        self.log.append(result)
        self.first, self.last = kept[0].small.index, frame.index
        if frame.index % _FRAMES_BETWEEN_LOG_TRIMS == 0:
            self.log = self.log.part(self.first, self.last + 1)

    def checkpoints(self, after: Checkpoint) -> Checkpoints:
        """The tracking state before each frame, followed by `after`, the state after the last one."""
        return Checkpoints([*(frame.before for frame in self._frames), after])

    def clip(self, name: str, fps: float) -> "HistoryClip":
        """The frames that are kept now, as a source."""
        return HistoryClip(name, fps, list(self._frames))


class HistoryClip(SeekableSource):
    """A history as a video. Its frames keep their numbers and times, so it need not start at frame 0."""

    def __init__(self, name: str, fps: float, stored: list[_StoredFrame]) -> None:
        super().__init__(name, fps)
        self._stored = stored
        self._first = stored[0].small.index

    @property
    def frame_count(self) -> int:
        """One more than the number of the last frame."""
        return self._first + len(self._stored)

    def read(self, index: int) -> Frame:
        """The frame with this number. Raises IndexError if it is not in the history."""
        if not self._first <= index < self.frame_count:
            raise self._no_such_frame(index)
        return self._stored[index - self._first].restored()

    def frames(self, start: int = 0) -> Iterator[Frame]:
        """The frames from number `start` on."""
        return super().frames(max(start, self._first))

    def index_at(self, seconds: float) -> int:
        """The number of the frame that shows at this time."""
        return self._first + max(sum(frame.small.time <= seconds for frame in self._stored) - 1, 0)
