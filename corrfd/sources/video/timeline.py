"""Which packet holds which frame, and decoding from the middle of a video by that knowledge."""

import threading
from array import array
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple

import av
import numpy as np
from av.format import Flags
from av.video.frame import PictureType

from corrfd.sources.video.container import open_container
from corrfd.sources.video.decoding import Decoded, Habits, decode, decode_all
from corrfd.sources.video.packets import Packets, Slot, is_shown


class _Key(NamedTuple):
    """A packet that decoding can start from."""

    ordinal: int
    position: int | None
    size: int
    stamp: int | None


class _FalseKey(Exception):
    """A key frame is damaged, or only begins a gradual refresh: what follows needs the frames before it."""


class _Damage(Exception):
    """Decoding in haste has met damage."""


class Timeline:
    """Numbers the frames as `decode_all` does. Threads may share it.

    Most videos need one quick pass over their packets. The others are decoded, as far as is asked for.
    """

    def __init__(self, location: str, habits: Habits, first: Slot, closed: threading.Event) -> None:
        self._location, self._habits, self._first, self._closed = location, habits, first, closed
        self._lock = threading.Lock()
        self._keys: list[_Key] = []
        self._numbers = array("q")  # by ordinal; -1 for a packet that shows no frame
        self.times = array("d")
        """Of the frames found so far."""
        self.complete = False
        self._survey = self._steps()

    def extend(self, until: Callable[[], bool]) -> None:
        """Find frames until the condition holds, or there are no more."""
        with self._lock:
            while not (self.complete or until() or self._closed.is_set()):
                self.complete = next(self._survey, True)

    def reaches(self, number: int) -> bool:
        self.extend(lambda: number < len(self.times))
        return 0 <= number < len(self.times)

    def close(self) -> None:
        with self._lock:
            self._survey.close()

    def key_before(self, number: int) -> int:
        """The number of the last frame, up to this one, that needs no earlier frame."""
        key = self._key(number)
        return self._numbers[key.ordinal] if key else 0

    def decode_from(self, start: int, *, threads: int) -> Generator[Decoded, None, None]:
        """The pictures from frame `start` on, exactly as a pass from the start gives them."""
        hasty = True
        while True:
            key = self._key(start)
            try:
                with closing(self._decode(key, start, threads if hasty else 1, hasty=hasty)) as pictures:
                    for decoded in pictures:
                        if decoded.number >= start:
                            start = decoded.number + 1
                            yield decoded
                return
            except _Damage:  # threads and skipped frames change how it is concealed
                hasty = False
            except _FalseKey:
                self._keys = [other for other in self._keys if other is not key]

    def _decode(
        self, key: _Key | None, start: int, threads: int, *, hasty: bool
    ) -> Generator[Decoded, None, None]:
        packets, remaining = self._open_at(key)
        with packets.container:
            packets.damaged = False
            decoder = packets.stream.codec_context
            decoder.thread_type, decoder.thread_count = "AUTO", threads
            may_skip = hasty and decoder.name == "h264" and self._habits.packet_per_frame
            first = self._numbers[key.ordinal] if key else 0
            for ordinal, packet in chain(remaining, [(0, None)]):
                if self._closed.is_set():
                    return
                if may_skip:  # on the way there, leave out what no other frame builds on
                    passing = ordinal < len(self._numbers) and 0 <= self._numbers[ordinal] < start
                    decoder.skip_frame = "NONREF" if passing else "DEFAULT"
                pictures = decode(packets, packet, ordinal)
                if hasty and packets.damaged:
                    raise _Damage
                for picture in pictures:
                    if (number := self._number(picture.pts)) >= first:
                        if key and not _stands_alone(picture, key):
                            raise _FalseKey
                        key = None
                        yield Decoded(number, self.times[number], picture)
            if key:
                raise _FalseKey

    def _number(self, ordinal: int | None) -> int:
        if ordinal is None or not 0 <= ordinal < len(self._numbers):
            return -1
        self.extend(lambda: self._numbers[ordinal] >= 0)
        return self._numbers[ordinal]

    def _key(self, number: int) -> _Key | None:
        def order(key: _Key) -> int:
            known = self._numbers[key.ordinal]
            return known if known >= 0 or key.ordinal < self._first.ordinal else len(self._numbers)

        keys = self._keys
        place = bisect_right(keys, number, key=order)
        key = keys[place - 1] if place else None
        return key if key and self._numbers[key.ordinal] > 0 else None

    def _open_at(self, key: _Key | None) -> tuple[Packets, Iterator[tuple[int, av.Packet]]]:
        """The packets from a key on, with their ordinals. A container's seeks are rough, so this checks."""
        if key and key.position is not None:
            packets = Packets(open_container(self._location))
            with suppress(av.FFmpegError):
                by_bytes = Flags(packets.container.format.flags) & (Flags.ts_discont | Flags.no_timestamps)
                if by_bytes or key.stamp is None:
                    packets.container.seek(key.position, unsupported_byte_offset=True)
                else:
                    packets.container.seek(key.stamp, stream=packets.stream)
                following = iter(packets)
                found = next((p for p in following if p.pos is not None and p.pos >= key.position), None)
                if found is not None and (found.pos, found.size) == (key.position, key.size):
                    return packets, enumerate(chain([found], following), key.ordinal)
            packets.container.close()
        packets = Packets(open_container(self._location))
        return packets, islice(enumerate(packets), key.ordinal if key else 0, None)

    def _steps(self) -> Generator[bool, None, None]:
        """The survey, in short steps."""
        ticks, shown = array("q"), array("b")
        with open_container(self._location) as container:
            packets = Packets(container)
            seconds_per_tick = packets.stream.time_base or Fraction(1)
            for packet, slot in packets.with_slots():
                ticks.append(slot.ticks)
                shown.append(is_shown(packet) and slot >= self._first)
                if packet.is_keyframe:
                    self._keys.append(_Key(slot.ordinal, packet.pos, packet.size, packet.pts))
                yield False
        numbers = np.full(len(ticks), -1, np.int64)
        if self._habits.packet_per_frame:
            ordinals = np.flatnonzero(shown)
            ordinals = ordinals[np.argsort(np.asarray(ticks)[ordinals], kind="stable")]
            numbers[ordinals] = np.arange(len(ordinals))
            elapsed = np.asarray(ticks)[ordinals] - self._first.ticks
            self.times.extend(elapsed * float(seconds_per_tick.numerator) / seconds_per_tick.denominator)
        self._numbers.extend(numbers)
        if not self._habits.packet_per_frame:
            with open_container(self._location) as container:
                for number, time, picture in decode_all(Packets(container), self._habits, lambda _: None):
                    self._numbers[picture.pts or 0] = number
                    self.times.append(time)
                    yield False


def _stands_alone(picture: av.VideoFrame, key: _Key) -> bool:
    predicted = picture.pict_type in (PictureType.P, PictureType.B)
    return picture.pts == key.ordinal and not (predicted or picture.is_corrupt)
