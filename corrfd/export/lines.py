"""The output formats that grow line by line: JSON Lines, MOTChallenge and CSV."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from corrfd.export.records import Record, face_fields, round_pixels

_MOT_TAIL = (1, 1, -1)  # the class and the visibility, which CVAT reads, and an unused column
_CSV_FRAME_COLUMNS = ("source", "frame", "time", "utc", "file")
_CSV_FACE_COLUMNS = ("id", "x", "y", "w", "h", "score", "psr", "eye1_x", "eye1_y", "eye2_x", "eye2_y")


class LineWriter:
    """Writes JSON Lines. A subclass overrides `format` to write other lines.

    Nothing is buffered, and a frame that does not fit on the disk is taken back, so the file always ends
    with a whole frame.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)
        self._bytes_written = 0

    def format(self, record: Record) -> str:
        """The lines of one frame."""
        return record.json_line()

    def write(self, record: Record, image: np.ndarray | None) -> None:
        """Append a frame's lines."""
        remaining = self.format(record).encode(errors="backslashreplace")
        try:
            while remaining:  # an unbuffered write may take only a part
                remaining = remaining[self._file.write(remaining) :]
        except OSError:
            self._file.truncate(self._bytes_written)
            raise
        self._bytes_written = self._file.tell()

    def close(self) -> None:
        """Close the file."""
        self._file.close()


class MotWriter(LineWriter):
    """Writes MOTChallenge's format, which counts frames and pixels from 1. A detection's identity is -1."""

    def format(self, record: Record) -> str:
        rows = []
        for face in map(face_fields, record.faces):
            box = round_pixels(np.add(face["box"], (1, 1, 0, 0)))
            rows.append((record.frame + 1, face.get("id", -1), *box, face["score"], *_MOT_TAIL))
        return format_csv(rows)


class CsvWriter(LineWriter):
    """Writes a table with a header, and then one row for each face. With `names`, each ends in its name."""

    def __init__(self, path: Path, *, names: bool) -> None:
        super().__init__(path)
        self._name_column = ("name",) if names else ()

    def format(self, record: Record) -> str:
        fields = record.frame_fields()
        frame = [_escape_formula(fields.get(column)) for column in _CSV_FRAME_COLUMNS]
        header = _CSV_FRAME_COLUMNS + _CSV_FACE_COLUMNS + self._name_column
        rows: list[Iterable[Any]] = [] if self._bytes_written else [header]
        for face in map(face_fields, record.faces):
            eye1, eye2 = face["eyes"] or [(None, None)] * 2
            numbers = [face.get("id"), *face["box"], face["score"], face.get("psr"), *eye1, *eye2]
            rows.append([*frame, *numbers, *(as_text(face.get(name, "")) for name in self._name_column)])
        return format_csv(rows)


def as_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet might take for a formula, a number or a date."""
    return name if not name or name[0].isalpha() else f"'{name}"


def format_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Rows as the lines of a CSV file."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _escape_formula(cell: Any) -> Any:
    """Put "./" before a file name that a spreadsheet would run as a formula. It still names the same file."""
    return f"./{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
