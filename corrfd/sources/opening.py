"""From what a user typed to the right kind of source."""

import os
import re
import stat
from contextlib import closing
from urllib.parse import urlsplit
from urllib.request import url2pathname

from corrfd.errors import InputError, SourceError
from corrfd.sources.base import Source
from corrfd.sources.camera import CameraSource
from corrfd.sources.demo import Demo
from corrfd.sources.http_client import HttpClient
from corrfd.sources.image_files import IMAGE_SUFFIXES, image_kind
from corrfd.sources.stills import Folder, Pages, StillImage
from corrfd.sources.stream import open_if_live
from corrfd.sources.unseekable import STANDARD_INPUT, open_copy, open_standard_input
from corrfd.sources.urls import hide_password, hide_url_secrets, is_url
from corrfd.sources.video.demuxer import TIMEOUT, Demuxer
from corrfd.sources.video.file import VideoFile

Spec = str | int | os.PathLike[str]

RECONNECT_SECONDS = 60.0
_CAMERA = re.compile(r"(?:/dev/video)?([0-9]{1,3})")


def open_source(
    spec: Spec,
    *,
    size: tuple[int, int] | None = None,
    reconnect: float = RECONNECT_SECONDS,
    recursive: bool = False,
) -> Source:
    """Open a camera, a stream, a video, an image or a folder of images, to read its frames.

    Parameters
    ----------
    spec : str, int or path
        ``"demo"``, a camera's number, a file, a folder, a URL, or ``"-"`` for standard input. A file that is
        called ``demo``, ``0`` or ``-`` is reached as ``"./demo"``, or as a `pathlib.Path`.
    size : (int, int), optional
        The width and height in pixels to ask of a camera. Other sources keep their own size.
    reconnect : float, default 60
        How many seconds to keep trying for a stream that has dropped.
    recursive : bool, default False
        If True, a folder's subfolders are read too.

    Returns
    -------
    Source
        An iterable of `Frame`. Use it in a ``with`` block. All but live sources and piped videos are a
        `SeekableSource`, whose frames can be read in any order.

    Raises
    ------
    SourceError
        If it cannot be opened. The message says why, and holds none of a URL's secrets.
    InputError
        If `spec` or `size` is not valid, or a picture has more than 250 megapixels.

    Examples
    --------
    >>> with open_source("demo") as source:
    ...     frame = next(iter(source))
    >>> frame.index, frame.time, frame.image.shape
    (0, 0.0, (540, 960, 3))
    """
    if not isinstance(spec, str | int | os.PathLike):
        raise InputError(f"a source is a path, a URL, a camera's number or 'demo', not {type(spec).__name__}")
    if isinstance(spec, os.PathLike):
        return _open_path(os.fspath(spec), recursive)
    text = str(spec)
    if text == Demo.NAME:
        return Demo()
    if text == STANDARD_INPUT:
        return open_standard_input(_open_file)
    if camera := _CAMERA.fullmatch(text):
        return CameraSource(int(camera[1]), size)
    if text.lower().startswith("file://"):
        return _open_path(url2pathname(urlsplit(text).path), recursive)
    return _open_url(text, reconnect) if is_url(text) else _open_path(text, recursive)


def source_name(spec: Spec) -> str:
    """What to call a source that has not been opened, without any secret that it holds."""
    text = str(spec)
    if is_url(text):
        return hide_url_secrets(text)
    return text if os.path.exists(text) else hide_password(text)


def _open_url(url: str, reconnect: float) -> Source:
    name = source_name(url)
    demuxer = Demuxer(url, name)
    if stream := open_if_live(url, demuxer, reconnect):
        return stream
    with demuxer:  # an MP4 can be read from front to back only if it is made of fragments
        needs_seeking = "mp4" in demuxer.format and demuxer.stream.frames
    if not (needs_seeking and demuxer.http_file and not demuxer.http_file.seekable()):
        return VideoFile(url, name)
    with closing(HttpClient(TIMEOUT)) as client:
        download = client.open(url)
        if download is None:
            raise SourceError(f"cannot open {name}: {client.failure}")
        return open_copy(download, name, VideoFile)


def _open_path(path: str, recursive: bool) -> Source:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise SourceError(f"there is no file or folder '{source_name(path)}'") from None
    except OSError as error:
        raise SourceError(f"cannot read {source_name(path)}: {error.strerror}") from None
    if stat.S_ISDIR(status.st_mode):
        return Folder(path, recursive=recursive)
    if not stat.S_ISREG(status.st_mode):
        raise SourceError(
            f"{path} is a pipe or a device: send it to standard input, and give - as the source"
        )
    if not status.st_size:
        raise SourceError(f"{path} is empty")
    return _open_file(path, path)


def _open_file(path: str, name: str) -> Source:
    """The contents choose the kind of source. The extension only chooses the words of an error."""
    kind = image_kind(path)
    if kind in ("still", "pages"):
        return StillImage(path, name) if kind == "still" else Pages(path, name)
    try:
        return VideoFile(path, name)
    except SourceError:
        if kind is None and path.lower().endswith(IMAGE_SUFFIXES):
            raise SourceError(f"{name} is not an image") from None
        raise
