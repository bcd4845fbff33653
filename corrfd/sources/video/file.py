"""A video file as a source."""

import threading
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import av

from corrfd.errors import SourceError
from corrfd.sources.base import Frame, SeekableSource
from corrfd.sources.urls import is_url
from corrfd.sources.video.cache import FrameCache
from corrfd.sources.video.decoding import PacketTraits, decode_all, stamped_pictures
from corrfd.sources.video.demuxer import Demuxer
from corrfd.sources.video.index import FrameIndex
from corrfd.sources.video.packets import PacketReader
from corrfd.sources.video.pictures import Converter
from corrfd.sources.video.sound import read_sound

_MAX_DECODED_TO_COUNT = 600  # where counting frames means decoding them, `frame_count` goes no further


class VideoFile(SeekableSource):
    """A video that has an end and can be read again, on disk or on a server."""

    def __init__(self, location: str, name: str) -> None:
        self._open = partial(Demuxer, location, name)
        with self._open() as demuxer:
            super().__init__(name, demuxer.fps, [] if is_url(location) else [Path(location)])
            self._duration = demuxer.duration
            picture, stamp = next(stamped_pictures(PacketReader(demuxer), []), (None, None))
            if picture is None or stamp is None:
                raise SourceError(f"{name} holds no frame that can be decoded")
            self._origin = float(stamp.ticks * (demuxer.stream.time_base or 0))
            self._converter = Converter(picture, demuxer.pixel_aspect)
        with self._open() as demuxer:
            self._traits = PacketTraits.from_sample(demuxer, picture)
        self._index = FrameIndex(self._open, self._traits, stamp, self._closed)
        self._cache = FrameCache(self._index, sum(plane.buffer_size for plane in picture.planes))
        self._cache_lock = threading.Lock()
        self._last_number: int | None = None

    @property
    def frame_count(self) -> int | None:
        """The number of frames, if it can be found quickly. The first call reads through the packets."""
        self._index.has_frame(_MAX_DECODED_TO_COUNT)
        if self._traits.packet_per_frame:
            self._index.extend(until=lambda: False)
        return len(self._index.times) if self._index.complete else None

    @property
    def duration(self) -> float | None:
        return self._duration

    def index_at(self, seconds: float) -> int:
        times = self._index.times
        self._index.extend(until=lambda: bool(times) and times[-1] > seconds)
        return max(bisect_right(times, seconds + 1e-6) - 1, 0)

    def is_last(self, index: int) -> bool:
        """True if the video has no frame after this one."""
        return index == self._last_number or (not self._index.has_frame(index + 1) and self._index.complete)

    def read(self, index: int) -> Frame:
        with self._cache_lock:
            exists = not self._closed.is_set() and self._index.has_frame(index)
            if exists and (decoded := self._cache.get(index)):
                return Frame(self._converter(decoded.picture), index, decoded.time)
        if self._closed.is_set():
            raise SourceError(f"{self.name} is closed")
        if not exists:
            raise self._no_such_frame(index)
        raise SourceError(f"{self.name} is damaged at frame {index}")

    def frames(self, start: int = 0) -> Iterator[Frame]:
        if self._closed.is_set() or (start > 0 and not self._index.has_frame(start)):
            return
        if start > 0:
            decoded = self._index.decode_from(start, threads=1)
        else:
            decoded = decode_all(self._open(), self._traits, self._report)
        convert, number = self._converter.copy(), None
        with closing(decoded):
            for number, time, picture in decoded:
                if self._closed.is_set():
                    return
                yield Frame(convert(picture), number, time)
        if not self._closed.is_set():
            self._last_number = number

    def sound(self, start: float = 0.0) -> Generator[av.AudioFrame, None, None]:
        """The sound from `start` seconds on, without gaps and on a clock that is 0 there. It may be empty."""
        with self._open() as demuxer:
            yield from read_sound(demuxer, self._origin + start)

    def close(self) -> None:
        super().close()
        with self._cache_lock:
            self._cache.close()
        self._index.close()
