"""What every source of frames offers."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from corrfd.errors import SourceError

DEFAULT_FPS = 30.0

log = logging.getLogger("corrfd.sources")


@dataclass(frozen=True, slots=True)
class Frame:
    image: np.ndarray
    """(H, W, 3) uint8 BGR, upright and with square pixels. It is the caller's to change."""
    index: int
    """From 0. A frame that cannot be decoded keeps its number, so a damaged file leaves gaps."""
    time: float
    """Seconds from the first frame."""
    utc: datetime | None = None
    """When a live source's frame arrived."""
    file: str | None = None
    """The path of the image file, for a frame that has one of its own."""


class Source(ABC):
    """An iterable of frames, and a context manager that closes itself."""

    live: ClassVar[bool] = False
    """Whether frames come at their own pace. If so, iteration always gives the newest."""

    def __init__(self, name: str, fps: float = DEFAULT_FPS, files: Sequence[Path] = ()) -> None:
        self.name = name
        """What was opened, less any password."""
        self.fps = fps
        """The nominal rate. Frames carry their true times."""
        self.files = files
        """The files that the frames come from."""
        self.problems: list[str] = []
        """One line for each piece of damage met so far. Each is also logged as a warning."""
        self._reported: set[str] = set()
        self._closed = threading.Event()

    @property
    def frame_count(self) -> int | None:
        """The number of frames, or None if it is not known."""
        return None

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def close(self) -> None:
        """Release the source and end its iterations. Any thread may call this, any number of times."""
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _report(self, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            self.problems.append(problem)
            log.warning("%s", problem, extra={"damage": True})


class SeekableSource(Source):
    """A source whose frames can be read in any order, and from several threads. Its rate is constant,
    unless a subclass says otherwise."""

    @property
    def duration(self) -> float | None:
        """About how many seconds it lasts, if that is known without reading it."""
        return self.frame_count and self.frame_count / self.fps

    @abstractmethod
    def read(self, index: int) -> Frame:
        """The frame that iteration gives this number.

        Raises IndexError outside the source, and `SourceError` for a frame that cannot be decoded.
        """

    def read_or_report(self, index: int) -> Frame | None:
        """Like `read`, but a frame that cannot be decoded gives None and a line in `problems`."""
        try:
            return self.read(index)
        except SourceError as error:
            self._report(str(error))
            return None

    def frames(self, start: int = 0) -> Iterator[Frame]:
        """The frames from number `start` on. Each call has a position of its own."""
        for index in range(start, self.frame_count or 0):
            if self._closed.is_set():
                return
            if frame := self.read_or_report(index):
                yield frame

    def index_at(self, seconds: float) -> int:
        """The number of the frame that shows at this time: the first or last, if it lies outside."""
        return int(min(max(seconds * self.fps + 1e-3, 0), (self.frame_count or 1) - 1))

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def _outside(self, index: int) -> IndexError:
        return IndexError(f"{self.name} has no frame {index}")
