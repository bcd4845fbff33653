"""Bytes that can be read only once: standard input, and a download from a server that cannot send parts."""

import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable
from io import BufferedReader, BytesIO
from pathlib import Path

from corrfd.errors import SourceError
from corrfd.sources.base import ReadInterrupted, Source
from corrfd.sources.image_files import SIGNATURE_BYTES, image_kind, image_readers
from corrfd.sources.video.demuxer import Readable
from corrfd.sources.video.piped import PipedVideo

STANDARD_INPUT = "-"

_MP4_HEADER_BYTES = 16 << 10
_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")

OpenFile = Callable[[str, str], Source]
"""Opens a file, given its path and the name for the source."""


def open_standard_input(open_file: OpenFile) -> Source:
    """Decode a video as it comes if that is possible. Anything else is read to its end first."""
    if sys.stdin is None or sys.stdin.isatty():
        raise SourceError("nothing is piped to standard input: pipe a picture or a video in, or name a file")
    # Python could not exit while a thread was blocked in `sys.stdin` itself.
    pipe = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    head = pipe.read(SIGNATURE_BYTES)
    if not head:
        raise SourceError("standard input is empty")
    needs_copy = pipe.seekable() and os.path.isfile(pipe.fileno())
    if image_readers(head):
        # One picture ends, but a stream of them need not. So read only until there are two.
        while not needs_copy and image_kind(BytesIO(head)) != "video":
            more = pipe.read(len(head))
            head, needs_copy = head + more, not more
    elif head[4:8] in _MP4_FIRST_BOXES:  # it needs seeking, unless it is made of fragments
        head += pipe.read(_MP4_HEADER_BYTES)
        needs_copy |= b"mvex" not in head
    whole = _RewoundPipe(head, pipe)
    name = "standard input"
    source = open_copy(whole, name, open_file) if needs_copy else PipedVideo(whole, name)
    source.name = STANDARD_INPUT
    return source


def open_copy(content: Readable, name: str, open_file: OpenFile) -> Source:
    """Copy the bytes to a temporary file, and open that. The copy lasts as long as the source."""
    folder = tempfile.mkdtemp(prefix="corrfd-")
    try:
        try:
            with Path(folder, "copy").open("wb") as copy:
                shutil.copyfileobj(content, copy)
        except OSError as error:
            raise SourceError(f"cannot copy {name} to {Path(folder).parent}: {error.strerror}") from None
        source = open_file(copy.name, name)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(source, shutil.rmtree, folder, ignore_errors=True)
    source.files = ()
    return source


class _RewoundPipe:
    """The bytes that were read from a pipe already, and then the rest as they come."""

    def __init__(self, head: bytes, pipe: BufferedReader) -> None:
        self._head, self._pipe, self._interrupted = BytesIO(head), pipe, False

    def starts_with(self, prefix: bytes) -> bool:
        return self._head.getvalue().startswith(prefix)

    def read(self, size: int = -1, /) -> bytes:
        try:
            return b"" if self._interrupted else self._head.read(size) or self._pipe.read1(size)
        except KeyboardInterrupt:
            self._interrupted = True
            raise ReadInterrupted from None
