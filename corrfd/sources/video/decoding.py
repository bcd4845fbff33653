"""Decoding a video from its start, and giving each picture its number and time."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import av

from corrfd.sources.video.packets import Packets, Slot, is_shown, nominal_rate

_SAMPLED_PACKETS = 120
_LONGEST_DELAY = 120  # packets; no decoder holds a picture back this long


class Decoded(NamedTuple):
    number: int
    time: float
    picture: av.VideoFrame
    """Its `pts` is the ordinal of its packet."""


@dataclass(frozen=True)
class Habits:
    """How far a video's packets tell of its frames."""

    true_stamps: bool
    """Timestamps give the order of showing. In raw streams, AVI and MPEG program streams they are guessed."""
    packet_per_frame: bool
    """Frames can be numbered by their packets, without decoding. H.264 may give each field a packet."""

    @classmethod
    def observe(cls, packets: Packets, first: av.VideoFrame) -> "Habits":
        """`packets` must stand at the start of the video, whose first picture is `first`."""
        stamps = [packet.pts for packet in islice(packets, _SAMPLED_PACKETS)]
        known = [stamp for stamp in stamps if stamp is not None]
        reordered = packets.stream.cctx.has_b_frames
        if reordered and (known == sorted(known) or packets.container.format.name in ("avi", "mpeg")):
            return cls(true_stamps=False, packet_per_frame=False)
        fields = first.interlaced_frame and packets.stream.name == "h264"
        return cls(
            true_stamps=True, packet_per_frame=not fields and (len(known) == len(stamps) or not reordered)
        )


def decode(packets: Packets, packet: av.Packet | None, ordinal: int = 0) -> list[av.VideoFrame]:
    """The pictures that a packet releases, or for None the last ones. Damage is noted in `packets`."""
    if packet is not None:
        packet.pts, packet.dts = ordinal, None
        packets.damaged |= packet.is_corrupt
    try:
        pictures = packets.stream.cctx.decode(packet)
    except av.FFmpegError:
        packets.damaged = True
        return []
    packets.damaged |= any(picture.is_corrupt for picture in pictures)
    return pictures


def pictures_with_slots(packets: Packets, waiting: list[Slot]) -> Iterator[tuple[av.VideoFrame, Slot]]:
    """Each picture with its own slot. Slots are pushed on the heap `waiting` as their packets are read."""
    packets.stream.cctx.thread_count = 1  # threads would conceal damage differently from run to run
    slots: dict[int | None, Slot] = {}

    def claim(pictures: list[av.VideoFrame]) -> list[tuple[av.VideoFrame, Slot]]:
        return [(picture, slots.pop(picture.pts)) for picture in pictures if picture.pts in slots]

    for packet, slot in packets.with_slots():
        if is_shown(packet):
            slots[slot.ordinal] = slot
            heapq.heappush(waiting, slot)
        slots.pop(slot.ordinal - _LONGEST_DELAY, None)
        yield from claim(decode(packets, packet, slot.ordinal))
    yield from claim(decode(packets, None))


def decode_all(packets: Packets, habits: Habits, report: Callable[[str], None]) -> Iterator[Decoded]:
    """Every picture of a video. `report` hears of each damaged stretch, and of an early end."""
    seconds_per_tick = packets.stream.time_base or 1
    waiting: list[Slot] = []
    origin = None
    number, time, in_damage = -1, 0.0, False
    for picture, slot in pictures_with_slots(packets, waiting):
        if not habits.true_stamps:
            slot = heapq.heappop(waiting)
        elif not waiting or slot < waiting[0]:
            packets.damaged = True  # its turn has passed
            continue
        else:
            while heapq.heappop(waiting) != slot:  # frames that were lost keep their numbers
                if habits.packet_per_frame and origin is not None:
                    number += 1
                    packets.damaged |= packets.stream.name != "mpeg4"  # whose packets may say "no change"
        if origin is None:
            origin = slot.ticks
            packets.damaged = picture.is_corrupt  # a capture may well begin in mid-stream
        number += 1
        stamped = float((slot.ticks - origin) * seconds_per_tick)
        guessed_twice = stamped <= time and number > 0 and not habits.true_stamps
        time = time + 1 / nominal_rate(packets.stream) if guessed_twice else max(time, stamped)
        if packets.damaged and not in_damage:
            report(f"is damaged near frame {number} ({time:.2f} s)")
        in_damage = packets.damaged or (in_damage and not picture.key_frame)
        packets.damaged = False
        yield Decoded(number, time, picture)
    if packets.cut_short() or packets.damaged:
        report(f"breaks off after frame {number} ({time:.2f} s)")
