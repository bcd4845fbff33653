"""Writing the results of a run, frame by frame, to a file whose extension chooses the format."""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Self

import numpy as np
from av import FFmpegError

from corrfd.errors import OutputError
from corrfd.export.coco import CocoWriter
from corrfd.export.lines import CsvWriter, LineWriter, MotWriter
from corrfd.export.pending import PendingFile
from corrfd.export.records import Record
from corrfd.export.video import VideoWriter
from corrfd.files import check_output, check_suffix, naming_write_errors, protect_inputs
from corrfd.sources.base import Source

EXPORT_FORMATS = {
    ".jsonl": "JSON Lines",
    ".csv": "CSV table",
    ".txt": "MOTChallenge",
    ".json": "COCO",
    ".mp4": "Video with overlays",
}
"""The extensions that `open_export` accepts, and the name of each format."""
_LINE_FORMATS = (".jsonl", ".csv", ".txt")

Writer = LineWriter | CocoWriter | VideoWriter

log = logging.getLogger("corrfd.export")


def open_export(
    path: str | os.PathLike[str],
    source: Source | None,
    *,
    overwrite: bool = False,
    overlays: bool = True,
    keep_partial: bool = False,
    names: bool = False,
) -> "Export":
    """Begin a file of results, in the format that its extension names.

    The file grows as NAME.partial.EXT, and takes its own name when it is finished. Only lines from a live
    source are written under their own name at once. An older file is never lost unless the export finishes.

    Parameters
    ----------
    path : str or path
        The file to write: ``.jsonl``, ``.csv``, ``.txt`` (MOTChallenge), ``.json`` (COCO) or ``.mp4``.
    source : Source or None
        Where the frames come from. Its files are never replaced, and an ``.mp4`` takes its frame rate and
        sound. Give None for frames from several sources, which ``.txt`` and ``.mp4`` cannot hold.
    overwrite : bool, default False
        If True, an existing file is replaced.
    overlays : bool, default True
        If False, an ``.mp4`` is written without the boxes.
    keep_partial : bool, default False
        If True, an export that is abandoned keeps its partial file. That of a live source is always kept,
        because it cannot be made again.
    names : bool, default False
        If True, a ``.csv`` has a last column with the tracks' names.

    Returns
    -------
    Export
        The open file. Use it in a ``with`` block, and call its `write` method for each frame.

    Raises
    ------
    OutputError
        If the extension is unknown, or the file cannot or may not be written.

    Examples
    --------
    >>> import corrfd
    >>> detector = corrfd.Detector()
    >>> with corrfd.open_source("demo") as source, open_export("faces.csv", source) as export:
    ...     frame = source.read(0)
    ...     export.write(Record.of(source.name, frame, detector.detect(frame.image)))
    >>> Path("faces.csv").read_text().splitlines()[0]
    'source,frame,time,utc,file,id,x,y,w,h,score,psr,eye1_x,eye1_y,eye2_x,eye2_y'
    """
    suffix = check_suffix(path, EXPORT_FORMATS)
    if source is None and suffix in (".txt", ".mp4"):
        raise OutputError(f"cannot write {path}: this format holds one source; use .jsonl, .csv or .json")
    protect_inputs(path, source.files if source else ())
    check_output(path, overwrite=overwrite)
    return Export(
        Path(path), source, overwrite=overwrite, overlays=overlays, keep_partial=keep_partial, names=names
    )


class Export:
    """A file of results that is being written. `open_export` makes one, and has an example.

    At the end of a ``with`` block it is finished, or abandoned if the block raised an exception. A live
    source has no end of its own, so Ctrl-C finishes its export too. So does an error, unless the export
    would then replace an older file.

    Attributes
    ----------
    path : Path
        The file's final name.
    needs_images : bool
        True if `write` needs each frame's image, as it does for a video.
    """

    def __init__(
        self,
        path: Path,
        source: Source | None,
        *,
        overwrite: bool,
        overlays: bool,
        keep_partial: bool,
        names: bool,
    ) -> None:
        self.path, self._suffix = path, path.suffix.lower()
        self.needs_images = self._suffix == ".mp4"
        self._source, self._overlays, self._keep_partial = source, overlays, keep_partial
        self._names = names
        self._live = source is not None and source.live
        self._writer: Writer | None = None
        self._has_frames = self._write_failed = self._closed = False
        with naming_write_errors(path):
            self._file = PendingFile(path, overwrite=overwrite)

    def write(self, record: Record, image: np.ndarray | None = None) -> None:
        """Add a frame.

        Parameters
        ----------
        record : Record
            The frame's results.
        image : ndarray of uint8, shape (H, W), (H, W, 3) or (H, W, 4), optional
            The grey, BGR or BGRA frame, which is not changed. Only an ``.mp4`` needs it.

        Raises
        ------
        OutputError
            If the write fails, for example because the disk is full.
        """
        try:
            with naming_write_errors(self.path, FFmpegError):
                self._writer = self._writer or self._open_writer()
                self._writer.write(record, image)
        except OutputError:
            self._write_failed = True
            raise
        self._has_frames = True

    def finish(self) -> None:
        """Complete the file and give it its own name. Later calls of this or of `abandon` do nothing.

        Raises
        ------
        OutputError
            If the file cannot be completed. An older file of that name is then left as it was.
        """
        if self._closed:
            return
        if self._write_failed or (self.needs_images and not self._has_frames):
            self.abandon()
            cause = "a write failed" if self._write_failed else "no frame came"
            raise OutputError(f"cannot write {self.path}: {cause}")
        self._closed = True
        try:
            with (
                naming_write_errors(self.path, FFmpegError),
                closing(self._writer or self._open_writer()) as writer,
            ):
                if isinstance(writer, VideoWriter):
                    writer.finish_sound()
        except BaseException:
            self._roll_back(readable=False)
            raise
        try:
            with naming_write_errors(self.path):
                self._file.commit()
        except OutputError as error:
            raise OutputError(f"{error}; the results are in {self._file.path}") from None

    def abandon(self) -> None:
        """Stop writing, and leave an older file of the same name as it was."""
        if self._closed:
            return
        self._closed, readable = True, False
        try:
            with suppress(Exception):  # a writer that has failed may fail again, and the first error counts
                if self._writer:
                    self._writer.close()
                readable = not self._write_failed or self._suffix in _LINE_FORMATS
        finally:
            self._roll_back(readable=readable)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        recorded = self._live and self._has_frames and not self._write_failed
        if error_type is None or (recorded and (error_type is KeyboardInterrupt or not self._file.replaces)):
            self.finish()
        else:
            self.abandon()

    def _open_writer(self) -> Writer:
        """This waits for the first frame, so that a run which fails sooner never moves an older file."""
        if self._suffix in _LINE_FORMATS:
            if self._live:
                self._file.publish_early()
            if self._suffix == ".csv":
                return CsvWriter(self._file.path, names=self._names)
            return (MotWriter if self._suffix == ".txt" else LineWriter)(self._file.path)
        if self._source and self.needs_images:
            return VideoWriter(self._file.path, self._source, overlays=self._overlays)
        return CocoWriter(self._file.path, several_sources=self._source is None)

    def _roll_back(self, *, readable: bool) -> None:
        """Keep the partial file if it is wanted and `readable`. That of a live source is always kept."""
        keep = self._has_frames and (self._live or (self._keep_partial and readable))
        with naming_write_errors(self.path):
            self._file.roll_back(keep=keep)
        if keep:
            log.warning("what was written is kept in %s", self._file.path)
