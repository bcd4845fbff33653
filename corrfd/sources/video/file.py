"""A video file as a source."""

import threading
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

import av
from av.container import InputContainer

from corrfd.errors import SourceError
from corrfd.sources.base import Frame, SeekableSource
from corrfd.sources.urls import is_url
from corrfd.sources.video.browsing import Browser
from corrfd.sources.video.container import open_container
from corrfd.sources.video.decoding import Decoded, Habits, decode_all, pictures_with_slots
from corrfd.sources.video.packets import Packets, nominal_rate
from corrfd.sources.video.pictures import Converter
from corrfd.sources.video.sound import read_sound
from corrfd.sources.video.timeline import Timeline

_COUNTED_FRAMES = 600  # where counting means decoding, `frame_count` goes no further


class VideoFile(SeekableSource):
    """A video with an end, on disk or on a server. It closes `container`, which is open at its start."""

    def __init__(self, location: str, name: str, container: InputContainer) -> None:
        with container:
            packets = Packets(container)
            super().__init__(name, nominal_rate(packets.stream), [] if is_url(location) else [Path(location)])
            self._duration = container.duration and container.duration / av.time_base
            picture, slot = next(pictures_with_slots(packets, []), (None, None))
            if picture is None or slot is None:
                raise SourceError(f"{name} holds no frame that can be decoded")
            self._origin = float(slot.ticks * (packets.stream.time_base or 0))
            self._converter = Converter(packets.stream, picture)
        with open_container(location) as again:
            self._habits = Habits.observe(Packets(again), picture)
        self._location = location
        self._timeline = Timeline(location, self._habits, slot, self._closed)
        self._browser = Browser(self._timeline, sum(plane.buffer_size for plane in picture.planes))
        self._browsing = threading.Lock()

    @property
    def frame_count(self) -> int | None:
        """The first call reads through the file's packets."""
        self._timeline.reaches(_COUNTED_FRAMES)
        if self._habits.packet_per_frame:
            self._timeline.extend(lambda: False)
        return len(self._timeline.times) if self._timeline.complete else None

    @property
    def duration(self) -> float | None:
        return self._duration

    def index_at(self, seconds: float) -> int:
        times = self._timeline.times
        self._timeline.extend(lambda: bool(times) and times[-1] > seconds)
        return max(bisect_right(times, seconds + 1e-6) - 1, 0)

    def read(self, index: int) -> Frame:
        with self._browsing:
            inside = not self._closed.is_set() and self._timeline.reaches(index)
            decoded = self._browser.get(index) if inside else None
            if decoded:
                return Frame(self._converter(decoded.picture), index, decoded.time)
        if self._closed.is_set():
            raise SourceError(f"{self.name} is closed")
        if not inside:
            raise self._outside(index)
        raise SourceError(f"{self.name} is damaged at frame {index}")

    def frames(self, start: int = 0) -> Iterator[Frame]:
        if self._closed.is_set() or (start > 0 and not self._timeline.reaches(start)):
            return
        convert = self._converter.copy()
        with closing(self._timeline.decode_from(start, threads=1) if start > 0 else self._all()) as pictures:
            for number, time, picture in pictures:
                if self._closed.is_set():
                    return
                yield Frame(convert(picture), number, time)

    def sound(self, start: float = 0.0) -> Generator[av.AudioFrame, None, None]:
        """The sound from `start` seconds on, without gaps and on a clock that is 0 there. It may be empty."""
        return read_sound(self._location, self._origin + start)

    def close(self) -> None:
        super().close()
        with self._browsing:
            self._browser.close()
        self._timeline.close()

    def _all(self) -> Generator[Decoded, None, None]:
        with open_container(self._location) as container:
            yield from decode_all(
                Packets(container), self._habits, lambda problem: self._report(f"{self.name} {problem}")
            )
