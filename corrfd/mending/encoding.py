"""Turning edits into JSON and arrays, and checking the edits and tables that a file claims to hold.

A decoder raises `ValueError`, `TypeError`, `LookupError` or `OverflowError` if its input is not valid.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, get_args

import numpy as np

from corrfd.analysis.log import EVENT, FRAME, KINDS, ORIGINS, TRACK, TrackLog
from corrfd.boxes import Box
from corrfd.mending import edits
from corrfd.mending.edits import NO_END, Anchor, Edit, Step
from corrfd.tracking.results import EventReason

# These names, and those of the edits' fields, are part of the file format.
_STEP_KINDS: dict[str, type[Step]] = {
    "name": edits.Rename,
    "delete": edits.Delete,
    "split": edits.Split,
    "merge": edits.Merge,
    "swap": edits.Swap,
    "set boxes": edits.SetBoxes,
    "draw": edits.Draw,
    "ignore area": edits.IgnoreArea,
}
_KINDS: dict[str, type[Edit]] = {**_STEP_KINDS, "refine": edits.Refine}
_REASONS = [b"", *(reason.encode() for reason in get_args(EventReason))]


def encode_edits(all_edits: Iterable[Edit]) -> tuple[list[dict[str, Any]], np.ndarray]:
    """A JSON object for each edit, and one table of all their rows. An edit's "rows" is a range in that."""
    kinds, tables, row_count = {kind: name for name, kind in _KINDS.items()}, [np.zeros(0, TRACK)], 0

    def encode(edit: Edit) -> dict[str, Any]:
        nonlocal row_count
        entry = {"kind": kinds[type(edit)], **vars(edit)}
        if isinstance(edit, edits.Refine):
            entry["steps"] = [encode(step) for step in edit.steps]
        elif isinstance(edit, edits.SetBoxes | edits.Draw):
            tables.append(edit.rows)
            entry["rows"] = row_count, row_count + len(edit.rows)
            row_count += len(edit.rows)
        return entry

    return [encode(edit) for edit in all_edits], np.concatenate(tables)


def decode_edits(entries: Any, table: np.ndarray) -> tuple[Edit, ...]:
    """The edits that `encode_edits` was given."""
    _check_tracks(table, lowest_id=0)

    def rows(span: Any) -> np.ndarray:
        start, stop = map(decode_number, span)
        if not start < stop <= len(table) or (np.diff(table["frame"][start:stop]) < 1).any():
            raise ValueError("the boxes of an edit are out of order")
        return table[start:stop]

    def anchor(values: Any) -> Anchor:
        frame, box, id = values
        return Anchor(decode_number(frame), decode_box(box), decode_number(id, 1))

    def decode(entry: Any, kinds: Any) -> Any:
        kind = kinds[entry["kind"]]
        return kind(*(decoders.get(each.name, decode_number)(entry[each.name]) for each in fields(kind)))

    decoders: dict[str, Callable[[Any], Any]] = {
        "track": anchor,
        "other": anchor,
        "area": decode_box,
        "name": str,
        "new_id": lambda id: decode_number(id, 1),
        "rows": rows,
        "steps": lambda steps: tuple(decode(step, _STEP_KINDS) for step in steps),
    }
    return tuple(decode(entry, _KINDS) for entry in entries)


def decode_number(value: Any, lowest: int = 0) -> int:
    """A frame's number or an identity."""
    if not (isinstance(value, int) and lowest <= value <= NO_END):
        raise ValueError("a frame's number or an identity is out of range")
    return value


def decode_box(values: Any) -> Box:
    """A box. It may have no area, as that of a track which has left the frame."""
    box = Box(*map(float, values))
    if not all(abs(value) <= NO_END for value in box) or min(box.w, box.h) < 0:
        raise ValueError("a box is out of range")
    return box


def decode_log(arrays: dict[str, np.ndarray], version: int) -> TrackLog:
    """The log in the arrays of a file of this format version."""
    frames, tracks, events = arrays["frames"], arrays["tracks"], arrays["events"]
    if version == 1:  # It has no reasons and no origins. Its drawn tracks are those without eyes.
        tracks, events = _with_last_column(tracks, TRACK), _with_last_column(events, EVENT)
        tracks["origin"] = np.isnan(tracks["eyes"][:, 0]) * ORIGINS.index("drawn")
    _check_columns(frames, FRAME)
    _check_columns(events, EVENT)
    _check_tracks(tracks, lowest_id=1)
    for table in (frames, tracks, events):
        if (np.diff(table["frame"]) < 0).any() or not np.isin(table["frame"], frames["frame"]).all():
            raise ValueError("its frames are out of order")
    if (
        (np.diff(frames["frame"]) == 0).any()
        or (frames["size"] < 1).any()
        or not np.isin(events["kind"], range(len(KINDS))).all()
        or not np.isin(events["reason"], _REASONS).all()
        or (events["id"] < (events["kind"] != KINDS.index("cut"))).any()
        or (events["box"][:, 2:] < 0).any()
        or len(np.unique(tracks["frame"] * (NO_END + 1) + tracks["id"])) < len(tracks)
    ):
        raise ValueError("its tracks are not valid")
    return TrackLog(frames, tracks, events)


def _with_last_column(stored: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Widen a table that lacks the last column of `dtype`."""
    names = list(dtype.names or ())[:-1]
    if stored.dtype != np.dtype([(name, dtype[name]) for name in names]) or stored.ndim != 1:
        raise ValueError("its tables have the wrong columns")
    table = np.zeros(len(stored), dtype)
    table[names] = stored
    return table


def _check_tracks(table: np.ndarray, lowest_id: int) -> None:
    _check_columns(table, TRACK)
    no_eyes = np.isnan(table["eyes"])
    if (
        (no_eyes.any(axis=1) != no_eyes.all(axis=1)).any()
        or (table["id"] < lowest_id).any()
        or (table["box"][:, 2:] < 0).any()
        or not np.isin(table["origin"], range(len(ORIGINS))).all()
    ):
        raise ValueError("its tracks are not valid")


def _check_columns(table: np.ndarray, dtype: np.dtype) -> None:
    if table.dtype != dtype or table.ndim != 1:
        raise ValueError("its tables have the wrong columns")
    for name in set(dtype.names or ()) - {"reason"}:
        in_range = (table[name] >= (0 if name == "frame" else -NO_END)) & (table[name] <= NO_END)
        if not (in_range | np.isnan(table[name]) if name == "eyes" else in_range).all():
            raise ValueError(f"a value of '{name}' is out of range")
