"""A video's packets in the order of the file, on one unbroken clock."""

from collections.abc import Iterator
from typing import NamedTuple

import av
from av.container import InputContainer

from corrfd.sources.base import DEFAULT_FPS
from corrfd.sources.video.container import demux, video_stream

_RETRIES = 20  # of a demuxer that fails without giving a packet
_CHAINED = ("matroska,webm", "flv", "avi")  # one packet follows another, and the header gives the length
_LARGEST_PADDING = 256


class Slot(NamedTuple):
    """A packet's place in the video. Slots sort in the order of showing."""

    ticks: int
    """In the stream's time base."""
    ordinal: int
    """The packet's number in the file."""


def nominal_rate(stream: av.VideoStream) -> float:
    rates = (stream.guessed_rate, stream.average_rate)
    return next((float(rate) for rate in rates if rate and rate < 1000), DEFAULT_FPS)


def is_shown(packet: av.Packet) -> bool:
    """False for a packet that an edit list cuts, and for VP8's hidden reference frames."""
    vp8 = packet.stream is not None and packet.stream.name == "vp8"
    return not packet.is_discard and (not vp8 or bool(memoryview(packet)[0] & 0x10))


class Packets:
    """Reads the video packets from where the container stands, and on through any damage."""

    def __init__(self, container: InputContainer) -> None:
        self.container = container
        self.stream = video_stream(container)
        self.damaged = False
        """Set when bytes are skipped or a read fails. The reader may clear it."""
        self._failed = False
        self._end_byte = self._end_dts = 0
        self._end_seconds = 0.0

    def __iter__(self) -> Iterator[av.Packet]:
        chained = self.container.format.name in _CHAINED
        failures = 0
        while failures < _RETRIES:
            try:
                for packet in demux(self.container):
                    failures, self._failed = 0, False
                    if chained:
                        self._follow(packet)
                    if packet.stream is self.stream:
                        self._end_dts = (packet.dts or 0) + (packet.duration or 1)
                        yield packet
                return
            except av.FFmpegError as error:
                self.damaged = self._failed = True
                failures += 1 if isinstance(error, av.error.InvalidDataError) else _RETRIES

    def with_slots(self) -> Iterator[tuple[av.Packet, Slot]]:
        """The packets with their slots. The container must stand at its start."""
        period = max(1, round(1 / nominal_rate(self.stream) / (self.stream.time_base or 1)))
        offset = following = 0
        previous_dts = None
        for ordinal, packet in enumerate(self):
            stamp = packet.dts if packet.pts is None else packet.pts
            if packet.dts is not None:
                if previous_dts is not None and packet.dts < previous_dts - 2 * period:
                    offset = following - (stamp or 0)  # recordings were joined, and the clock began again
                previous_dts = packet.dts
            ticks = following if stamp is None else stamp + offset
            following = max(following, ticks + (packet.duration or period))
            yield packet, Slot(ticks, ordinal)

    def cut_short(self) -> bool:
        """Whether the packets, once all are read, ended before the header said that they would."""
        if self._failed:
            return True
        if self.container.format.name not in _CHAINED:
            entries, size = self.stream.index_entries, self.container.size
            return bool(size and len(entries) and entries[-1].pos + entries[-1].size > size)
        if self.container.format.name == "avi":
            return self.stream.frames > self._end_dts + 2
        declared = (self.container.duration or 0) / av.time_base
        return declared - self._end_seconds > 0.25 + 2 / nominal_rate(self.stream)

    def _follow(self, packet: av.Packet) -> None:
        """Notice a gap in both bytes and time: these demuxers skip what they cannot parse in silence."""
        stamp = packet.dts if packet.pts is None else packet.pts
        if packet.pos is None or stamp is None:
            return
        start, length = (float(ticks * packet.time_base) for ticks in (stamp, packet.duration or 0))
        if self._end_byte and packet.pos - self._end_byte > _LARGEST_PADDING:
            self.damaged |= start - self._end_seconds > 0.5 / nominal_rate(self.stream) and length > 0
        alpha = packet.get_sidedata("matroska_block_additional").data_size
        self._end_byte = max(self._end_byte, packet.pos + packet.size + alpha)
        self._end_seconds = max(self._end_seconds, start + length)
