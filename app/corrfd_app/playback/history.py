"""The last ten seconds of a live source, in memory only."""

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

SECONDS = 10.0
BUDGET = 900 << 20  # ten seconds of 1080p at 30 frames a second, with a few faces
_TRIM_EVERY = 64


class _Entry(NamedTuple):
    """A frame at two fifths of its size: the engine's grey exactly, and colour at every fourth pixel."""

    grey: np.ndarray
    small: Frame
    before: Checkpoint

    @property
    def nbytes(self) -> int:
        return self.grey.nbytes + self.small.image.nbytes + self.before.nbytes

    def frame(self) -> Frame:
        size = self.grey.shape[::-1]
        image = cv2.resize(self.small.image, size)
        for _ in range(2):  # the second pass mends most of what the first clipped
            wanted, actual = (cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for grey in (self.grey, to_grey(image)))
            image = cv2.subtract(cv2.add(image, cv2.subtract(wanted, actual)), cv2.subtract(actual, wanted))
        cv2.copyTo(wanted, cv2.compare(to_grey(image), self.grey, cv2.CMP_NE), image)
        return replace(self.small, image=image)


class History:
    """Frames with consecutive numbers, their tracks, and the tracking state before each."""

    def __init__(self) -> None:
        self.log = TrackLog()
        self.first = self.last = 0
        self._entries: deque[_Entry] = deque()
        self._nbytes = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, moment: FrameResult, before: Checkpoint) -> None:
        frame, entries = moment.frame, self._entries
        small = cv2.resize(frame.image, [-(-side // 4) for side in moment.size])
        entries.append(_Entry(to_grey(frame.image), replace(frame, image=small), before))
        self._nbytes += entries[-1].nbytes
        while len(entries) > 1 and (frame.time - entries[0].small.time > SECONDS or self._nbytes > BUDGET):
            self._nbytes -= entries.popleft().nbytes
        self.log.append(moment)
        self.first, self.last = entries[0].small.index, frame.index
        if frame.index % _TRIM_EVERY == 0:
            self.log = self.log.part(self.first, self.last + 1)

    def checkpoints(self, after: Checkpoint) -> Checkpoints:
        return Checkpoints([*(entry.before for entry in self._entries), after])

    def clip(self, name: str, fps: float) -> "Clip":
        return Clip(name, fps, list(self._entries))


class Clip(SeekableSource):
    """A history as a video. Its frames keep their numbers and times, so it need not start at 0."""

    def __init__(self, name: str, fps: float, entries: list[_Entry]) -> None:
        super().__init__(name, fps)
        self._entries = entries
        self._first = entries[0].small.index

    @property
    def frame_count(self) -> int:
        return self._first + len(self._entries)

    def read(self, index: int) -> Frame:
        if not self._first <= index < self.frame_count:
            raise self._outside(index)
        return self._entries[index - self._first].frame()

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return super().frames(max(start, self._first))

    def index_at(self, seconds: float) -> int:
        return self._first + max(sum(entry.small.time <= seconds for entry in self._entries) - 1, 0)
