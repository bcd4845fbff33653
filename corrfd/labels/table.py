"""Tables of numbers, as people and spreadsheets save them."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrfd.errors import InputError
from corrfd.labels.text import read_text

# What a header may call each column, once case and punctuation are gone.
_NAMES = {
    "frame": ("frame", "frameid", "framenumber"),
    "id": ("id", "trackid", "identity"),
    "x": ("bbleft", "left", "x", "x1", "xmin"),
    "y": ("bbtop", "top", "y", "y1", "ymin"),
    "w": ("bbwidth", "width", "w"),
    "h": ("bbheight", "height", "h"),
    "conf": ("conf", "confidence", "flag"),
}
_NOT_A_SIZE = {"x2", "xmax", "right", "cx", "xcenter", "xcentre"}


class Table(NamedTuple):
    values: np.ndarray
    """(rows, columns), float64. An optional column that the file lacks is NaN."""
    lines: list[int]
    """The line of the file that each row came from."""


def read_table(path: str | os.PathLike[str], required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The named columns of a file: by its header if that names them, and else its first columns in order.

    Titles above the numbers, `#` comments and empty rows are skipped.
    """
    names = [*required, *optional]
    rows: list[list[float]] = []
    lines: list[int] = []
    header: list[str] = []
    columns: list[int | None] = []
    width = 0
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = _split(line)
        if not cells or cells == header or cells[0].startswith("#"):
            continue
        where = f"{path}, line {number}"
        values = [_number(cell) for cell in cells]
        if not rows:
            if 2 * sum(value is not None for value in values) < len(values) + (not cells[0][:1].isdigit()):
                header = cells
                continue
            columns, width = _columns(header, required, optional, len(cells), where), len(cells)
        if len(cells) != width:
            raise InputError(f"{where} has {len(cells)} values, and line {lines[0]} has {width}")
        row = []
        for name, column in zip(names, columns, strict=True):
            value = np.nan if column is None else values[column]
            if value is None:
                raise InputError(f"{where}: {name} must be a number, not {cells[column or 0]!r}")
            row.append(value)
        rows.append(row)
        lines.append(number)
    if header and not rows:
        raise InputError(f"{path} has no rows of numbers: expected {', '.join(required)} on each line")
    return Table(np.array(rows, np.float64).reshape(-1, len(names)), lines)


def _split(line: str) -> list[str]:
    """The cells of a line. Between semicolons or tabs, a comma is a decimal mark."""
    separator = next((s for s in ";|\t," if s in line.strip() and not re.search(rf"\d,\s*[{s}]", line)), None)
    cells = [cell.strip().strip("\"'").strip().replace(",", ".") for cell in line.strip().split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _columns(
    header: list[str], required: Sequence[str], optional: Sequence[str], width: int, where: str
) -> list[int | None]:
    """Which cell of a row holds each named column."""
    words = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in header] if len(header) == width else []
    named = [
        next((words.index(word) for word in _NAMES[name] if word in words), None)
        for name in (*required, *optional)
    ]
    if None not in named[: len(required)]:
        return named
    if _NOT_A_SIZE.intersection(words):
        raise InputError(f"{where}: the header names corners or centres, but a box must be x, y, w, h")
    if width < len(required) or (width > len(required) and not optional):
        raise InputError(f"{where} has {width} values: expected {', '.join(required)}")
    return [column if column < width else None for column in range(len(named))]
