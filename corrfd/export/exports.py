"""Writing a run's results to a file whose extension picks the format."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from corrfd.errors import OutputError
from corrfd.export.records import Record
from corrfd.export.targets import check_suffix, writing
from corrfd.export.video import VideoWriter
from corrfd.export.writers import CocoWriter, CsvWriter, LineWriter, MotWriter, Writer
from corrfd.files import check_output, protect_inputs
from corrfd.sources.base import Source

EXPORT_FORMATS = {
    ".jsonl": "JSON Lines",
    ".csv": "CSV table",
    ".txt": "MOTChallenge",
    ".json": "COCO",
    ".mp4": "Video with overlays",
}
_LINES: dict[str, Callable[[Path], Writer]] = {".jsonl": LineWriter, ".csv": CsvWriter, ".txt": MotWriter}

log = logging.getLogger("corrfd.export")


def open_export(
    path: str | os.PathLike[str],
    source: Source | None,
    *,
    overwrite: bool = False,
    overlays: bool = True,
    keep_partial: bool = False,
) -> "Export":
    """Begin a file of results for `source`, or for None, of several sources.

    It grows as NAME.partial.EXT and takes its own name when it is finished. If it is abandoned, the partial
    file is removed, unless `keep_partial`. A live source cannot be read again, so its export is always
    kept, and its lines go straight to the final name. `overlays=False` gives a plain video.
    """
    suffix = check_suffix(path, EXPORT_FORMATS)
    if source is None and suffix in (".txt", ".mp4"):
        raise OutputError(f"cannot write {path}: this format holds one source; use .jsonl, .csv or .json")
    protect_inputs(path, source.files if source else ())
    check_output(path, overwrite=overwrite)
    make = _LINES.get(suffix, CocoWriter)
    if source and suffix == ".mp4":
        make = partial(VideoWriter, source=source, overlays=overlays)
    return Export(Path(path), make, live=bool(source and source.live), overwrite=overwrite, keep=keep_partial)


class Export:
    """A file being written. As a context manager, it is finished or abandoned when the block ends."""

    def __init__(
        self, path: Path, make: Callable[[Path], Writer], *, live: bool, overwrite: bool, keep: bool
    ) -> None:
        self.path = path
        self._final = path.resolve()
        self._live, self._overwrite, self._keep = live, overwrite, keep or live
        self._frames = 0
        self._open, self._failed = True, False
        with writing(path):
            direct = live and path.suffix.lower() in _LINES
            self._growing = self._final if direct else _claim_partial(self._final)
            self._writer = make(self._growing)
        self.needs_images = isinstance(self._writer, VideoWriter)

    def write(self, record: Record, image: np.ndarray | None = None) -> None:
        """Add a frame. `image` is needed only if `needs_images`, and is left as it is."""
        try:
            with writing(self.path):
                self._writer.write(record, image)
        except OutputError:
            self._failed = True
            raise
        self._frames += 1

    def finish(self) -> None:
        """Complete the file under its own name. Later calls, of this or of `abandon`, do nothing."""
        if not self._open:
            return
        if self._failed or (self.needs_images and not self._frames):
            self.abandon()
            raise OutputError(
                f"cannot write {self.path}: {'a write failed' if self._failed else 'no frame came'}"
            )
        self._open = False
        try:
            with writing(self.path):
                self._writer.close()
        except BaseException:
            self._settle(whole=False)
            raise
        if self._growing == self._final:
            return
        try:
            with writing(self.path):
                check_output(self.path, overwrite=self._overwrite)  # another program may have made it since
                self._growing.replace(self._final)
        except OutputError as error:
            raise OutputError(f"{error}; the results are in {self._growing}") from None

    def abandon(self) -> None:
        """Stop, and leave any file that has the final name as it was."""
        if not self._open:
            return
        self._open = False
        whole = False
        with suppress(OutputError), writing(self.path):
            self._writer.close()
            whole = not self._failed or isinstance(self._writer, LineWriter)
        self._settle(whole=whole)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # A live source has no end of its own: however it stops, what came until then is the result.
        if kind is None or (self._live and self._frames and not self._failed):
            self.finish()
        else:
            self.abandon()

    def _settle(self, *, whole: bool) -> None:
        """Keep the unfinished file if it is wanted and can be read, as a recording's fragments always can."""
        if self._frames and self._keep and (whole or self._live):
            log.warning("what was written is kept in %s", self._growing)
        else:
            self._growing.unlink(missing_ok=True)


def _claim_partial(final: Path) -> Path:
    """Make an empty file beside `final`, under a name that nothing else has."""
    for number in count(1):
        path = final.with_name(f"{final.stem}.partial{number if number > 1 else ''}{final.suffix}")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
