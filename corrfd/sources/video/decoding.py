"""Decoding a video from its start, and giving each picture its number and time."""

import heapq
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import NamedTuple, Self

import av

from corrfd.sources.video.demuxer import Demuxer
from corrfd.sources.video.packets import PacketReader, Stamp, is_shown

_SAMPLED_PACKETS = 120
_MAX_DELAY_PACKETS = 120  # no decoder holds a picture back this long
_FORMATS_WITHOUT_PTS = ("avi", "mpeg")


class DecodedFrame(NamedTuple):
    """A picture as the decoder gave it, with its frame number and its time in seconds."""

    number: int
    time: float
    picture: av.VideoFrame
    """Its `pts` is the ordinal of its packet."""


class PacketTraits(NamedTuple):
    """What a video's packets reveal about its frames without being decoded."""

    reliable_stamps: bool
    """True if the timestamps give the presentation order. FFmpeg guesses them in raw streams and AVI."""
    packet_per_frame: bool
    """True if frames can be numbered by their packets. H.264 may give each field a packet of its own."""

    @classmethod
    def from_header(cls, demuxer: Demuxer) -> Self:
        """The traits that are safe to assume of a video that cannot be read ahead."""
        guessed = demuxer.format in _FORMATS_WITHOUT_PTS or demuxer.stream.start_time is None
        return cls(not (guessed and demuxer.stream.cctx.has_b_frames), packet_per_frame=False)

    @classmethod
    def from_sample(cls, demuxer: Demuxer, first: av.VideoFrame) -> Self:
        """Read the first packets of a video whose first picture is `first`."""
        stamps = [packet.pts for packet in islice(PacketReader(demuxer), _SAMPLED_PACKETS)]
        known = [stamp for stamp in stamps if stamp is not None]
        reordered = demuxer.stream.cctx.has_b_frames
        if reordered and (known == sorted(known) or demuxer.format in _FORMATS_WITHOUT_PTS):
            return cls(reliable_stamps=False, packet_per_frame=False)
        fields = first.interlaced_frame and demuxer.stream.name == "h264"
        return cls(True, packet_per_frame=not fields and (len(known) == len(stamps) or not reordered))


def decode(reader: PacketReader, packet: av.Packet | None, ordinal: int = 0) -> list[av.VideoFrame]:
    """The pictures that a packet releases, or for None the last ones. Damage is noted in `reader`."""
    if packet is not None:
        packet.pts, packet.dts = ordinal, None
        reader.damaged |= packet.is_corrupt
    try:
        pictures = reader.stream.cctx.decode(packet)
    except av.FFmpegError:
        reader.damaged = True
        return []
    reader.damaged |= any(picture.is_corrupt for picture in pictures)
    return pictures


def stamped_pictures(reader: PacketReader, pending: list[Stamp]) -> Iterator[tuple[av.VideoFrame, Stamp]]:
    """Yield each picture with its packet's stamp. Stamps are pushed on the heap `pending` as they come."""
    reader.stream.cctx.thread_count = 1  # threads would conceal damage differently from run to run
    stamps: dict[int | None, Stamp] = {}

    def with_stamps(pictures: list[av.VideoFrame]) -> list[tuple[av.VideoFrame, Stamp]]:
        return [(picture, stamps.pop(picture.pts)) for picture in pictures if picture.pts in stamps]

    for packet, stamp in reader.with_stamps():
        if is_shown(packet):
            stamps[stamp.ordinal] = stamp
            heapq.heappush(pending, stamp)
        stamps.pop(stamp.ordinal - _MAX_DELAY_PACKETS, None)
        yield from with_stamps(decode(reader, packet, stamp.ordinal))
    yield from with_stamps(decode(reader, None))


def decode_all(
    demuxer: Demuxer, traits: PacketTraits, report: Callable[[str], None]
) -> Generator[DecodedFrame, None, None]:
    """Yield every frame, and close the demuxer. `report` gets a line for any damage or early end."""
    with demuxer:
        reader, seconds_per_tick = PacketReader(demuxer), demuxer.stream.time_base or 1
        pending: list[Stamp] = []
        origin = None
        number, time, in_damage = -1, 0.0, False
        for picture, stamp in stamped_pictures(reader, pending):
            if not traits.reliable_stamps:
                stamp = heapq.heappop(pending)
            elif not pending or stamp < pending[0]:
                reader.damaged = True  # a later picture has been given out already
                continue
            else:
                while heapq.heappop(pending) != stamp:  # frames that were lost keep their numbers
                    if traits.packet_per_frame and origin is not None:
                        number += 1
                        reader.damaged |= reader.stream.name != "mpeg4"  # its packets may say "no change"
            if origin is None:
                origin = stamp.ticks
                reader.damaged = picture.is_corrupt  # it is no fault to begin in mid-stream
            number += 1
            stated = float((stamp.ticks - origin) * seconds_per_tick)
            repeated_guess = stated <= time and number > 0 and not traits.reliable_stamps
            time = time + 1 / demuxer.fps if repeated_guess else max(time, stated)
            if reader.damaged and not in_damage:
                report(f"{demuxer.name} is damaged near frame {number} ({time:.2f} s)")
            in_damage = reader.damaged or (in_damage and not picture.key_frame)
            reader.damaged = False
            yield DecodedFrame(number, time, picture)
        if demuxer.failure:
            report(f"a part of {demuxer.name} is missing: {demuxer.failure}")
        elif number >= 0 and (reader.is_truncated() or reader.damaged):
            report(f"{demuxer.name} breaks off after frame {number} ({time:.2f} s)")
