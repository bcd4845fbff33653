"""Asymmetric AdaBoost on decision stumps (section 2.1), over features that are linear in the window.

A stump is three numbers: a threshold, its vote for a response below that, and its vote otherwise. The two
votes are fitted apart, which is equation 4 with β0 refitted in every round.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from corrfd.kernels.jit import kernel
from corrfd.papers.popovici import gaussian, haar

BINS = 64
SHRINKAGE = 0.5
# Every few rounds, many random features are tried on a few windows, and the best of them on all.
_DRAWN, _SCREENING_WINDOWS, _KEPT, _ROUNDS = 4000, 6000, 320, 16


class Family(NamedTuple):
    """A kind of feature."""

    draw: Callable[[int, np.random.Generator], np.ndarray]
    kernels: Callable[[np.ndarray], np.ndarray]


_every_haar = cache(haar.every_feature)
HAAR = Family(lambda count, rng: rng.choice(_every_haar(), count, replace=False), haar.kernels)
GAUSSIAN = Family(gaussian.draw, gaussian.kernels)


def votes(windows: np.ndarray, kernels: np.ndarray, stumps: np.ndarray) -> np.ndarray:
    """(windows, stumps): each stump's vote on each normalised window."""
    return np.where(windows @ kernels.T < stumps[:, 0], stumps[:, 1], stumps[:, 2])


def boost(
    windows: np.ndarray,
    is_face: np.ndarray,
    family: Family,
    rounds: int,
    rng: np.random.Generator,
    *,
    scores: np.ndarray | None = None,
    asymmetry: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Select `rounds` features for (N, PIXELS) normalised windows. Gives the features and their stumps.

    `scores` are the votes so far, if this continues earlier stages. A missed face costs `asymmetry` times as
    much as a false alarm.
    """
    sign = np.where(is_face, 1.0, -1.0)
    weights = np.ones(len(windows)) if scores is None else np.exp(-sign * (scores - scores.mean()))
    for side in (is_face, ~is_face):
        weights[side] /= 2 * weights[side].sum()
    # Applied all at once, the asymmetry would be undone by the first stump.
    lean = asymmetry ** (sign / (2 * rounds))
    side = is_face.astype(np.uint8)

    features, stumps = [], []
    for done in range(rounds):
        if done % _ROUNDS == 0:
            pool = _screen(windows, side, weights, family, rng)
            responses = family.kernels(pool) @ windows.T
            slots, lows, widths = _quantise(responses, side)
        weights *= lean
        weights /= weights.sum()
        losses, splits = _best_splits(slots, weights.astype(np.float32))
        best = losses.argmin()
        threshold = np.float32(lows[best] + widths[best] * splits[best])
        above = (responses[best] >= threshold).astype(np.intp)
        mass = np.bincount(2 * above + side, weights, 4) + 1 / len(windows)
        vote = SHRINKAGE * np.log(mass[1::2] / mass[::2]) / 2
        weights *= np.exp(-sign * vote[above])
        features.append(pool[best])
        stumps.append((threshold, *vote))
    return np.array(features), np.array(stumps, np.float32)


def _screen(
    windows: np.ndarray, side: np.ndarray, weights: np.ndarray, family: Family, rng: np.random.Generator
) -> np.ndarray:
    """The most promising of some random features, judged on windows that are drawn by their weight."""
    pool = family.draw(_DRAWN, rng)
    ticks = (np.arange(_SCREENING_WINDOWS) + rng.random()) / _SCREENING_WINDOWS
    drawn, counts = np.unique(np.searchsorted(weights.cumsum(), ticks * weights.sum()), return_counts=True)
    slots, _, _ = _quantise(family.kernels(pool) @ windows[drawn].T, side[drawn])
    losses, _ = _best_splits(slots, counts.astype(np.float32))
    return pool[np.argsort(losses)[:_KEPT]]


@kernel
def _quantise(responses: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each response's slot (twice its bin, plus one for a face), and where each feature's bins lie."""
    features, count = responses.shape
    slots = np.empty((features, count), np.uint8)
    lows, widths = np.empty(features, np.float32), np.empty(features, np.float32)
    for f in range(features):
        total = squares = np.float32(0)
        for i in range(count):
            total += responses[f, i]
            squares += responses[f, i] * responses[f, i]
        mean = total / count
        reach = 3 * np.sqrt(max(squares / count - mean * mean, 1e-12))
        lows[f], widths[f] = mean - reach, 2 * reach / BINS
        low, per_unit = lows[f], np.float32(1) / widths[f]
        for i in range(count):
            position = min(max((responses[f, i] - low) * per_unit, np.float32(0)), np.float32(BINS - 1))
            slots[f, i] = 2 * np.int32(position) + side[i]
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
        others = faces = 0.0
        for b in range(BINS):
            others += histogram[2 * b]
            faces += histogram[2 * b + 1]
        others_below = faces_below = 0.0
        for b in range(BINS - 1):
            others_below += histogram[2 * b]
            faces_below += histogram[2 * b + 1]
            above = max((others - others_below) * (faces - faces_below), 0.0)
            loss = np.sqrt(others_below * faces_below) + np.sqrt(above)
            if loss < losses[f]:
                losses[f], splits[f] = loss, b + 1
    return losses, splits
