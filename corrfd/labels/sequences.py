"""The labels of videos: OTB for one target, MOTChallenge for many."""

import os
from dataclasses import dataclass

import numpy as np

from corrfd.errors import InputError
from corrfd.labels.table import Table, read_table


@dataclass(frozen=True)
class MotLabels:
    """One row for each box, ordered by frame and then identity."""

    frames: np.ndarray
    """(N,) int, from 0."""
    ids: np.ndarray
    """(N,) int, as in the file."""
    boxes: np.ndarray
    """(N, 4) x, y, w, h."""
    ignored: np.ndarray
    """(N,) bool: the seventh column is 0, which in ground truth marks a box that is not to be scored."""


def read_otb(path: str | os.PathLike[str]) -> np.ndarray:
    """The (frames, 4) boxes of a `groundtruth_rect.txt`. A row of NaN is a frame without the target."""
    table = read_table(path, ("x", "y", "w", "h"))
    boxes = table.values
    if not len(boxes):
        raise InputError(f"{path} is empty: expected x, y, w, h on each line")
    _refuse(path, table, np.isinf(boxes).any(axis=1), "a box must be finite")
    boxes[np.isnan(boxes).any(axis=1) | (boxes[:, 2:] <= 0).any(axis=1)] = np.nan
    return boxes - (1, 1, 0, 0)


def read_mot(path: str | os.PathLike[str]) -> MotLabels:
    """A MOTChallenge file of ground truth or results: `frame, id, x, y, w, h, conf, ...` on each line."""
    table = read_table(path, ("frame", "id", "x", "y", "w", "h"), ("conf",))
    counts, boxes, confidence = np.split(table.values, (2, 6), axis=1)
    whole = (counts == np.round(counts)) & (abs(counts) < 2**53)
    _refuse(path, table, ~whole.all(axis=1), "frame and id must be whole numbers")
    _refuse(path, table, counts[:, 0] < 1, "MOTChallenge frames count from 1")
    _refuse(path, table, ~np.isfinite(boxes).all(axis=1), "a box must be finite")
    _refuse(path, table, (boxes[:, 2:] < 0).any(axis=1), "width and height cannot be negative")
    frames, ids = counts.astype(np.int64).T
    order = np.lexsort((ids, frames))
    return MotLabels(frames[order] - 1, ids[order], boxes[order] - (1, 1, 0, 0), confidence[order, 0] == 0)


def _refuse(path: str | os.PathLike[str], table: Table, bad: np.ndarray | np.bool, reason: str) -> None:
    if bad.any():
        raise InputError(f"{path}, line {table.lines[bad.argmax()]}: {reason}")
