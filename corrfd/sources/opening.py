"""From what a user typed to the right kind of source."""

import os
import re
import stat
from urllib.parse import urlsplit

from corrfd.errors import InputError, SourceError
from corrfd.sources.base import Source
from corrfd.sources.camera import CameraSource
from corrfd.sources.demo import Demo
from corrfd.sources.image_files import image_kind
from corrfd.sources.stills import Folder, Pages, StillImage
from corrfd.sources.stream import Stream
from corrfd.sources.urls import hide_password, is_url
from corrfd.sources.video.container import is_download, open_container
from corrfd.sources.video.file import VideoFile

Spec = str | int | os.PathLike[str]

RECONNECT_SECONDS = 60.0
_CAMERA = re.compile(r"(?:/dev/video)?([0-9]{1,3})")


def open_source(
    spec: Spec, *, size: tuple[int, int] | None = None, reconnect: float = RECONNECT_SECONDS
) -> Source:
    """Open "demo", a camera's number, a video, an image, a folder of frames or a URL.

    `size` is the width and height to ask of a camera. `reconnect` is how many seconds to keep trying for
    a stream that has dropped. A file that is called `demo` or `0` is reached as "./demo" or as a `Path`.
    """
    if not isinstance(spec, str | int | os.PathLike):
        raise InputError(f"a source is a path, a URL, a camera's number or 'demo', not {type(spec).__name__}")
    if isinstance(spec, os.PathLike):
        return _open_path(os.fspath(spec))
    text = str(spec)
    if text == Demo.NAME:
        return Demo()
    if camera := _CAMERA.fullmatch(text):
        return CameraSource(int(camera[1]), size)
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname  # slow to import

        return _open_path(url2pathname(urlsplit(text).path))
    if not is_url(text):
        return _open_path(text)
    container = open_container(text)
    if is_download(container):
        return VideoFile(text, source_name(text), container)
    return Stream(text, source_name(text), container, reconnect)


def source_name(spec: Spec) -> str:
    """What to call a source that has not been opened, without any password that it holds."""
    text = str(spec)
    return text if not is_url(text) and os.path.exists(text) else hide_password(text)


def _open_path(name: str) -> Source:
    try:
        status = os.stat(name)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise SourceError(f"there is no file or folder '{source_name(name)}'") from None
    except OSError as error:
        raise SourceError(f"cannot read {source_name(name)}: {error.strerror}") from None
    if stat.S_ISDIR(status.st_mode):
        return Folder(name)
    if not stat.S_ISREG(status.st_mode):
        raise SourceError(f"{name} is a pipe or a device: give a file, a URL or a camera's number")
    if not status.st_size:
        raise SourceError(f"{name} is empty")
    if kind := image_kind(name):
        return StillImage(name) if kind == "still" else Pages(name)
    return VideoFile(name, name, open_container(name))
