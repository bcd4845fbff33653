"""A live stream at a URL, and how to tell it from a video file on a server."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import av
from av.format import Flags

from corrfd.errors import SourceError
from corrfd.sources.base import log
from corrfd.sources.live import Capture, LiveSource
from corrfd.sources.video.demuxer import TIMEOUT, Demuxer
from corrfd.sources.video.packets import timestamp
from corrfd.sources.video.pictures import Converter

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0
"""The seconds between two attempts to reconnect double from the first of these up to the second."""

_MAX_LIVE_LEAD = 60.0  # seconds; no live server sends this much of its past at once
_MAX_LIVE_FPS = 120  # the rate to assume for a stream that has no timestamps
_MIN_GAIN, _GAIN_SECONDS = 0.25, 1.5  # a download gains at least 0.25 s on the clock in every 1.5 s


def open_if_live(url: str, demuxer: Demuxer, reconnect: float) -> "Stream | None":
    """A `Stream` that takes over the demuxer, or None if the server sends a file that has an end."""
    if demuxer.format in ("rtsp", "mpjpeg") or (demuxer.format == "hls" and not demuxer.duration):
        return Stream(url, demuxer, reconnect)
    # The duration of a fragmented MP4 covers only the fragments that have come.
    fragmented = "mp4" in demuxer.format and not demuxer.stream.frames
    size = demuxer.http_file.length if demuxer.http_file else demuxer.container.size
    if size or (demuxer.duration and not fragmented):
        return None
    backlog = _read_until_pace_is_known(demuxer) if demuxer.http_file else []
    return None if backlog is None else Stream(url, demuxer, reconnect, backlog)


def _read_until_pace_is_known(demuxer: Demuxer) -> list[av.Packet] | None:
    """For a live stream, return the packets from its last key frame on. For a file, return None.

    A live stream may begin with a burst, but then it comes no faster than it is filmed. A file keeps gaining
    on the clock until it ends.
    """
    backlog: list[av.Packet] = []
    untimed = Flags(demuxer.container.format.flags) & Flags.no_timestamps or demuxer.format.endswith("_pipe")
    started = gained_at = time.monotonic()
    origin, best_lead = None, -math.inf
    with suppress(av.FFmpegError):
        for count, packet in enumerate(p for p in demuxer.packets() if p.stream is demuxer.stream):
            if packet.is_keyframe:
                backlog.clear()
            backlog.append(packet)
            ticks, now = timestamp(packet), time.monotonic()
            seconds = count / _MAX_LIVE_FPS if untimed or ticks is None else float(ticks * packet.time_base)
            origin = seconds if origin is None else origin
            lead = seconds - origin - (now - started)
            if lead > best_lead + _MIN_GAIN:
                # A jump in the timestamps is one gain, and does not prove a long lead.
                if min(lead, count / demuxer.fps - (now - started)) > _MAX_LIVE_LEAD:
                    return None
                best_lead, gained_at = lead, now
            elif now - gained_at > _GAIN_SECONDS:
                return backlog
        if not demuxer.failure:
            return None
    return backlog


class Stream(LiveSource):
    """Reconnects after a drop or a stall, with growing pauses, for up to `reconnect` seconds.

    `demuxer` is the first connection, and `backlog` has the packets that were read from it already.
    """

    def __init__(
        self, url: str, demuxer: Demuxer, reconnect: float, backlog: Iterable[av.Packet] = ()
    ) -> None:
        self._url, self._reconnect = url, reconnect
        self._first_demuxer, self._backlog = demuxer, iter(backlog)
        super().__init__(demuxer.name, demuxer.fps)

    def _captures(self) -> Iterator[Capture]:
        demuxer: Demuxer | None = self._first_demuxer
        pause, deadline = FIRST_PAUSE, None
        while True:
            try:
                with demuxer or Demuxer(self._url, self.name) as demuxer:
                    connected, played = time.monotonic(), 0.0
                    for played, capture in self._decode(demuxer):  # noqa: B007
                        if self.status:
                            log.warning("%s is back", self.name)
                        self.status = deadline = None
                        if time.monotonic() - connected > LONGEST_PAUSE:
                            pause = FIRST_PAUSE
                        yield capture
                if self._is_finished_recording(demuxer, played):
                    return
                reason = (
                    f"{self.name} broke off: {demuxer.failure}" if demuxer.failure else f"{self.name} ended"
                )
            except av.FFmpegError as error:  # its text holds the whole URL, so it is never passed on
                timed_out = isinstance(error, av.error.ExitError)
                cause = f"it sent nothing for {TIMEOUT:g} s" if timed_out else error.strerror
                reason = f"{self.name} broke off: {(demuxer and demuxer.failure) or cause}"
            except SourceError as error:
                reason = str(error)
            if self._closed.is_set():
                return
            deadline = deadline or time.monotonic() + self._reconnect
            if time.monotonic() >= deadline:
                raise SourceError(
                    reason + (f"; gave up after {self._reconnect:g} s" if self._reconnect else "")
                )
            if not self.status:
                self.status = f"{reason}; reconnecting"
                log.warning("%s", self.status)
            if self._closed.wait(min(pause, deadline - time.monotonic())):
                return
            demuxer, pause = None, min(2 * pause, LONGEST_PAUSE)

    def _is_finished_recording(self, demuxer: Demuxer, played: float) -> bool:
        """True if the server has played a file to its end, so that reconnecting would only repeat it."""
        if demuxer.duration and abs(played - demuxer.duration) < 1 and not demuxer.http_file:
            return True
        file = demuxer.http_file
        if not (file and file.ended_in_order) or demuxer.format in ("hls", "mpjpeg"):
            return False
        # A relay also ends its response in good order when its camera drops, but it never repeats itself.
        with suppress(SourceError), Demuxer(self._url, self.name) as again:
            return again.http_file is not None and again.http_file.begins_like(file)
        return False

    def _decode(self, demuxer: Demuxer) -> Iterator[tuple[float, Capture]]:
        """Yield the pictures of one connection, each with the server's time for it in seconds."""
        stream = demuxer.stream
        stream.cctx.thread_count = 1  # each further thread would hold a frame back
        convert = None
        last_picture = time.monotonic()
        for packet in chain(self._backlog, demuxer.packets()):
            if self._closed.is_set():
                return
            if time.monotonic() - last_picture > 4 * TIMEOUT:
                raise SourceError(f"{self.name} sends no pictures")
            try:
                pictures = stream.decode(packet) if packet.stream is stream else []
            except av.error.InvalidDataError:
                continue  # the next key frame repairs the damage
            for picture in pictures:
                if demuxer.format == "hls":  # a segment comes at once, and would give only its last frame
                    self._closed.wait(last_picture + 0.95 / self.fps - time.monotonic())
                last_picture = time.monotonic()
                convert = convert or Converter(picture, demuxer.pixel_aspect)
                yield picture.time or 0.0, partial(convert, picture)
