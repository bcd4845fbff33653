"""IDF1 by py-motmetrics, to check corrfd's own against."""

import motmetrics
import numpy as np

from corrfd.boxes import iou


def public_idf1(truth, tracks):
    accumulator = motmetrics.MOTAccumulator()
    for frame in np.union1d(truth.frames, tracks.frames):
        labelled, found = truth.frames == frame, tracks.frames == frame
        overlap = iou(truth.boxes[labelled], tracks.boxes[found])
        distances = np.where(overlap >= 0.4, 1 - overlap, np.nan)
        accumulator.update(truth.ids[labelled], tracks.ids[found], distances, frame)
    return motmetrics.metrics.create().compute(accumulator, metrics=["idf1"])["idf1"].item()
