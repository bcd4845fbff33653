"""What each stage of the model `faces` adds to recall, and its time beside the floor for that work.

python benchmarks/stages.py DATA
"""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
from peers import heading, row

import corrfd
from corrfd.boxes import iou
from corrfd.correlation.fftw import complex_transform
from corrfd.detection.geometry import to_boxes
from corrfd.detection.verifier import verify
from corrfd.evaluation.detection import MATCH_IOU
from corrfd.evaluation.images import evaluate_images
from corrfd.images import to_grey
from corrfd.labels import read_coco
from corrfd.sources import read_image


def milliseconds(work, repeats=200):
    times = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return 1000 * float(np.median(times))


def recall_by_stage(model, images):
    heading("Up to", "Peaks left", "Faces among them", "Recall", "Dark", "ms")
    for count, name in enumerate(["bank", *(stage.name for stage in model.stages)]):
        part = replace(model, stages=model.stages[:count], eyes=None)
        peaks, covered = [], []
        for image in images:
            scan = model.bank.scan(to_grey(read_image(image.path)), corrfd.Settings.min_face)
            result = verify(model.bank, scan, part.stages)
            overlaps = iou(image.boxes[~image.crowd], to_boxes(result.geometries[result.passed]))
            peaks.append(len(result.passed))
            covered += (overlaps.max(axis=1, initial=0) >= MATCH_IOU).tolist()
        outcome, seconds = evaluate_images(corrfd.Detector(part), images)
        row(
            name,
            round(np.median(peaks)),
            np.mean(covered),
            outcome.recall(),
            outcome.recall(among=outcome.dark()),
            1000 * seconds,
        )


def time_by_stage(model, clip):
    with corrfd.open_source(clip) as source:
        frames = [frame.image for frame in source]
    tracker, times = corrfd.FaceTracker(), defaultdict(list)
    for image in frames:
        tracker.update(image)
        for stage, seconds in tracker.seconds.items():
            times[stage].append(1000 * seconds)

    grey = to_grey(frames[0])
    layout = model.bank.scan(grey, corrfd.Settings.min_face).layout
    pixels = np.zeros(layout.rectangles[:, 2:].prod(axis=1).sum() * model.bank.channels.cell**2, np.uint8)
    forward, inverse = (complex_transform((n, 48, 48), "floor") for n in model.bank.filters.shape[1::-1])
    pairs = -(-len(layout.tiles) // 2)
    floors = {
        "channels": (milliseconds(lambda: pixels.astype(np.float32)), "one pass over the pyramid's pixels"),
        "bank": (
            pairs * (milliseconds(forward.forward) + milliseconds(inverse.inverse)),
            "the FFTW transforms alone",
        ),
    }
    heading(f"Stage, on {clip.stem}", "ms", "Floor", "The floor is")
    row(
        "to grey",
        milliseconds(lambda: to_grey(frames[0])),
        milliseconds(frames[0].copy),
        "one pass over the frame",
    )
    for stage, values in times.items():
        row(stage, np.median(values), *floors.get(stage, ("", "")))


def main(data):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    model = corrfd.Detector().model
    time_by_stage(model, data / "video/clips/webcam-book.mkv")
    recall_by_stage(model, read_coco(data / "test/wild"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
