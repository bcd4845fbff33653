"""Writing a CSV table with one row for each track."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from corrfd.export.lines import as_text, format_csv
from corrfd.export.records import Record
from corrfd.files import atomic_write, check_output, check_suffix, naming_write_errors, protect_inputs
from corrfd.sources.base import Source
from corrfd.tracking.results import Track

_COLUMNS = (
    "id",
    "name",
    "origin",
    "first_frame",
    "last_frame",
    "first_time",
    "last_time",
    "duration",
    "boxes",
)


class TrackTable:
    """Sums up the tracks of the records that it is given, and writes the table when its ``with`` block ends.

    After an error there is no file, unless the source is live and no older file would be replaced. Ctrl-C is
    the normal end of a live source.
    """

    needs_images = False

    def __init__(self, path: str | os.PathLike[str], source: Source, *, overwrite: bool = False) -> None:
        check_suffix(path, [".csv"])
        protect_inputs(path, source.files)
        check_output(path, overwrite=overwrite)
        self._path, self._source, self._overwrite = Path(path), source, overwrite
        self._rows: dict[int, dict[str, Any]] = {}

    def write(self, record: Record, image: np.ndarray | None = None) -> None:
        """Count a frame's tracks."""
        time = round(record.time, 6)
        for track in record.faces:
            assert isinstance(track, Track)
            row = self._rows.setdefault(
                track.id, {"first_frame": record.frame, "first_time": time, "boxes": 0}
            )
            row.update(id=track.id, name=as_text(track.name), last_frame=record.frame, last_time=time)
            row["origin"] = "detected" if row.get("origin") == "detected" else track.origin
            row["duration"] = round(time - row["first_time"] + 1 / self._source.fps, 3)
            row["boxes"] += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        recorded = self._source.live and self._rows
        if error_type is None or (recorded and (error_type is KeyboardInterrupt or not self._path.exists())):
            rows = ([row[column] for column in _COLUMNS] for _, row in sorted(self._rows.items()))
            with naming_write_errors(self._path), atomic_write(self._path, overwrite=self._overwrite) as file:
                file.write_bytes(format_csv([_COLUMNS, *rows]).encode())
