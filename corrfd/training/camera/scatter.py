"""The camera's faces moved to every part of its view, at every size.

A model that saw faces only where people happened to walk could learn that there are none elsewhere.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from corrfd.boxes import Box, iou
from corrfd.training.camera.samples import Sample

_PER_FRAME, _TRIES = 8, 30
_HEAD = 0.6, 0.75  # half the width and height of the oval that is copied, in face heights
_LARGEST = 0.6  # of the frame's shorter side


def scatter(
    samples: Sequence[Sample], count: int, min_face: float, rng: np.random.Generator
) -> Iterator[Sample]:
    """Copies of `count` frames, with faces pasted where there were none. Only those count as faces."""
    faces = [(sample.grey, Box(*box)) for sample in samples for box in sample.boxes[~sample.unsure]]
    for n in rng.choice(len(samples), count):
        grey, boxes = samples[n].grey.copy(), samples[n].boxes
        height, width = grey.shape
        largest = max(_LARGEST * min(height, width), min_face)
        pasted: list[Box] = []
        # Largest first, since those are the hardest to find room for.
        for size in -np.sort(-min_face * (largest / min_face) ** (rng.random(_PER_FRAME) ** 1.5)):
            source, face = faces[rng.integers(len(faces))]
            wide = size * face.w / face.h
            for x, y in rng.random((_TRIES, 2)) * (width - wide, height - size):
                box = Box(x, y, wide, size)
                head = Box.around(*box.centre, 2 * _HEAD[0] * size, 2 * _HEAD[1] * size)
                if min(x, y) >= 0 and not iou(head, [*boxes, *pasted]).any():
                    _paste(source, face, grey, box, head.clipped(width, height), rng)
                    pasted.append(box)
                    break
        unsure = np.arange(len(boxes) + len(pasted)) < len(boxes)
        yield Sample(grey, np.array([*boxes, *pasted]).reshape(-1, 4), unsure, np.full(len(unsure), -1))


def _paste(
    source: np.ndarray, face: Box, grey: np.ndarray, box: Box, head: Box, rng: np.random.Generator
) -> None:
    """Blend the head around `face` into the part `head` of a frame: tilted, perhaps mirrored, and relit."""
    left, top, columns, rows = map(int, head)
    target = grey[top : top + rows, left : left + columns]
    across = ((np.arange(columns) + left + 0.5 - box.centre[0]) / box.h).astype(np.float32)
    down = ((np.arange(rows) + top + 0.5 - box.centre[1]) / box.h).astype(np.float32)[:, None]

    side = round(2 * face.h)
    crop = cv2.getRectSubPix(source, (side, side), (face.centre[0] - 0.5, face.centre[1] - 0.5))
    size = round(2 * box.h)
    crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA if size < side else cv2.INTER_LINEAR)
    angle, hand = rng.normal(0, 0.12), rng.choice([-1, 1])
    cos, sin = np.cos(angle) * box.h, np.sin(angle) * box.h
    maps = hand * (across * cos - down * sin), across * sin + down * cos
    xs, ys = ((m + (size - 1) / 2).astype(np.float32) for m in maps)
    pixels = cv2.remap(crop, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    cover = (4 * (1 - (across / _HEAD[0]) ** 2 - (down / _HEAD[1]) ** 2)).clip(0, 1)
    lit = np.minimum(pixels * np.float32(np.exp(rng.uniform(-0.7, 0.2))), 255)
    target[:] = target + cover * (lit - target) + 0.5
