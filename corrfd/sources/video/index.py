"""An index of which packet holds which frame, and decoding from the middle of a video with its help."""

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

from corrfd.sources.video.decoding import DecodedFrame, PacketTraits, decode, decode_all
from corrfd.sources.video.demuxer import Demuxer
from corrfd.sources.video.packets import PacketReader, Stamp, is_shown


class _KeyPacket(NamedTuple):
    """A packet that decoding can start from."""

    ordinal: int
    position: int | None
    """Where it is in the file, in bytes."""
    size: int
    pts: int | None


class _UnusableKeyError(Exception):
    """A key frame is damaged, or only begins a gradual refresh: what follows needs the frames before it."""


class _DamageError(Exception):
    """Fast decoding has met damage."""


class FrameIndex:
    """Gives frames the same numbers as `decode_all` does. Threads may share it.

    It is built on demand. Most videos need one quick pass over their packets, and the others are decoded as
    far as the frame that is asked for. `first` is the stamp of the first picture that can be decoded.
    """

    def __init__(
        self, open_demuxer: Callable[[], Demuxer], traits: PacketTraits, first: Stamp, closed: threading.Event
    ) -> None:
        self._open_demuxer, self._traits, self._first, self._closed = open_demuxer, traits, first, closed
        self._lock = threading.Lock()
        self._keys: list[_KeyPacket] = []
        self._numbers = array("q")  # each packet's frame number, or -1 if it has none or that is unknown yet
        self.times = array("d")
        """The time in seconds of each frame that has been found so far."""
        self.complete = False
        self._building = self._build()

    def extend(self, *, until: Callable[[], bool]) -> None:
        """Find frames until the condition holds, or there are no more."""
        with self._lock:
            while not (self.complete or until() or self._closed.is_set()):
                self.complete = next(self._building, True)

    def has_frame(self, number: int) -> bool:
        """True if the video has this frame. The index is extended as far as it takes to tell."""
        self.extend(until=lambda: number < len(self.times))
        return 0 <= number < len(self.times)

    def close(self) -> None:
        """Stop building the index, and release the file."""
        with self._lock:
            self._building.close()

    def key_frame_before(self, number: int) -> int:
        """The number of the last frame, up to this one, that needs no earlier frame."""
        key = self._key_before(number)
        return self._numbers[key.ordinal] if key else 0

    def decode_from(self, start: int, *, threads: int) -> Generator[DecodedFrame, None, None]:
        """Yield the frames from number `start` on, exactly as a pass from the beginning gives them."""
        fast = True
        while True:
            key = self._key_before(start)
            try:
                with closing(self._decode(key, start, threads if fast else 1, fast=fast)) as frames:
                    for frame in frames:
                        if frame.number >= start:
                            start = frame.number + 1
                            yield frame
                return
            except _DamageError:  # threads and skipped frames would change how the damage is concealed
                fast = False
            except _UnusableKeyError:
                self._keys = [other for other in self._keys if other is not key]

    def _decode(
        self, key: _KeyPacket | None, start: int, threads: int, *, fast: bool
    ) -> Generator[DecodedFrame, None, None]:
        """Decode from a key packet, or else from the beginning. If `fast`, give up at any damage."""
        reader, packets = self._open_at(key)
        with reader.demuxer:
            reader.damaged = False
            decoder = reader.stream.codec_context
            decoder.thread_type, decoder.thread_count = "AUTO", threads
            may_skip = fast and decoder.name == "h264" and self._traits.packet_per_frame
            first = self._numbers[key.ordinal] if key else 0
            for ordinal, packet in chain(packets, [(0, None)]):
                if self._closed.is_set():
                    return
                if may_skip:  # before `start`, only the frames that others refer to are needed
                    before_start = ordinal < len(self._numbers) and 0 <= self._numbers[ordinal] < start
                    decoder.skip_frame = "NONREF" if before_start else "DEFAULT"
                pictures = decode(reader, packet, ordinal)
                if fast and reader.damaged:
                    raise _DamageError
                for picture in pictures:
                    if (number := self._number_of(picture.pts)) >= first:
                        if key and not _is_intact_key_frame(picture, key):
                            raise _UnusableKeyError
                        key = None
                        yield DecodedFrame(number, self.times[number], picture)
            if key:
                raise _UnusableKeyError

    def _number_of(self, ordinal: int | None) -> int:
        if ordinal is None or not 0 <= ordinal < len(self._numbers):
            return -1
        self.extend(until=lambda: self._numbers[ordinal] >= 0)
        return self._numbers[ordinal]

    def _key_before(self, number: int) -> _KeyPacket | None:
        """The last key packet up to this frame, or None if decoding must start at the beginning."""

        def sort_key(key: _KeyPacket) -> int:  # a packet that has not been decoded yet sorts last
            known = self._numbers[key.ordinal]
            return known if known >= 0 or key.ordinal < self._first.ordinal else len(self._numbers)

        keys = self._keys
        position = bisect_right(keys, number, key=sort_key)
        key = keys[position - 1] if position else None
        return key if key and self._numbers[key.ordinal] > 0 else None

    def _open_at(self, key: _KeyPacket | None) -> tuple[PacketReader, Iterator[tuple[int, av.Packet]]]:
        """The packets from a key on, with their ordinals. If a seek misses the key, this reads up to it."""
        if key and key.position is not None:
            reader = PacketReader(self._open_demuxer())
            container = reader.demuxer.container
            with suppress(av.FFmpegError):
                if key.pts is None or Flags(container.format.flags) & (
                    Flags.ts_discont | Flags.no_timestamps
                ):
                    container.seek(key.position, unsupported_byte_offset=True)
                else:
                    container.seek(key.pts, stream=reader.stream)
                packets = iter(reader)
                found = next((p for p in packets if p.pos is not None and p.pos >= key.position), None)
                if found is not None and (found.pos, found.size) == (key.position, key.size):
                    return reader, enumerate(chain([found], packets), key.ordinal)
            reader.demuxer.close()
        reader = PacketReader(self._open_demuxer())
        return reader, islice(enumerate(reader), key.ordinal if key else 0, None)

    def _build(self) -> Generator[bool, None, None]:
        """Build the index. This yields False after each short step, so that the caller can stop there."""
        ticks, shown = array("q"), array("b")
        with self._open_demuxer() as demuxer:
            seconds_per_tick = demuxer.stream.time_base or Fraction(1)
            for packet, stamp in PacketReader(demuxer).with_stamps():
                ticks.append(stamp.ticks)
                shown.append(is_shown(packet) and stamp >= self._first)
                if packet.is_keyframe:
                    self._keys.append(_KeyPacket(stamp.ordinal, packet.pos, packet.size, packet.pts))
                yield False
        numbers = np.full(len(ticks), -1, np.int64)
        if self._traits.packet_per_frame:
            ordinals = np.flatnonzero(shown)
            ordinals = ordinals[np.argsort(np.asarray(ticks)[ordinals], kind="stable")]
            numbers[ordinals] = np.arange(len(ordinals))
            elapsed = np.asarray(ticks)[ordinals] - self._first.ticks
            self.times.extend(elapsed * float(seconds_per_tick.numerator) / seconds_per_tick.denominator)
        self._numbers.extend(numbers)
        if not self._traits.packet_per_frame:
            with closing(decode_all(self._open_demuxer(), self._traits, lambda problem: None)) as frames:
                for number, time, picture in frames:
                    self._numbers[picture.pts or 0] = number
                    self.times.append(time)
                    yield False


def _is_intact_key_frame(picture: av.VideoFrame, key: _KeyPacket) -> bool:
    predicted = picture.pict_type in (PictureType.P, PictureType.B)
    return picture.pts == key.ordinal and not (predicted or picture.is_corrupt)
