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


class ReadInterrupted(KeyboardInterrupt, Exception):
    """Ctrl-C during a read that FFmpeg asked for. PyAV passes on only what is an `Exception`."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture from a source.

    Attributes
    ----------
    image : ndarray of uint8, shape (H, W, 3)
        The picture in BGR, upright and with square pixels. The caller may change it.
    index : int
        Its number, from 0. A frame that cannot be decoded keeps its number, so a damaged file leaves gaps.
    time : float
        Seconds since the first frame.
    utc : datetime or None
        When the frame arrived from a live source.
    file : str or None
        The path of the image file, for a photo and for the frames of a folder.
    page : int or None
        Its number within that file, from 0, if the file has several pictures.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     frame = source.read(45)
    >>> frame.index, frame.time, frame.image.shape
    (45, 1.5, (540, 960, 3))
    """

    image: np.ndarray
    index: int
    time: float
    utc: datetime | None = None
    file: str | None = None
    page: int | None = None


class Source(ABC):
    """An iterable of `Frame`, and a context manager that closes itself. `open_source` makes one.

    Attributes
    ----------
    name : str
        What was opened, with a URL's secrets hidden.
    live : bool
        True if frames come at their own pace. Iteration then always gives the newest.
    fps : float
        The nominal number of frames a second. Each frame carries its true time.
    files : sequence of Path
        The files that the frames come from.
    problems : list of str
        A line for each piece of damage that has been met so far. Each is also logged as a warning.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     print(source.name, source.live, source.fps, source.frame_count)
    demo False 30.0 360
    """

    live: ClassVar[bool] = False

    def __init__(self, name: str, fps: float = DEFAULT_FPS, files: Sequence[Path] = ()) -> None:
        self.name, self.fps, self.files = name, fps, files
        self.problems: list[str] = []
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
    """A source whose frames can be read in any order, and from several threads.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     [frame.index for frame in source.frames(source.index_at(11.9))]
    [357, 358, 359]
    """

    @property
    def duration(self) -> float | None:
        """About how many seconds it lasts, if that is known without reading it."""
        return self.frame_count and self.frame_count / self.fps

    @abstractmethod
    def read(self, index: int) -> Frame:
        """Read one frame. It is the same frame that iteration gives this number.

        Raises
        ------
        IndexError
            If the source has no such frame.
        SourceError
            If the frame cannot be decoded.
        """

    def file_and_page(self, index: int) -> tuple[str | None, int | None]:
        """The `file` and `page` of a frame, without decoding it."""
        return None, None

    def read_or_report(self, index: int) -> Frame | None:
        """Like `read`, but a frame that cannot be decoded gives None and a line in `problems`."""
        try:
            return self.read(index)
        except SourceError as error:
            self._report(str(error))
            return None

    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Iterate from frame number `start` on. Several iterations may run at once."""
        for index in range(start, self.frame_count or 0):
            if self._closed.is_set():
                return
            if frame := self.read_or_report(index):
                yield frame

    def index_at(self, seconds: float) -> int:
        """The number of the frame that shows at this time. Outside the source, it is the first or last."""
        return int(min(max(seconds * self.fps + 1e-3, 0), (self.frame_count or 1) - 1))

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def _no_such_frame(self, index: int) -> IndexError:
        return IndexError(f"{self.name} has no frame {index}")
