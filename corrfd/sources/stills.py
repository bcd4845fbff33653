"""Image files as sources: one, the pages of one, or a folder of them."""

import os
import re
import threading
from bisect import bisect_right
from pathlib import Path

from PIL import Image, ImageSequence

from corrfd.errors import InputError, SourceError
from corrfd.images import check_size
from corrfd.sources.base import Frame, SeekableSource
from corrfd.sources.image_files import FORMATS, IMAGE_SUFFIXES, explaining, read_image, upright


class StillImage(SeekableSource):
    """One image file, as a source of one frame."""

    def __init__(self, name: str) -> None:
        super().__init__(name, files=[Path(name)])
        self._image = read_image(name)

    @property
    def frame_count(self) -> int:
        return 1

    def read(self, index: int) -> Frame:
        if index != 0:
            raise self._outside(index)
        return Frame(self._image.copy(), 0, 0.0, file=self.name)


class Pages(SeekableSource):
    """An animated WebP or AVIF, or a TIFF of several pages."""

    def __init__(self, name: str) -> None:
        super().__init__(name, files=[Path(name)])
        self._lock = threading.Lock()
        self._times = [0.0]
        with explaining(name):
            self._image = Image.open(name, formats=FORMATS)
            for page in ImageSequence.Iterator(self._image):
                check_size(*page.size, name)
                if page.format != "TIFF":
                    page.load()  # which sets the duration
                self._times.append(self._times[-1] + (page.info.get("duration", 0) / 1000 or 1 / self.fps))
        self.fps = self.frame_count / self._times[-1]

    @property
    def frame_count(self) -> int:
        return len(self._times) - 1

    def index_at(self, seconds: float) -> int:
        return max(bisect_right(self._times, seconds + 1e-6, hi=self.frame_count) - 1, 0)

    def read(self, index: int) -> Frame:
        if not 0 <= index < self.frame_count:
            raise self._outside(index)
        with self._lock, explaining(self.name):
            self._image.seek(index)
            return Frame(upright(self._image.copy(), self.name), index, self._times[index])

    def close(self) -> None:
        super().close()
        with self._lock:
            self._image.close()


class Folder(SeekableSource):
    """The images in a folder, in the order 1, 2, 10. Other files, hidden ones and subfolders are left out."""

    def __init__(self, name: str) -> None:
        try:
            entries = [entry for entry in os.scandir(name) if not entry.name.startswith(".")]
        except OSError as error:
            raise SourceError(f"cannot read {name}: {error.strerror}") from None
        names = [e.name for e in entries if e.name.lower().endswith(IMAGE_SUFFIXES) and not e.is_dir()]
        if not names:
            hint = ": name the video or the subfolder that you mean" if entries else ""
            raise SourceError(f"the folder {name} holds no images{hint}")
        super().__init__(name, files=[Path(name, file) for file in sorted(names, key=_natural_order)])

    @property
    def frame_count(self) -> int:
        return len(self.files)

    def read(self, index: int) -> Frame:
        if not 0 <= index < len(self.files):
            raise self._outside(index)
        path = self.files[index]
        try:
            return Frame(read_image(path), index, index / self.fps, file=str(path))
        except InputError as error:
            raise SourceError(str(error)) from None


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
