"""A small, short cut of the demo, in which one of two faces is hidden for a while."""

from functools import cache

import cv2

from corrfd.boxes import Box
from corrfd.sources import open_source
from media import write_video

SIZE = 480, 270
_FRAMES = range(224, 314, 2)
COUNT = len(_FRAMES)
CUP = Box(385, 180, 60, 60)
"""A thing that is no face."""


@cache
def images():
    with open_source("demo") as demo:
        return [cv2.resize(demo.read(n).image, SIZE, interpolation=cv2.INTER_AREA) for n in _FRAMES]


def write_scene(path):
    return write_video(path, images(), options={"crf": "14", "preset": "veryfast"})
