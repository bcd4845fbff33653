"""On video, finds the peaks that need no verifying: parts of tracked faces, and clutter just rejected."""

import numpy as np

from corrfd.detection.geometry import SIZE, X, Y
from corrfd.detection.results import Rejections
from corrfd.detection.suppression import argsort
from corrfd.kernels.jit import short_kernel

# A row of `Rejections` has the peak's X, Y and SIZE, and then these two columns. Rows are sorted by X.
_LOGIT, _FRAMES_LEFT, _COLUMNS = 3, 4, 5
_FRAMES = 8  # A rejection lasts from this many frames to twice as many, so that not all expire at once.
_MOVE = 0.15  # A peak is verified again if it moves or grows by this share of its size,
_RISE = 1.0  # or if its logit rises by this much.

NO_REJECTIONS = np.zeros((0, _COLUMNS), np.float32)


@short_kernel
def inside_faces(geometries: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which peaks lie well inside one of the boxes, and are too small to be that box's face."""
    inside = np.zeros(len(geometries), np.bool_)
    for n, peak in enumerate(geometries):
        for x, y, w, h in boxes:
            central = abs(peak[X] - x - w / 2) < 0.35 * w and abs(peak[Y] - y - h / 2) < 0.35 * h
            inside[n] |= central and peak[SIZE] < 0.45 * h
    return inside


@short_kernel
def look_up(
    rejections: Rejections, geometries: np.ndarray, logits: np.ndarray
) -> tuple[np.ndarray, Rejections]:
    """Which peaks were rejected recently and have not changed, and the rejections one frame older."""
    matched = np.zeros(len(geometries), np.bool_)
    for n, peak in enumerate(geometries):
        reach = _MOVE * peak[SIZE]
        low, high = 0, len(rejections)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if rejections[middle, X] < peak[X] - reach else (low, middle)
        while low < len(rejections) and rejections[low, X] < peak[X] + reach:
            old = rejections[low]
            near = abs(old[Y] - peak[Y]) < reach and abs(old[SIZE] - peak[SIZE]) < reach
            matched[n] |= near and logits[n] < old[_LOGIT] + _RISE
            low += 1
    older, count = np.empty_like(rejections), 0
    for old in rejections:
        if old[_FRAMES_LEFT] > 1:
            for column in range(_COLUMNS):
                older[count, column] = old[column] - (column == _FRAMES_LEFT)
            count += 1
    return matched, older[:count]


@short_kernel
def remember(
    rejections: Rejections, geometries: np.ndarray, logits: np.ndarray, peaks: np.ndarray
) -> Rejections:
    """A copy of the rejections, with the peaks that have these indices added."""
    old = len(rejections)
    xs, both = np.empty(old + len(peaks)), np.empty((old + len(peaks), _COLUMNS), np.float32)
    for n in range(len(xs)):
        xs[n] = rejections[n, X] if n < old else geometries[peaks[n - old], X]
    for row, n in enumerate(argsort(xs)):
        if n < old:
            for column in range(_COLUMNS):
                both[row, column] = rejections[n, column]
        else:
            for column in (X, Y, SIZE):
                both[row, column] = geometries[peaks[n - old], column]
            both[row, _LOGIT], both[row, _FRAMES_LEFT] = logits[peaks[n - old]], _FRAMES + (n - old) % _FRAMES
    return both
