"""Reading a video's packets through any damage, and putting them on one unbroken clock."""

from collections.abc import Iterator
from typing import NamedTuple

import av

from corrfd.sources.video.demuxer import Demuxer

_MAX_RETRIES = 20  # how often in a row the demuxer may fail without giving a packet
_CONTIGUOUS_FORMATS = ("matroska,webm", "flv", "avi")  # they store packets end to end, and state their length
_MAX_PADDING_BYTES = 256
_AVI_UNKNOWN_LENGTH = 1 << 30  # the number of frames that FFmpeg states when it writes AVI to a pipe


class Stamp(NamedTuple):
    """When a packet's picture is shown, and which packet it is. Stamps sort in presentation order."""

    ticks: int
    """The time, in the stream's time base."""
    ordinal: int
    """The packet's number in the file."""


def is_shown(packet: av.Packet) -> bool:
    """False for a packet that an edit list cuts, and for VP8's hidden reference frames."""
    vp8 = packet.stream is not None and packet.stream.name == "vp8"
    return not packet.is_discard and (not vp8 or bool(memoryview(packet)[0] & 0x10))


def timestamp(packet: av.Packet) -> int | None:
    """A packet's presentation time in ticks, or else its decoding time."""
    return packet.dts if packet.pts is None else packet.pts


class PacketReader:
    """Iterates over the video packets from where the demuxer stands."""

    def __init__(self, demuxer: Demuxer) -> None:
        self.demuxer, self.stream = demuxer, demuxer.stream
        self.damaged = False
        """Set when bytes are skipped or a read fails. The caller may clear it."""
        self._last_read_failed = False
        self._end_byte = self._end_dts = 0
        self._end_seconds = 0.0

    def __iter__(self) -> Iterator[av.Packet]:
        failures = 0
        while failures < _MAX_RETRIES:
            try:
                for packet in self.demuxer.packets():
                    failures, self._last_read_failed = 0, False
                    if self.demuxer.format in _CONTIGUOUS_FORMATS:
                        self._check_for_gap(packet)
                    if packet.stream is self.stream:
                        self._end_dts = (packet.dts or 0) + (packet.duration or 1)
                        yield packet
                return
            except av.FFmpegError as error:
                self.damaged = self._last_read_failed = True
                failures += 1 if isinstance(error, av.error.InvalidDataError) else _MAX_RETRIES

    def with_stamps(self) -> Iterator[tuple[av.Packet, Stamp]]:
        """Yield each packet with its stamp. The demuxer must stand at the start of the video."""
        period = max(1, round(1 / self.demuxer.fps / (self.stream.time_base or 1)))
        offset = next_ticks = 0
        previous_dts = None
        for ordinal, packet in enumerate(self):
            stated = timestamp(packet)
            if packet.dts is not None:
                if previous_dts is not None and packet.dts < previous_dts - 2 * period:
                    offset = next_ticks - (stated or 0)  # recordings were joined, and the clock began again
                previous_dts = packet.dts
            ticks = next_ticks if stated is None else stated + offset
            next_ticks = max(next_ticks, ticks + (packet.duration or period))
            yield packet, Stamp(ticks, ordinal)

    def is_truncated(self) -> bool:
        """True if the packets ended sooner than the header said. Call it once all are read."""
        demuxer = self.demuxer
        if self._last_read_failed:
            return True
        if demuxer.format not in _CONTIGUOUS_FORMATS:
            entries, size = self.stream.index_entries, demuxer.container.size
            return bool(size and len(entries) and entries[-1].pos + entries[-1].size > size)
        if demuxer.format == "avi":
            return self._end_dts + 2 < self.stream.frames < _AVI_UNKNOWN_LENGTH
        return (demuxer.duration or 0) - self._end_seconds > 0.25 + 2 / demuxer.fps

    def _check_for_gap(self, packet: av.Packet) -> None:
        """Take a gap in both bytes and time for damage. These demuxers silently skip what is unreadable."""
        stated = timestamp(packet)
        if packet.pos is None or stated is None:
            return
        start, length = (float(ticks * packet.time_base) for ticks in (stated, packet.duration or 0))
        if self._end_byte and packet.pos - self._end_byte > _MAX_PADDING_BYTES:
            self.damaged |= start - self._end_seconds > 0.5 / self.demuxer.fps and length > 0
        alpha_bytes = packet.get_sidedata("matroska_block_additional").data_size
        self._end_byte = max(self._end_byte, packet.pos + packet.size + alpha_bytes)
        self._end_seconds = max(self._end_seconds, start + length)
