"""Asymmetric AdaBoost on decision stumps (Popovici, section 2.1), over features that are linear in pixels.

A stump is three numbers: a threshold, its vote for a response below that, and its vote otherwise. The two
votes are fitted apart, which amounts to Popovici's equation 4 with β0 refitted in every round.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from corrfd.kernels.jit import kernel
from corrfd.papers.popovici import gaussian, haar

BINS = 64  # A stump's threshold is chosen among the edges of this many bins.
SHRINKAGE = 0.5  # Every vote is multiplied by this learning rate.
# Every few rounds, many random features are screened on a sample of the windows. The best form the pool.
_SCREENED_FEATURES, _SCREENING_WINDOWS, _POOL_SIZE, _ROUNDS_PER_POOL = 4000, 6000, 320, 16


class FeatureFamily(NamedTuple):
    """A kind of feature: how to draw some at random, and how to get their weights on the window's pixels."""

    draw: Callable[[int, np.random.Generator], np.ndarray]
    kernels: Callable[[np.ndarray], np.ndarray]


_every_haar = cache(haar.every_feature)
HAAR = FeatureFamily(lambda count, rng: rng.choice(_every_haar(), count, replace=False), haar.kernels)
GAUSSIAN = FeatureFamily(gaussian.draw, gaussian.kernels)


def votes(windows: np.ndarray, kernels: np.ndarray, stumps: np.ndarray) -> np.ndarray:
    """Each stump's vote on each normalised window, as (windows, stumps) (Popovici, equations 5 and 7)."""
    thresholds, votes_below, votes_above = stumps[:, 0], stumps[:, 1], stumps[:, 2]
    return np.where(windows @ kernels.T < thresholds, votes_below, votes_above)


def boost(
    windows: np.ndarray,
    is_face: np.ndarray,
    family: FeatureFamily,
    rounds: int,
    rng: np.random.Generator,
    *,
    scores: np.ndarray | None = None,
    asymmetry: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Select `rounds` features for (N, PIXELS) normalised windows. Returns the features and their stumps.

    `scores` are the votes so far, if this continues earlier stages. A missed face costs `asymmetry` times as
    much as a false alarm.
    """
    sign = np.where(is_face, 1.0, -1.0)
    weights = np.ones(len(windows)) if scores is None else np.exp(-sign * (scores - scores.mean()))
    for members in (is_face, ~is_face):  # Each class starts with half of the weight.
        weights[members] /= 2 * weights[members].sum()
    # The asymmetry is spread over the rounds. Applied at once, it would be undone by the first stump.
    asymmetry_step = asymmetry ** (sign / (2 * rounds))
    labels = is_face.astype(np.uint8)

    features, stumps = [], []
    for done in range(rounds):
        if done % _ROUNDS_PER_POOL == 0:
            pool = _screen(windows, labels, weights, family, rng)
            responses = family.kernels(pool) @ windows.T
            slots, lows, widths = _quantise(responses, labels)
        weights *= asymmetry_step
        weights /= weights.sum()
        losses, splits = _best_splits(slots, weights.astype(np.float32))
        best = losses.argmin()
        threshold = np.float32(lows[best] + widths[best] * splits[best])
        above = (responses[best] >= threshold).astype(np.intp)
        # The four masses are the weights of non-faces and faces below the threshold, and then above it.
        mass = np.bincount(2 * above + labels, weights, 4) + 1 / len(windows)
        vote = SHRINKAGE * np.log(mass[1::2] / mass[::2]) / 2
        weights *= np.exp(-sign * vote[above])  # the exponential loss (Popovici, equation 3)
        features.append(pool[best])
        stumps.append((threshold, *vote))
    return np.array(features), np.array(stumps, np.float32)


def _screen(
    windows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    family: FeatureFamily,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw random features, and keep those that do best on a sample of windows drawn by weight."""
    pool = family.draw(_SCREENED_FEATURES, rng)
    ticks = (np.arange(_SCREENING_WINDOWS) + rng.random()) / _SCREENING_WINDOWS
    drawn, counts = np.unique(np.searchsorted(weights.cumsum(), ticks * weights.sum()), return_counts=True)
    slots, _, _ = _quantise(family.kernels(pool) @ windows[drawn].T, labels[drawn])
    losses, _ = _best_splits(slots, counts.astype(np.float32))
    return pool[np.argsort(losses)[:_POOL_SIZE]]


@kernel
def _quantise(responses: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort (features, windows) responses into bins that span three standard deviations on each side.

    Returns each response's histogram slot, which is twice its bin plus 1 for a face, and then where each
    feature's bins start and how wide they are.
    """
    features, count = responses.shape
    slots = np.empty((features, count), np.uint8)
    lows, widths = np.empty(features, np.float32), np.empty(features, np.float32)
    for f in range(features):
        total = squares = np.float32(0)
        for i in range(count):
            total += responses[f, i]
            squares += responses[f, i] * responses[f, i]
        mean = total / count
        half_range = 3 * np.sqrt(max(squares / count - mean * mean, 1e-12))
        lows[f], widths[f] = mean - half_range, 2 * half_range / BINS
        low, per_unit = lows[f], np.float32(1) / widths[f]
        for i in range(count):
            position = min(max((responses[f, i] - low) * per_unit, np.float32(0)), np.float32(BINS - 1))
            slots[f, i] = 2 * np.int32(position) + labels[i]
    return slots, lows, widths


@kernel
def _best_splits(slots: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the least exponential loss that a stump leaves, and how many bins lie below it."""
    features, count = slots.shape
    losses, splits = np.full(features, 1e30), np.ones(features, np.int64)
    histogram = np.empty(2 * BINS, np.float32)
    for f in range(features):
        histogram[:] = 0
        for i in range(count):
            histogram[slots[f, i]] += weights[i]
        non_faces = faces = 0.0
        for b in range(BINS):
            non_faces += histogram[2 * b]
            faces += histogram[2 * b + 1]
        non_faces_below = faces_below = 0.0
        for b in range(BINS - 1):
            non_faces_below += histogram[2 * b]
            faces_below += histogram[2 * b + 1]
            above = max((non_faces - non_faces_below) * (faces - faces_below), 0.0)
            loss = np.sqrt(non_faces_below * faces_below) + np.sqrt(above)
            if loss < losses[f]:
                losses[f], splits[f] = loss, b + 1
    return losses, splits
