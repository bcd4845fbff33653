"""Image files as sources: one picture, the pages of one file, or a folder of files."""

import os
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from PIL import Image, ImageSequence

from corrfd.errors import InputError, SourceError
from corrfd.images import check_size
from corrfd.sources.base import Frame, SeekableSource
from corrfd.sources.image_files import (
    IMAGE_SUFFIXES,
    another_picture_follows,
    is_deep_grey,
    naming_image_errors,
    open_image,
    read_image,
    to_upright_bgr,
    white_level,
)

_PAGED_SUFFIXES = (".avif", ".gif", ".heic", ".heif", ".hif", ".png", ".tif", ".tiff", ".webp")
_SAMPLED_PICTURES = 100


class StillImage(SeekableSource):
    """One image file, as a source of one frame."""

    def __init__(self, path: str, name: str) -> None:
        super().__init__(name, files=[Path(path)])
        self._image = read_image(path, name)

    @property
    def frame_count(self) -> int:
        return 1

    def file_and_page(self, index: int) -> tuple[str | None, int | None]:
        return self.name if self.files else None, None

    def read(self, index: int) -> Frame:
        if index != 0:
            raise self._no_such_frame(index)
        return Frame(self._image.copy(), 0, 0.0, file=self.file_and_page(0)[0])


class _PictureSequence(SeekableSource):
    """Frames that Pillow decodes. Each is a file's path, and a page if that file has several pictures."""

    def __init__(self, name: str, files: Sequence[Path]) -> None:
        super().__init__(name, files=files)
        self._pictures: list[tuple[str, int | None]] = []
        self._lock = threading.Lock()
        self._paged: tuple[str, Image.Image] | None = None  # stays open, as a page may build on the last one

    @property
    def frame_count(self) -> int:
        return len(self._pictures)

    def read(self, index: int) -> Frame:
        if not 0 <= index < self.frame_count:
            raise self._no_such_frame(index)
        file, page = self.file_and_page(index)
        try:
            with naming_image_errors(file or self.name), self._open_picture(index) as picture:
                white = self._white_levels.get(_camera_of(picture), 0) if is_deep_grey(picture) else 0
                image = to_upright_bgr(picture, file or self.name, white)
        except InputError as error:  # one picture that is too large must not stop the others
            raise SourceError(str(error)) from None
        return Frame(image, index, self._time_of(index), file=file, page=page)

    def close(self) -> None:
        super().close()
        with self._lock:
            self._close_paged_file()

    def _time_of(self, index: int) -> float:
        return index / self.fps

    @cached_property
    def _white_levels(self) -> dict[tuple[str, int], float]:
        """One white level for all deep grey pictures of a kind, so that their brightness does not flicker."""
        levels: dict[tuple[str, int], float] = {}
        for index in range(0, self.frame_count, -(-self.frame_count // _SAMPLED_PICTURES)):
            # A picture that cannot be read is reported in its turn.
            with (
                suppress(InputError, SourceError),
                naming_image_errors(""),
                self._open_picture(index) as picture,
            ):
                if is_deep_grey(picture):
                    kind = _camera_of(picture)
                    levels[kind] = max(levels.get(kind, 0), white_level(picture))
        return levels

    @contextmanager
    def _open_picture(self, index: int) -> Iterator[Image.Image]:
        path, page = self._pictures[index]
        if page is None:
            with open_image(path) as image:
                check_size(*image.size, path)
                if getattr(image, "is_animated", False) or another_picture_follows(image):
                    self._report(f"only the first picture of {path} is read: name that file to read them all")
                yield image
            return
        with self._lock:
            if self._closed.is_set():
                raise SourceError(f"{self.name} is closed")
            if self._paged is None or self._paged[0] != path:
                self._close_paged_file()
                self._paged = path, open_image(path)
            paged = self._paged[1]
            paged.seek(page)
            check_size(*paged.size, path)
            copy = paged.copy()
        yield copy

    def _close_paged_file(self) -> None:
        if self._paged:
            self._paged[1].close()
        self._paged = None


class Pages(_PictureSequence):
    """An animated WebP or AVIF, or a TIFF or HEIF file of several pictures."""

    def __init__(self, path: str, name: str) -> None:
        super().__init__(name, [Path(path)])
        self._times = [0.0]
        with naming_image_errors(name), open_image(path) as image:
            for number, page in enumerate(ImageSequence.Iterator(image)):
                check_size(*page.size, name)
                if page.format in ("WEBP", "AVIF"):
                    page.load()  # which sets the duration
                self._pictures.append((path, number))
                self._times.append(self._times[-1] + (page.info.get("duration", 0) / 1000 or 1 / self.fps))
        self.fps = self.frame_count / self._times[-1]

    def index_at(self, seconds: float) -> int:
        return max(bisect_right(self._times, seconds + 1e-6, hi=self.frame_count) - 1, 0)

    def _time_of(self, index: int) -> float:
        return self._times[index]


class Folder(_PictureSequence):
    """The pictures of a folder's image files, in the order 1, 2, 10. Hidden files are left out."""

    def __init__(self, name: str, *, recursive: bool = False) -> None:
        super().__init__(name, [])
        self.files = sorted(self._find_images(recursive), key=_natural_order)
        if not self.files:
            advice = "" if recursive else " or the subfolder that you mean, or use --recursive"
            hint = f": name the video{advice}" if os.listdir(name) else ""
            raise SourceError(f"the folder {name} holds no images{hint}")
        self._pictures = [(str(path), page) for path in self.files for page in _pages_of(path)]

    def file_and_page(self, index: int) -> tuple[str | None, int | None]:
        return self._pictures[index] if index < self.frame_count else (None, None)

    def _find_images(self, recursive: bool) -> Iterator[Path]:
        def report(error: OSError) -> None:
            problem = f"cannot read {error.filename}: {error.strerror}"
            if error.filename == self.name:
                raise SourceError(problem) from None
            self._report(problem)

        for folder, subfolders, names in os.walk(self.name, onerror=report):
            subfolders[:] = [name for name in subfolders if recursive and not name.startswith(".")]
            for name in names:
                if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith("."):
                    yield Path(folder, name)


def _pages_of(path: Path) -> Sequence[int | None]:
    """The page numbers of a file that has several pictures, or else just None."""
    if path.suffix.lower() in _PAGED_SUFFIXES:
        with suppress(Exception), open_image(path) as image:  # a damaged file is reported when it is read
            if (count := getattr(image, "n_frames", 1)) > 1:
                return range(count)
    return [None]


def _camera_of(picture: Image.Image) -> tuple[str, int]:
    """Pictures that have the same pixel format and size are taken to come from one camera."""
    return picture.mode, picture.width * picture.height


def _natural_order(path: Path) -> list[tuple[list[str | int], str]]:
    """A sort key in which numbers count by their value, and case does not count."""
    return [
        ([int(run) if i % 2 else run for i, run in enumerate(re.split(r"(\d+)", part.casefold()))], part)
        for part in path.parts
    ]
