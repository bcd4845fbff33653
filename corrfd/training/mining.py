"""Hard-negative mining: collects the false peaks of a bank, for the verifier to learn from."""

from typing import NamedTuple

import numpy as np

from corrfd.boxes import iou
from corrfd.detection.bank import Bank
from corrfd.detection.geometry import to_boxes
from corrfd.progress import ProgressCallback
from corrfd.training.corpus import Corpus

_FACE_IOU, _CROWD_IOU = (
    0.27,
    0.15,
)  # A peak is false if it overlaps every face and every crowd box less than this.
_PEAKS_PER_CELL = 0.012  # This many of an image's highest peaks are looked at.
_MIN_FACES = 24, 48  # Each search starts from a random size in this range.


class FalsePeaks(NamedTuple):
    """Peaks that are not faces, one row each."""

    images: np.ndarray
    geometries: np.ndarray
    values: np.ndarray


def mine(
    bank: Bank, corpus: Corpus, visits: int, rng: np.random.Generator, progress: ProgressCallback
) -> FalsePeaks:
    """Search every fully labelled image `visits` times, each time at other scales."""
    images, found = np.tile(np.flatnonzero(corpus.fully_labelled), visits), []
    for done, image in enumerate(images):
        progress("mining false peaks", done, len(images))
        labels, grey = corpus.examples[image]
        scan = bank.scan(grey, float(np.exp(rng.uniform(*np.log(_MIN_FACES)))))
        cells = scan.layout.rectangles[:, 2:].prod(axis=1).sum()
        highest = np.argsort(-scan.peaks.values)[: int(cells * _PEAKS_PER_CELL) + len(labels.boxes) + 3]
        overlaps = iou(to_boxes(scan.peaks.geometries[highest]), labels.boxes)
        false = highest[(overlaps < np.where(labels.crowd, _CROWD_IOU, _FACE_IOU)).all(axis=1)]
        found.append((np.full(len(false), image), scan.peaks.geometries[false], scan.peaks.values[false]))
    return FalsePeaks(*map(np.concatenate, zip(*found, strict=True)))
