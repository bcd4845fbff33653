"""How the library's time grows with pixels and with faces, on one core. The pictures come from the demo.

python benchmarks/scaling.py
"""

import os
from functools import partial
from itertools import cycle

import cv2
import numpy as np
from peers import heading, row
from stages import milliseconds

import corrfd

SIZES = (160, 120), (640, 480), (1280, 720), (1920, 1080), (3840, 2160), (6000, 4000)


def tiled(image, width, height):
    """The same scene repeated, so that every size has the same kind of content."""
    repeats = -(-height // len(image)), -(-width // image.shape[1]), 1
    return np.ascontiguousarray(np.tile(image, repeats)[:height, :width])


def by_size(image):
    detectors = {name: corrfd.Detector(name) for name in ("faces", "teli", "popovici")}
    detectors["faces, min_face=20"] = corrfd.Detector(min_face=20)
    heading("ms a megapixel", *detectors)
    for width, height in SIZES:
        picture, megapixels = tiled(image, width, height), width * height / 1e6
        repeats = 3 if megapixels > 1 else 15
        row(
            f"{width}×{height}",
            *(milliseconds(partial(d.detect, picture), repeats) / megapixels for d in detectors.values()),
        )
    sizes = np.random.default_rng(0).integers(200, 1000, (1000, 2))
    photos, detect = iter([tiled(image, *size) for size in sizes]), detectors["faces"].detect
    each = milliseconds(lambda: detect(next(photos)), len(sizes))
    row("1,000 different sizes", each / np.median(sizes.prod(axis=1) / 1e6), "", "", "")


def by_faces(image, box):
    x, y, w, h = map(round, corrfd.Box.around(*box.centre, 1.4 * box.h, 1.4 * box.h))
    face = cv2.resize(image[y : y + h, x : x + w], (120, 120))
    heading("Faces in 1280×720", "Tracked", "FaceTracker ms")
    for count in (0, 1, 5, 20, 50):
        canvas = np.full((720, 1280, 3), 110, np.uint8)
        for n in range(count):
            canvas[n // 10 * 130 + 30 :, n % 10 * 124 + 20 :][:120, :120] = face
        frames, tracker = (
            cycle([np.roll(canvas, shift, axis=1) for shift in (0, 1, 2, 1)]),
            corrfd.FaceTracker(),
        )
        ms = milliseconds(lambda tracker=tracker, frames=frames: tracker.update(next(frames)), 40)
        row(count, len(tracker.tracks), ms)


def by_box(image):
    heading("Box in 3840×2160", "Tracker ms")
    picture = tiled(image, 3840, 2160)
    for side in (16, 64, 256, 1024):
        row(
            f"{side}×{side}",
            milliseconds(partial(corrfd.Tracker(picture, (1130, 700, side, side)).update, picture)),
        )


def main():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    with corrfd.open_source("demo") as demo:
        image, (box, *_) = demo.read(0).image, demo.boxes(0).values()
    by_size(image)
    by_faces(image, box)
    by_box(image)


if __name__ == "__main__":
    main()
