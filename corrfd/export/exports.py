"""Writing a run's results to a file whose extension picks the format."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from corrfd.errors import OutputError
from corrfd.export.pending import PendingFile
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
    make = _LINES.get(suffix, partial(CocoWriter, several_sources=source is None))
    if source and suffix == ".mp4":
        make = partial(VideoWriter, source=source, overlays=overlays)
    return Export(Path(path), make, live=bool(source and source.live), overwrite=overwrite, keep=keep_partial)


class Export:
    """A file being written. As a context manager, it is finished or abandoned when the block ends."""

    def __init__(
        self, path: Path, make: Callable[[Path], Writer], *, live: bool, overwrite: bool, keep: bool
    ) -> None:
        self.path = path
        self.needs_images = path.suffix.lower() == ".mp4"
        self._make_writer, self._live, self._keep_partial = make, live, keep or live
        self._writer: Writer | None = None
        self._frames_written = 0
        self._open, self._write_failed = True, False
        with writing(path):
            self._file = PendingFile(path, overwrite=overwrite)

    def write(self, record: Record, image: np.ndarray | None = None) -> None:
        """Add a frame. `image` is needed only if `needs_images`, and is left as it is."""
        try:
            with writing(self.path):
                self._started_writer().write(record, image)
        except OutputError:
            self._write_failed = True
            raise
        self._frames_written += 1

    def finish(self) -> None:
        """Complete the file under its own name. Later calls, of this or of `abandon`, do nothing."""
        if not self._open:
            return
        if self._write_failed or (self.needs_images and not self._frames_written):
            self.abandon()
            cause = "a write failed" if self._write_failed else "no frame came"
            raise OutputError(f"cannot write {self.path}: {cause}")
        self._open = False
        try:
            with writing(self.path):
                self._started_writer().close()
        except BaseException:
            self._withdraw(readable=False)
            raise
        try:
            with writing(self.path):
                self._file.commit()
        except OutputError as error:
            raise OutputError(f"{error}; the results are in {self._file.path}") from None

    def abandon(self) -> None:
        """Stop, and leave any file that had the final name as it was."""
        if not self._open:
            return
        self._open = readable = False
        try:
            with suppress(Exception):  # a writer that has failed may fail again, and the first error counts
                if self._writer:
                    self._writer.close()
                readable = not self._write_failed or isinstance(self._writer, LineWriter)
        finally:
            self._withdraw(readable=readable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        # A live source has no end of its own. Ctrl-C completes its recording, and so does an error,
        # unless the recording would then take the place of an older file.
        recorded = self._live and self._frames_written and not self._write_failed
        if error_type is None or (recorded and (error_type is KeyboardInterrupt or not self._file.replaces)):
            self.finish()
        else:
            self.abandon()

    def _started_writer(self) -> Writer:
        """The writer, which is made at the first frame, so that a run that fails sooner touches nothing."""
        if self._writer is None:
            if self._live and self.path.suffix.lower() in _LINES:
                self._file.publish_early()
            self._writer = self._make_writer(self._file.path)
        return self._writer

    def _withdraw(self, *, readable: bool) -> None:
        """Keep the unfinished file if it is wanted and can be read, as a recording's fragments always can."""
        keep = self._frames_written > 0 and self._keep_partial and (readable or self._live)
        with writing(self.path):
            self._file.roll_back(keep=keep)
        if keep:
            log.warning("what was written is kept in %s", self._file.path)
