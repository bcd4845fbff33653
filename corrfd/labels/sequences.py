"""Reading the labels of videos: OTB files for one target, and MOTChallenge files for many."""

import os
from dataclasses import dataclass

import numpy as np

from corrfd.errors import InputError
from corrfd.labels.table import NumberTable, read_table


@dataclass(frozen=True)
class MotLabels:
    """The N boxes of a MOTChallenge file, ordered by frame and then by identity.

    Attributes
    ----------
    frames : (N,) int array
        Frame numbers, counted from 0.
    ids : (N,) int array
        Identities, as in the file.
    boxes : (N, 4) float array
        x, y, w, h in pixels, counted from 0.
    ignored : (N,) bool array
        True where the seventh column is 0, which in ground truth marks a box that is not to be scored.
    """

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    ignored: np.ndarray


def read_otb(path: str | os.PathLike[str]) -> np.ndarray:
    """Read the boxes of one target from an OTB `groundtruth_rect.txt`.

    Parameters
    ----------
    path : str or path-like
        A table with x, y, w, h for each frame, counted from 1.

    Returns
    -------
    (frames, 4) float array
        x, y, w, h in pixels, counted from 0. A frame without the target has a row of NaN.

    Raises
    ------
    InputError
        If the file is unreadable, empty or ambiguous. The message names the line at fault.

    Examples
    --------
    >>> with open("groundtruth_rect.txt", "w") as file:
    ...     print("11,21,30,40", "0,0,0,0", sep="\\n", file=file)
    >>> read_otb("groundtruth_rect.txt").tolist()
    [[10.0, 20.0, 30.0, 40.0], [nan, nan, nan, nan]]
    """
    table = read_table(path, ("x", "y", "w", "h"))
    boxes = table.values
    if not len(boxes):
        raise InputError(f"{path} is empty: expected x, y, w, h on each line")
    _refuse_rows(path, table, np.isinf(boxes).any(axis=1), "a box must be finite")
    boxes[np.isnan(boxes).any(axis=1) | (boxes[:, 2:] <= 0).any(axis=1)] = np.nan
    return boxes - (1, 1, 0, 0)


def read_mot(path: str | os.PathLike[str]) -> MotLabels:
    """Read the boxes of many targets from a MOTChallenge file of ground truth or of results.

    Parameters
    ----------
    path : str or path-like
        A table with `frame, id, x, y, w, h` and optionally `conf` and more, counted from 1.

    Returns
    -------
    MotLabels
        The boxes, with frames and pixels counted from 0. An empty file gives none.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous. The message names the line at fault.

    Examples
    --------
    >>> with open("gt.txt", "w") as file:
    ...     print("1,7,11,21,30,40,1", file=file)
    >>> labels = read_mot("gt.txt")
    >>> labels.frames.tolist(), labels.ids.tolist(), labels.boxes.tolist()
    ([0], [7], [[10.0, 20.0, 30.0, 40.0]])
    """
    table = read_table(path, ("frame", "id", "x", "y", "w", "h"), ("conf",))
    frame_and_id, boxes, confidence = np.split(table.values, (2, 6), axis=1)
    whole = (frame_and_id == np.round(frame_and_id)) & (abs(frame_and_id) < 2**53)
    _refuse_rows(path, table, ~whole.all(axis=1), "frame and id must be whole numbers")
    _refuse_rows(path, table, frame_and_id[:, 0] < 1, "MOTChallenge frames count from 1")
    _refuse_rows(path, table, ~np.isfinite(boxes).all(axis=1), "a box must be finite")
    _refuse_rows(path, table, (boxes[:, 2:] < 0).any(axis=1), "width and height cannot be negative")
    frames, ids = frame_and_id.astype(np.int64).T
    order = np.lexsort((ids, frames))
    return MotLabels(frames[order] - 1, ids[order], boxes[order] - (1, 1, 0, 0), confidence[order, 0] == 0)


def _refuse_rows(
    path: str | os.PathLike[str], table: NumberTable, bad: np.ndarray | np.bool, reason: str
) -> None:
    """Raise InputError for the first row that is marked as bad, if there is one."""
    if bad.any():
        raise InputError(f"{path}, line {table.lines[bad.argmax()]}: {reason}")
