"""Makes the bank's training examples: patches of scenes, with the surface that each should give."""

import math
from typing import NamedTuple

import numpy as np

from corrfd.detection.geometry import ROLL, SIZE
from corrfd.features.learned import LOG_TONES
from corrfd.training.augment import Subjects, render
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Crops, centres_of

FACE = 24 * math.sqrt(2)
"""The bank has one level an octave, on which it looks for faces from 24 to 48 pixels high."""
CELL, CELLS = 8, 11
"""The side of a cell in pixels, and of a patch in cells."""
_SIZES = {"small": -math.log(2) / 3, "medium": 0.0, "large": math.log(2) / 3}
_ROLLS = {"upright": 0.0, "rolled left": -1.25, "rolled right": 1.25}
NAMES = tuple(f"{roll}, {size}" for roll in _ROLLS for size in _SIZES)
POSES = np.array([(size, roll) for roll in _ROLLS.values() for size in _SIZES.values()])

# These are logarithms of a face's size over `FACE`. Faces between the two limits count neither way.
_WANTED, _UNWANTED = 0.4, 0.72
_MOST_ROLL = 1.7  # With this many radians either way, the picture and its half turn cover every angle.
_ROLLED_SHARE = 0.2
_PEAK_WIDTH = 0.14  # The standard deviation of the Gaussian peak, in face sizes.


class BankBatch(NamedTuple):
    """Patches, and what the bank should make of each of their cells."""

    tones: np.ndarray
    """(N, side, side) uint8: the patches as the learned channels see them."""
    inside: np.ndarray
    """(N, CELLS, CELLS): False for a cell that lies outside its picture."""
    targets: np.ndarray
    """(N, CELLS, CELLS): a Gaussian peak of height 1 on each face."""
    weights: np.ndarray
    """(N, CELLS, CELLS): 0 where it is not known whether there is a face."""
    poses: np.ndarray
    """(N, CELLS, CELLS, filters): how the nearest face is shared between the filters."""


def background_patches(corpus: Corpus, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The images and geometries of enough patches to cover all fully labelled images at all scales."""
    images = np.flatnonzero(corpus.fully_labelled)
    heights, widths = np.array([corpus.examples[image].grey.shape for image in images]).T
    parts = []
    for size in 32 * 2 ** np.arange(0, 5, 0.5):
        counts = np.ceil(heights * widths / (CELL * CELLS * size / FACE) ** 2 / 2).astype(int)
        rows = np.repeat(np.arange(len(images)), counts * (size < 1.3 * np.minimum(heights, widths)))
        x, y = rng.uniform(0.1, 0.9, (2, len(rows))) * (widths[rows], heights[rows])
        parts.append(
            np.column_stack([images[rows], x, y, np.full(len(rows), size), np.zeros((len(rows), 2))])
        )
    table = np.concatenate(parts)
    return table[:, 0].astype(int), table[:, 1:]


def bank_batch(
    corpus: Corpus,
    images: np.ndarray,
    geometries: np.ndarray,
    faces: int,
    strength: float,
    rng: np.random.Generator,
) -> BankBatch:
    """Cut a patch around each geometry. The first `faces` of them are faces, and the rest background."""
    count, is_face = len(images), np.arange(len(images)) < faces
    sizes = FACE * np.exp(rng.uniform(-_WANTED, _WANTED, count) * np.where(is_face, 0.99, 0.5))
    rolled = rng.random(count) < _ROLLED_SHARE
    angles = np.where(rolled, rng.uniform(-_MOST_ROLL, _MOST_ROLL, count), rng.normal(0, 0.12, count))
    steps = geometries[:, SIZE] / sizes
    shifts = rng.uniform(-16, 16, count) + 1j * rng.uniform(-16, 16, count)
    crops = Crops(images, centres_of(geometries) + shifts * steps, steps, angles, rng.random(count) < 0.5)
    targets, weights, poses, peaks = _targets(corpus, crops)

    # A tight frame would hide the patch's other faces.
    framed = (
        corpus.fully_labelled[images]
        & (peaks == is_face)
        & (rng.random(count) < np.where(is_face, 0.05, 0.2))
    )
    subjects = Subjects(crops.to_patch(centres_of(geometries)), sizes, framed)
    patches = render(corpus, crops, subjects, CELL * CELLS, strength, rng)
    inside = patches[:, CELL // 2 :: CELL, CELL // 2 :: CELL] >= 0
    grey = (np.maximum(patches, -1 - patches) + 0.5).astype(np.uint8)
    return BankBatch(LOG_TONES[grey], inside, targets, weights * inside, poses)


def _targets(corpus: Corpus, crops: Crops) -> tuple[np.ndarray, ...]:
    """The last three fields of a `BankBatch`, and the number of peaks in each patch."""
    count, first = len(crops.images), corpus.first_annotation
    owners = np.repeat(np.arange(count), first[crops.images + 1] - first[crops.images])
    rows = np.concatenate([np.arange(first[image], first[image + 1]) for image in crops.images])
    geometries, own = corpus.annotations.geometries[rows], crops.take(owners)
    centres, sizes = own.to_patch(centres_of(geometries)), geometries[:, SIZE] / own.steps
    rolls, log_scales = own.roll_in_patch(geometries[:, ROLL]), np.log(sizes / FACE)
    reach = np.maximum(abs(centres.real), abs(centres.imag)) - CELL * CELLS / 2
    wanted = (abs(log_scales) <= _WANTED) & (abs(rolls) <= _MOST_ROLL) & ~corpus.annotations.crowd[rows]

    axis = (np.arange(CELLS) + (1 - CELLS) / 2) * CELL
    cells = axis + 1j * axis[:, None]
    targets, poses = np.zeros((count, CELLS, CELLS), np.float32), np.zeros((count, CELLS, CELLS, len(NAMES)))
    unsure, near_face, peaks = (
        np.zeros(targets.shape, bool),
        np.zeros(targets.shape, bool),
        np.zeros(count, int),
    )
    for n in np.flatnonzero((reach < sizes / 2) & (abs(log_scales) < _UNWANTED)):
        patch, distances = owners[n], abs(cells - centres[n]) / sizes[n]
        if wanted[n] and reach[n] < 0:
            # The nearest cell gets exactly 1, wherever the face lies between the cells.
            peak = np.exp((distances.min() ** 2 - distances**2) / (2 * _PEAK_WIDTH**2))
            poses[patch, peak > targets[patch]] = _pose_shares(log_scales[n], rolls[n])
            targets[patch] = np.maximum(targets[patch], peak)
            near_face[patch] |= distances < 0.7
            peaks[patch] += 1
        else:
            unsure[patch] |= distances < 0.4
    known = near_face | corpus.fully_labelled[crops.images, None, None]
    weights = known & (~unsure | (targets > 0.3))
    return targets, weights.astype(np.float32), poses.astype(np.float32), peaks


def _pose_shares(log_scale: float, roll: float) -> np.ndarray:
    """Shares of the filters whose weighted mean pose is this one, or the nearest that they can give."""
    lowest, highest = POSES.min(axis=0), POSES.max(axis=0)
    distances = abs(np.clip((log_scale, roll), lowest, highest) - POSES) / highest
    return np.maximum(1 - distances, 0).prod(axis=1)
