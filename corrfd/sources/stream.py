"""A live stream at a URL."""

import time
from collections.abc import Iterator
from functools import partial

import av
from av.container import InputContainer

from corrfd.errors import SourceError
from corrfd.sources.base import log
from corrfd.sources.live import Capture, LiveSource
from corrfd.sources.video.container import TIMEOUT, demux, open_container, video_stream
from corrfd.sources.video.packets import nominal_rate
from corrfd.sources.video.pictures import Converter

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0


class Stream(LiveSource):
    """Reconnects after a drop or a stall, with growing pauses, for up to `reconnect` seconds.

    It takes over `container`, which is the first connection.
    """

    def __init__(self, url: str, name: str, container: InputContainer, reconnect: float) -> None:
        self._url, self._first, self._reconnect = url, container, reconnect
        super().__init__(name, nominal_rate(video_stream(container)))

    def _captures(self) -> Iterator[Capture]:
        connection: InputContainer | None = self._first
        pause, deadline = FIRST_PAUSE, None
        while True:
            try:
                with connection or open_container(self._url) as container:
                    connected = time.monotonic()
                    length = (container.duration or 0) / av.time_base
                    played = 0.0
                    for played, capture in self._decode(container):  # noqa: B007
                        if self.status:
                            log.warning("%s is back", self.name)
                        self.status = deadline = None
                        if time.monotonic() - connected > LONGEST_PAUSE:
                            pause = FIRST_PAUSE
                        yield capture
                if length and abs(played - length) < 1:
                    return  # a recording that the server played to its end
                reason = f"{self.name} ended"
            except av.error.ExitError:
                reason = f"{self.name} sent nothing for {TIMEOUT:g} s"
            except av.FFmpegError as error:  # its text holds the whole URL, so it is never passed on
                reason = f"{self.name} broke off: {error.strerror}"
            except SourceError as error:
                reason = str(error)
            if self._closed.is_set():
                return
            deadline = deadline or time.monotonic() + self._reconnect
            if time.monotonic() >= deadline:
                raise SourceError(
                    f"{reason}; gave up after {self._reconnect:g} s" if self._reconnect else reason
                )
            if not self.status:
                self.status = f"{reason}; reconnecting"
                log.warning("%s", self.status)
            if self._closed.wait(min(pause, deadline - time.monotonic())):
                return
            connection, pause = None, min(2 * pause, LONGEST_PAUSE)

    def _decode(self, container: InputContainer) -> Iterator[tuple[float, Capture]]:
        """One connection's pictures, each with the server's time for it."""
        stream = video_stream(container)
        stream.cctx.thread_count = 1  # each further thread would hold a frame back
        in_bursts = container.format.name in ("hls", "dash")
        convert = None
        last_picture = time.monotonic()
        for packet in demux(container):
            if self._closed.is_set():
                return
            if time.monotonic() - last_picture > 4 * TIMEOUT:
                raise SourceError(f"{self.name} sends no pictures")
            try:
                pictures = stream.decode(packet) if packet.stream is stream else []
            except av.error.InvalidDataError:
                continue  # a later key frame mends it
            for picture in pictures:
                if in_bursts:  # whole segments arrive at once, and would be dropped but for their last frame
                    self._closed.wait(last_picture + 0.95 / self.fps - time.monotonic())
                last_picture = time.monotonic()
                convert = convert or Converter(stream, picture)
                yield picture.time or 0.0, partial(convert, picture)
