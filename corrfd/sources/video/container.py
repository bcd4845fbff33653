"""Opening a file or URL with FFmpeg, and saying why that failed."""

import errno
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition

from corrfd.errors import SourceError
from corrfd.images import check_size
from corrfd.sources.certificates import certificate_fault, verifying_options
from corrfd.sources.urls import hide_password, is_url

TIMEOUT = 5.0
"""Seconds that a server may stay silent."""

_TEXT_ART = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg would draw any text file as a video
_FILE_OPTIONS = {"protocol_whitelist": "file"}  # a playlist on disk must not open connections
_URL_OPTIONS = {"analyzeduration": "1000000", "fpsprobesize": "3"}


def open_container(location: str) -> InputContainer:
    """A file or URL that holds a video that can be decoded. Anything else is a `SourceError`."""
    remote = is_url(location)
    name = hide_password(location) if remote else location
    started = time.monotonic()
    try:
        if remote:
            scheme, rest = location.split(":", 1)
            url = f"{scheme.lower()}:{rest}"
            timeouts = 2 * TIMEOUT, TIMEOUT
            options = dict(_URL_OPTIONS)
            if url.startswith("rtsp"):
                options["rtsp_flags"] = "prefer_tcp"
            if url.startswith(("https:", "rtsps:", "rtmps:")):
                options |= verifying_options()
            container = av.open(url, container_options=options, timeout=timeouts)
        else:
            container = av.open(Path(location), container_options=_FILE_OPTIONS)
    except av.FFmpegError as error:  # its text holds the whole URL, so it is never passed on
        waited = time.monotonic() - started
        raise SourceError(
            _url_failure(location, error, waited) if remote else _file_failure(name, error)
        ) from None
    try:
        stream = video_stream(container)
        if stream is None or container.format.name in _TEXT_ART:
            raise SourceError(f"{name} holds no video")
        if stream.cctx is None:
            raise SourceError(f"{name} holds video in a format that corrfd cannot decode")
        check_size(stream.cctx.width, stream.cctx.height, name)
    except BaseException:
        container.close()
        raise
    return container


def video_stream(container: InputContainer) -> av.VideoStream:
    """The stream that a player would show. Cover art does not count."""
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    best = container.streams.best("video")
    return cast(av.VideoStream, best if best in moving else next(iter(moving), None))


def is_download(container: InputContainer) -> bool:
    """Whether a server sends a whole file as fast as it is read, rather than frames at their own pace."""
    kind = container.format.name
    if kind in ("rtsp", "mpjpeg"):
        return False
    if kind in ("hls", "dash"):
        return bool(container.duration)
    first_fragment_only = "mp4" in kind and not video_stream(container).frames
    return bool(container.size or (container.duration and not first_fragment_only))


def demux(container: InputContainer) -> Iterator[av.Packet]:
    """The packets of all streams that hold data."""
    # At the end of a transport stream in which a new stream has turned up, PyAV raises IndexError.
    with suppress(IndexError):
        yield from (packet for packet in container.demux() if packet.size)


def _file_failure(name: str, error: av.FFmpegError) -> str:
    if isinstance(error, PermissionError | FileNotFoundError):
        return f"cannot read {name}: {error.strerror}"
    if name.lower().endswith((".mp4", ".mov", ".m4v")):
        return f"{name} is not a video, or its recording was cut short before the index was written"
    return f"{name} is not a video or an image"


def _url_failure(url: str, error: av.FFmpegError, waited: float) -> str:
    if isinstance(error, TimeoutError) or waited >= 2 * TIMEOUT:  # each protocol reports this differently
        reason = "the server does not answer"
    elif isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        reason = (
            "access was refused; check the user name and password, and percent-encode any symbols in them"
        )
    elif isinstance(error, av.error.InvalidDataError):
        reason = "what the server sends is not video"
    elif error.errno == errno.EIO:
        reason = certificate_fault(url, TIMEOUT) or "the host cannot be found, or it closed the connection"
    else:
        reason = error.strerror or "unknown error"
    return f"cannot open {hide_password(url)}: {reason}"
