"""Reading tables of numbers in the many ways that people and spreadsheets save them."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrfd.errors import InputError
from corrfd.labels.text import read_text

# What a header may call each column, once case and punctuation are gone.
_HEADER_NAMES = {
    "frame": ("frame", "frameid", "framenumber"),
    "id": ("id", "trackid", "identity"),
    "x": ("bbleft", "left", "x", "x1", "xmin"),
    "y": ("bbtop", "top", "y", "y1", "ymin"),
    "w": ("bbwidth", "width", "w"),
    "h": ("bbheight", "height", "h"),
    "conf": ("conf", "confidence", "flag"),
}
_CORNER_OR_CENTRE_NAMES = {"x2", "xmax", "right", "cx", "xcenter", "xcentre"}


class NumberTable(NamedTuple):
    """The wanted columns of a file."""

    values: np.ndarray
    """(rows, columns), float64. An optional column that the file lacks is NaN."""
    lines: list[int]
    """The line of the file that each row came from."""


def read_table(
    path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()
) -> NumberTable:
    """Read the named columns of a file. Unless a header names them, they are its first columns, in order.

    Titles above the numbers, `#` comments and empty rows are skipped. Between semicolons or tabs,
    a comma is a decimal mark.
    """
    header, rows = _header_and_rows(read_text(path))
    names = [*required, *optional]
    if not rows:
        if header:
            raise InputError(f"{path} has no rows of numbers: expected {', '.join(required)} on each line")
        return NumberTable(np.empty((0, len(names))), [])
    # A column that is empty in every row is a margin or a spacer, and is dropped.
    used = sorted({column for cells in rows.values() for column, cell in enumerate(cells) if cell})
    header = [header[column] for column in used if column < len(header)]
    rows = {number: [cells[c] for c in used if c < len(cells)] for number, cells in rows.items()}
    first = next(iter(rows))
    width = len(rows[first])
    columns = _find_columns(header, required, optional, used[:width], f"{path}, line {first}")
    decimal_commas = any("," in cell for cells in rows.values() for cell in cells)
    values = []
    for number, cells in rows.items():
        if len(cells) != width:
            raise InputError(f"{path}, line {number} has {len(cells)} values, and line {first} has {width}")
        for name, column in zip(names, columns, strict=True):
            cell = "nan" if column is None else cells[column]
            if decimal_commas and "." in cell:
                raise InputError(
                    f"{path}, line {number}: {cell!r} is ambiguous in a file with decimal commas; "
                    "save it without thousands separators"
                )
            if (value := _number(cell)) is None:
                raise InputError(f"{path}, line {number}: {name} must be a number, not {cell!r}")
            values.append(value)
    return NumberTable(np.reshape(values, (-1, len(names))), list(rows))


def _header_and_rows(text: str) -> tuple[list[str], dict[int, list[str]]]:
    """Split a text into cells. Returns the last line above the numbers, and the rows by line number."""
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        cells = _split(line)
        if not cells or cells == header:
            continue
        if rows and not cells[0].startswith("#"):
            rows[number] = cells
            continue
        filled = [cell for cell in cells if cell]
        numbers = sum(_number(cell) is not None for cell in filled)
        is_comment = re.match(r"#(?![A-Z])", cells[0])  # A spreadsheet's #N/A is a value, not a comment.
        if 2 * numbers > len(filled) > 1 and not is_comment:
            rows[number] = cells
        elif not rows:
            header = cells
    return header, rows


def _split(line: str) -> list[str]:
    """A line's cells, without quotes or empty cells at the end. The separator may also be spaces."""
    line = line.replace(",\t", ",")
    separator = next((mark for mark in ";|\t," if mark in line.strip()), None)
    cells = [cell.strip().strip("\"'").strip() for cell in line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _find_columns(
    header: list[str], required: Sequence[str], optional: Sequence[str], used: list[int], where: str
) -> list[int | None]:
    """Which cell of a row holds each named column. `used` gives the cells' column numbers in the file."""
    width = len(used)
    words = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in header] if len(header) == width else []
    named = [
        next((words.index(word) for word in _HEADER_NAMES[name] if word in words), None)
        for name in (*required, *optional)
    ]
    if None not in named[: len(required)]:
        return named
    if _CORNER_OR_CENTRE_NAMES.intersection(words):
        raise InputError(f"{where}: the header names corners or centres, but a box must be x, y, w, h")
    if width < len(required) or (width > len(required) and not optional):
        raise InputError(f"{where} has {width} values: expected {', '.join(required)}")
    if width > len(required) and any(np.diff(used[: len(named)]) > 1):
        raise InputError(f"{where}: an empty column may be a missing value; remove it, or add a header")
    return [column if column < width else None for column in range(len(named))]
