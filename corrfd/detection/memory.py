"""Peaks of a video that need no second opinion: parts of tracked faces, and clutter just rejected."""

import numpy as np

from corrfd.detection.geometry import ordering
from corrfd.kernels.jit import short_kernel

_FIELDS = 5  # x, y, size, the first stage's logit, frames left
_FRAMES = 8  # a rejection lasts from this many frames to twice as many, so that not all end at once
_CHANGE = 1.0  # in the first stage's logit

NOTHING = np.zeros((0, _FIELDS), np.float32)


@short_kernel
def within_faces(places: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which places lie well inside one of the boxes and are too small to be its face."""
    inside = np.zeros(len(places), np.bool_)
    for n in range(len(places)):
        for k in range(len(boxes)):
            x, y, w, h = boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3]
            central = abs(places[n, 0] - x - w / 2) < 0.35 * w and abs(places[n, 1] - y - h / 2) < 0.35 * h
            inside[n] |= central and places[n, 2] < 0.45 * h
    return inside


@short_kernel
def recall(memory: np.ndarray, places: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which places match a remembered rejection, and the memory a frame later. It is sorted by x."""
    matched = np.zeros(len(places), np.bool_)
    for n in range(len(places)):
        x, y, size = places[n, 0], places[n, 1], places[n, 2]
        reach = 0.15 * size
        low, high = 0, len(memory)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if memory[middle, 0] < x - reach else (low, middle)
        while low < len(memory) and memory[low, 0] < x + reach:
            near = abs(memory[low, 1] - y) < reach and abs(memory[low, 2] - size) < reach
            matched[n] |= near and logits[n] < memory[low, 3] + _CHANGE
            low += 1
    older, count = np.empty_like(memory), 0
    for k in range(len(memory)):
        if memory[k, 4] > 1:
            for field in range(_FIELDS):
                older[count, field] = memory[k, field] - (field == 4)
            count += 1
    return matched, older[:count]


@short_kernel
def remember(memory: np.ndarray, places: np.ndarray, logits: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """The memory with the rejections of these peaks added."""
    old = len(memory)
    xs, both = np.empty(old + len(peaks)), np.empty((old + len(peaks), _FIELDS), np.float32)
    for n in range(len(xs)):
        xs[n] = memory[n, 0] if n < old else places[peaks[n - old], 0]
    for row, n in enumerate(ordering(xs)):
        if n < old:
            for field in range(_FIELDS):
                both[row, field] = memory[n, field]
        else:
            for field in range(3):
                both[row, field] = places[peaks[n - old], field]
            both[row, 3], both[row, 4] = logits[peaks[n - old]], _FRAMES + (n - old) % _FRAMES
    return both
