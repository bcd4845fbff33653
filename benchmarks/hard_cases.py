"""The model `faces` at default settings on close-ups, animals and rolled faces.

    python benchmarks/hard_cases.py DATA [MODEL]

A rolled picture is one of test/bioid, turned about its face and not cropped. The face counts as found if a
box of 0.6 to 1.6 times its size has its centre within a quarter of the face's height.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from corrfd import Box, Detector
from corrfd.evaluation.detection import match
from corrfd.labels import read_coco
from corrfd.sources import read_image


def close_ups(data, detector):
    """The share of each group's faces that is found."""
    found = defaultdict(list)
    for image in read_coco(data / "test/close-ups"):
        boxes = [face.box for face in detector.detect(read_image(image.path))]
        found[image.info["group"]].append(0 in match(image, boxes))
    return {group: float(np.mean(hits)) for group, hits in sorted(found.items())}


def animals(data, detector):
    """The number of faces that are reported on cats and dogs."""
    return sum(len(detector.detect(read_image(image.path))) for image in read_coco(data / "test/animals"))


def rolled(data, detector, angles):
    """The share of faces that is found when each picture is turned by the next of these degrees."""
    found = []
    for n, image in enumerate(read_coco(data / "test/bioid")):
        truth, side = Box(*image.boxes[0]), round(np.hypot(image.width, image.height))
        warp = cv2.getRotationMatrix2D(truth.centre, angles[n % len(angles)], 1)
        warp[:, 2] += side / 2 - np.array(truth.centre)
        boxes = [
            face.box for face in detector.detect(cv2.warpAffine(read_image(image.path), warp, (side, side)))
        ]
        near = [box for box in boxes if np.hypot(*np.subtract(box.centre, side / 2)) < truth.h / 4]
        found.append(any(0.6 < np.sqrt(box.w * box.h / (truth.w * truth.h)) < 1.6 for box in near))
    return float(np.mean(found))


def figures(data, model="faces"):
    detector = Detector(model)
    groups = close_ups(data, detector)
    return {f"close-ups, {group}": share for group, share in groups.items()} | {
        "close-ups_worst": min(groups.values()),
        "animals": animals(data, detector),
        "rolled_60": rolled(data, detector, [60, -60]),
        "any_roll": rolled(data, Detector(model, any_roll=True), range(0, 360, 15)),
    }


if __name__ == "__main__":
    for name, value in figures(Path(sys.argv[1]), *sys.argv[2:]).items():
        print(f"{name}: {value:.3g}")
