"""Scenes for the trackers' tests: the demo's portraits, put where a test wants them."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

import corrfd_assets
from corrfd.boxes import Box, iou
from corrfd.detection.results import Face, Search

WIDTH, HEIGHT = 480, 360
_FACES = {"collins": Box(0.335, 0.215, 0.33, 0.405), "hopper": Box(0.305, 0.235, 0.385, 0.455)}


@cache
def _picture(name):
    return cv2.imread(Path(corrfd_assets.__file__).with_name("demo") / f"{name}.jpg", cv2.IMREAD_GRAYSCALE)


@cache
def backdrop(name="launch-pad", size=(WIDTH, HEIGHT)):
    return cv2.resize(_picture(name), size, interpolation=cv2.INTER_AREA)


def face_box(x, y, height=70.0):
    return Box.around(x, y, 0.82 * height, height)


def render(*people, behind=None, seed=None):
    """A grey frame with the head of each (name, box), later ones in front. A seed adds sensor noise."""
    frame = (backdrop() if behind is None else behind).astype(np.float32)
    for name, box in people:
        head, mask, face = _head(name)
        across, down = box.w / face.w, box.h / face.h
        left, top = box.x - (face.x - 0.5) * across - 0.5, box.y - (face.y - 0.5) * down - 0.5
        matrix = np.array([(across, 0, left), (0, down, top)])
        cover = cv2.warpAffine(mask, matrix, frame.shape[::-1])
        frame += cover * (cv2.warpAffine(head, matrix, frame.shape[::-1]) - frame)
    if seed is not None:
        frame += 3 * np.random.default_rng(seed).standard_normal(frame.shape, np.float32)
    return frame.clip(0, 255).astype(np.uint8)


@cache
def _head(name):
    side = 200
    head = cv2.resize(_picture(name), (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    face = Box(*(side * value for value in _FACES[name]))
    mask = cv2.ellipse(np.zeros_like(head), (face.centre, (1.3 * face.w, 1.35 * face.h), 0), 1, -1)
    return head, cv2.GaussianBlur(mask, (0, 0), 1.5), face


def overlap(first, second):
    return iou(first, second).item()


class Script:
    """A detector that finds what a test tells it to."""

    def __init__(self):
        self.faces = []
        self.model = SimpleNamespace(search=lambda crop, options: Search([]))

    def finds(self, *boxes, score=0.95):
        self.faces = [
            Face(box, score, (box.shifted(-10, -8).centre, box.shifted(10, -8).centre)) for box in boxes
        ]

    def search(self, image, *, threshold, trace, known, memory):
        return Search([face for face in self.faces if face.score >= threshold])
