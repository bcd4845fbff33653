"""Where training patches are cut: near labelled faces, and at the false peaks of the model so far."""

from dataclasses import dataclass

import numpy as np

from corrfd.boxes import iou
from corrfd.detection.cascade import Cascade
from corrfd.detection.geometry import to_boxes
from corrfd.detection.stopwatch import Stopwatch
from corrfd.progress import ProgressCallback
from corrfd.training.corpus import Corpus

_FACE_IOU = 0.42  # a peak that overlaps a face more has found it
_CLUTTER_IOU, _CROWD_IOU = 0.27, 0.15  # a peak that overlaps everything less is clutter
_SMALLEST = 22  # pixels; smaller faces in the research data are marked as crowd


@dataclass(frozen=True)
class Jitter:
    """Standard deviations of a shot around its place."""

    shift: float
    """In face sizes."""
    scale: float
    """As a logarithm."""
    roll: float = 0.17
    """In radians. A quarter of the shots get more than twice as much."""


def shoot(images: np.ndarray, places: np.ndarray, jitter: Jitter, rng: np.random.Generator) -> np.ndarray:
    """Rows of image, x, y, size, angle and handedness, at random around some places."""
    count = len(images)
    noise = rng.standard_normal((4, count)).clip(-2.3, 2.3)
    noise[:3] *= rng.uniform(0.4, 1.4, count)
    x, y = places[:, :2].T + noise[:2] * jitter.shift * places[:, 2]
    angle = noise[3] * jitter.roll * np.where(rng.random(count) < 0.25, 1.7, 0.7)
    size = places[:, 2] * np.exp(noise[2] * jitter.scale)
    return np.column_stack([images, x, y, size, angle, rng.choice([-1.0, 1.0], count)])


def in_shot(shots: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, P, 2) points of the images, in sizes from the centre of each shot's patch."""
    dx, dy = ((points - shots[:, None, 1:3]) / shots[:, None, 3:4]).transpose(2, 0, 1)
    cos, sin = np.cos(shots[:, 4:5]), np.sin(shots[:, 4:5])
    return np.stack([(dx * cos + dy * sin) * shots[:, 5:6], dy * cos - dx * sin], axis=-1)


def landmarks_in_shot(shots: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Like `in_shot` for two eyes and the nose, with the eye on the patch's left first."""
    seen = in_shot(shots, points)
    return np.where(shots[:, 5, None, None] < 0, seen[:, [1, 0, 2]], seen)


@dataclass(frozen=True)
class Mined:
    """The peaks that passed all of a model's stages, one row each."""

    images: np.ndarray
    places: np.ndarray
    scores: np.ndarray
    """The last stage's logit, or the bank's value where there is no stage."""
    faces: np.ndarray
    """The row of `Corpus.faces` that a peak has found, or -1 for clutter."""
    cells: int
    """How many cells were searched for clutter."""

    def threshold(self, peaks_per_cell: float) -> float:
        """The score that this much of the clutter reaches."""
        scores = -np.sort(-self.scores[self.faces < 0])
        return float(scores[min(round(self.cells * peaks_per_cell), len(scores) - 1)]) if len(scores) else 0.0


def mine(
    model: Cascade, corpus: Corpus, images: np.ndarray, rng: np.random.Generator, report: ProgressCallback
) -> Mined:
    """Search some images, each time at new scales. Peaks that are neither face nor clutter are left out."""
    found, cells = [], 0
    for done, image in enumerate(images):
        report("mining peaks", done, len(images))
        labels, grey, trust = corpus.examples[image]
        real = np.flatnonzero(~labels.crowd)
        smallest = (
            _SMALLEST if trust.complete else max(0.6 * labels.boxes[real, 3].min(initial=1e3), _SMALLEST)
        )
        scan = model.bank.scan(grey, smallest * rng.uniform(1, 1.6 if trust.complete else 1.26), Stopwatch())
        sifting = model.sift(scan, model.stages)
        places = sifting.places[sifting.alive]
        scores = (sifting.logits[-1] if model.stages else scan.values)[sifting.alive]
        overlaps = iou(to_boxes(places), labels.boxes)
        clutter = (overlaps < np.where(labels.crowd, _CROWD_IOU, _CLUTTER_IOU)).all(axis=1) & trust.complete
        nearest = np.column_stack([np.full(len(places), _FACE_IOU), overlaps[:, real]]).argmax(axis=1) - 1
        faces = np.where(nearest < 0, -1, nearest + np.searchsorted(corpus.faces.images, image))
        keep = clutter | (faces >= 0)
        found.append((np.full(keep.sum(), image), places[keep], scores[keep], faces[keep]))
        cells += int(scan.layout.places[:, 2:].prod(axis=1).sum()) * trust.complete
    owners, places, scores, faces = map(np.concatenate, zip(*found, strict=True))
    return Mined(owners, places, scores, faces, cells)
