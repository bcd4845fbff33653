"""Opening a file, a pipe or a URL with FFmpeg, and saying why that failed."""

import errno
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from corrfd.errors import SourceError
from corrfd.images import check_size
from corrfd.sources.base import DEFAULT_FPS
from corrfd.sources.certificates import FFMPEG_TLS_PORTS, connect_with_tls, ffmpeg_tls_options
from corrfd.sources.http_client import (
    PLAYLIST_START,
    REFUSED,
    SILENT,
    HttpClient,
    HttpFile,
    explain_network_error,
)
from corrfd.sources.image_files import JPEG_START
from corrfd.sources.tunnel import tunnelled_url
from corrfd.sources.urls import is_url

TIMEOUT = 5.0
"""Seconds that a server may stay silent."""

_TUNNEL_TLS = sys.platform == "win32"
_TEXT_ART = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw any text file as a video
_QUICK_START = {"analyzeduration": "1000000", "fpsprobesize": "3"}


class Readable(Protocol):
    """Bytes that can be read only once, such as those of a pipe."""

    def starts_with(self, prefix: bytes) -> bool: ...

    def read(self, size: int = ..., /) -> bytes: ...


class Demuxer:
    """One reading of a container that holds video. Messages call it `name`. Failures are `SourceError`s."""

    def __init__(self, location: str | Readable, name: str) -> None:
        self.name = name
        self.http_file: HttpFile | None = None
        """What the server sends, for an HTTP or HTTPS URL."""
        self._http: HttpClient | None = None
        try:
            if isinstance(location, str) and is_url(location):
                self.container = self._open_url(location)
            else:
                self.container = self._open_local(location)
            self.stream = self._video_stream()
        except BaseException:
            self.close()
            raise
        self.format = self.container.format.name
        self.duration = self.container.duration / av.time_base if self.container.duration else None
        """The length in seconds that the container states or FFmpeg estimates."""
        rates = (self.stream.guessed_rate, self.stream.average_rate)
        self.fps = next((float(rate) for rate in rates if rate and rate < 1000), DEFAULT_FPS)
        stated, coded = self.stream.sample_aspect_ratio, self.stream.cctx.sample_aspect_ratio
        self.pixel_aspect = float(stated) if stated and stated != coded else None
        """A pixel's width over its height, if the container overrides what the pictures themselves say."""

    @property
    def failure(self) -> str | None:
        """Why an HTTP connection failed, if one has."""
        return self._http.failure if self._http else None

    def packets(self) -> Iterator[av.Packet]:
        """The packets of all streams that hold data."""
        # At the end of a transport stream in which a new stream has turned up, PyAV raises IndexError.
        with suppress(IndexError):
            yield from (packet for packet in self.container.demux() if packet.size)

    def close(self) -> None:
        """Release the file or the connections."""
        if hasattr(self, "container"):
            self.container.close()
        if self._http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_local(self, location: str | Readable) -> InputContainer:
        options = {"protocol_whitelist": "file"}  # a playlist must not open connections
        try:
            # Left to guess, FFmpeg is slow to recognise Motion JPEG, and takes a.jpg for a single picture.
            if not isinstance(location, str):
                format = "mjpeg" if location.starts_with(JPEG_START) else None
                return av.open(location, "r", format, container_options=options | _QUICK_START)
            with open(location, "rb") as file:
                format = "mjpeg" if file.read(len(JPEG_START)) == JPEG_START else None
            return av.open(Path(location), "r", format, container_options=options)
        except (PermissionError, FileNotFoundError) as error:
            raise SourceError(f"cannot read {self.name}: {error.strerror}") from None
        except av.FFmpegError:
            cut_short = ", or its recording was cut short before the index was written"
            is_mp4 = self.name.lower().endswith((".mp4", ".mov", ".m4v"))
            raise SourceError(
                f"{self.name} is not a video{cut_short if is_mp4 else ' or an image'}"
            ) from None

    def _open_url(self, url: str) -> InputContainer:
        scheme, rest = url.split(":", 1)
        scheme, started = scheme.lower(), time.monotonic()
        url, options = f"{scheme}:{rest}", dict(_QUICK_START)
        arguments: dict[str, Any] = {"file": url}
        if scheme in ("http", "https"):
            arguments = self._connect_by_http(url)
            options["protocol_whitelist"] = "rtp,udp"  # all that a session description (SDP) needs
        if scheme.startswith("rtsp"):
            options["rtsp_flags"] = "prefer_tcp"
        if scheme in FFMPEG_TLS_PORTS and _TUNNEL_TLS:
            try:
                arguments["file"] = tunnelled_url(url, connect_with_tls(url, TIMEOUT))
            except (OSError, ValueError) as error:
                raise SourceError(f"cannot open {self.name}: {explain_network_error(error)}") from None
            options["protocol_whitelist"] = (
                "rtmp,tcp"  # nothing may go past the tunnel by UDP or FFmpeg's TLS
            )
        elif scheme in FFMPEG_TLS_PORTS:
            options |= ffmpeg_tls_options()
        try:
            return av.open(mode="r", container_options=options, timeout=(2 * TIMEOUT, TIMEOUT), **arguments)
        except av.FFmpegError as error:  # its text holds the whole URL, so it is never passed on
            reason = self.failure or _explain(url, error, time.monotonic() - started)
            raise SourceError(f"cannot open {self.name}: {reason}") from None

    def _connect_by_http(self, url: str) -> dict[str, Any]:
        """Connect, and return the arguments that make `av.open` read through corrfd's client."""
        self._http = HttpClient(TIMEOUT)
        file = self.http_file = self._http.open(url)
        if file is None:
            raise SourceError(f"cannot open {self.name}: {self.failure}")
        # FFmpeg would recognise these by the content type, which it does not get to see.
        format = (
            "hls" if file.starts_with(PLAYLIST_START) else "mjpeg" if file.starts_with(JPEG_START) else None
        )
        if file.content_type == "multipart/x-mixed-replace":
            format = "mpjpeg"
        return {"file": file, "format": format, "io_open": self._http.open_linked}

    def _video_stream(self) -> av.VideoStream:
        """The stream that a player would show. Cover art does not count."""
        streams = self.container.streams
        moving = [stream for stream in streams.video if not stream.disposition & Disposition.attached_pic]
        if not moving or self.container.format.name in _TEXT_ART:
            failed = f"cannot open {self.name}: {self.failure}"
            raise SourceError(failed if self.failure else f"{self.name} holds no video")
        best = streams.best("video")
        stream = cast(av.VideoStream, best if best in moving else moving[0])
        if stream.cctx is None:
            raise SourceError(f"{self.name} holds video in a format that corrfd cannot decode")
        check_size(stream.cctx.width, stream.cctx.height, self.name)
        return stream


def _explain(url: str, error: av.FFmpegError, waited: float) -> str:
    if isinstance(error, TimeoutError) or waited >= 2 * TIMEOUT:  # each protocol reports this differently
        return SILENT
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return REFUSED
    if isinstance(error, av.error.InvalidDataError):
        return "what the server sends is not video"
    if url.split(":")[0] in FFMPEG_TLS_PORTS:  # FFmpeg does not say why a handshake failed
        try:
            connect_with_tls(url, TIMEOUT).close()
        except (OSError, ValueError) as cause:
            return explain_network_error(cause)
    if error.errno == errno.EIO:
        return "the host cannot be found, or it closed the connection"
    return error.strerror or "unknown error"
