"""Training the filter bank.

Each filter starts as a multi-channel MOSSE filter of bounded support: the least-squares filter that answers 1
to its faces and 0 to background. It is then solved again on the bank's own false peaks, with no penalty for
answers beyond their targets, which lets it spend itself on the hard cases.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from corrfd.detection.bank import Bank
from corrfd.detection.cascade import Cascade
from corrfd.features.channels import CELL, CHANNELS, mirrored
from corrfd.progress import ProgressCallback, no_progress
from corrfd.training.augment import render, windows_of
from corrfd.training.corpus import Corpus
from corrfd.training.shots import Jitter, landmarks_in_shot, mine, shoot

NAMES = ("frontal", "turned left", "turned right", "tilted left", "tilted right")
_RIDGE = 1e-2
_TURNED, _TILTED = 0.3, 0.27  # the nose's offset in eye distances; radians


@dataclass(frozen=True)
class BankPlan:
    face: float = 24
    shape: tuple[int, int] = (9, 9)
    peaks_per_cell: float = 0.03
    """The share of background cells that may be peaks, which sets the threshold."""
    faces: int = 90_000
    rounds: int = 2
    images: int = 400
    """Searched for false peaks in each round."""


def bank_windows(
    corpus: Corpus,
    shots: np.ndarray,
    face: float,
    shape: tuple[int, ...],
    strength: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The (N, 9, rows, columns) channels that filters of this shape would see at some shots."""
    pixels = (shape[-2] + 2) * CELL, (shape[-1] + 2) * CELL
    chunks = np.array_split(shots, len(shots) // 2000 + 1)
    return np.concatenate(
        [windows_of(render(corpus, chunk, pixels, face, strength, rng)) for chunk in chunks]
    )


def train_bank(corpus: Corpus, plan: BankPlan, rng: np.random.Generator, report: ProgressCallback) -> Bank:
    def windows(shots: np.ndarray) -> np.ndarray:
        return bank_windows(corpus, shots, plan.face, plan.shape, 0.5, rng)

    frequency = corpus.faces.trust[:, 2]
    chosen = rng.choice(len(frequency), plan.faces, p=frequency / frequency.sum())
    shots = shoot(corpus.faces.images[chosen], corpus.faces.places[chosen], Jitter(0.035, 0.06, 0.2), rng)
    faces = windows(shots)
    poses = _poses(landmarks_in_shot(shots, corpus.faces.points[chosen]))
    clutter = windows(_anywhere(corpus, plan.faces // 3, rng))

    weights = np.zeros((3, faces[0].size + 1))
    for done in range(plan.rounds + 1):
        # Mirror symmetry leaves three filters to solve: frontal, turned and tilted.
        for n in range(3):
            report("solving the filters", done * 3 + n, plan.rounds * 3 + 3)
            own = np.concatenate([faces[poses == 2 * n], mirrored(faces[poses == max(2 * n - 1, 0)])])
            weights[n] = solve_filter(own if len(own) else faces, clutter, weights[n], steps=4 if done else 1)
        frontal, turned, tilted = weights[:, :-1].reshape(3, CHANNELS, *plan.shape)
        filters = np.array(
            [(frontal + mirrored(frontal)) / 2, mirrored(turned), turned, mirrored(tilted), tilted]
        )
        offsets = weights[[0, 1, 1, 2, 2], -1]
        everything = Bank(NAMES, filters, offsets, plan.face, -10.0)
        peaks = mine(Cascade(everything), corpus, rng.choice(corpus.complete, plan.images), rng, no_progress)
        if done < plan.rounds:
            hard = np.flatnonzero(
                (peaks.faces < 0) & (peaks.scores >= peaks.threshold(plan.peaks_per_cell / 2))
            )
            hard = rng.choice(hard, plan.faces // 2)
            clutter = np.concatenate(
                [clutter, windows(shoot(peaks.images[hard], peaks.places[hard], Jitter(0.01, 0.01, 0), rng))]
            )
            answers = faces.reshape(len(faces), -1) @ everything.filters.reshape(len(NAMES), -1).T + offsets
            poses = (answers + 0.1 * (poses[:, None] == np.arange(len(NAMES)))).argmax(axis=1)
    return Bank(NAMES, filters, offsets, plan.face, peaks.threshold(plan.peaks_per_cell))


def _poses(points: np.ndarray) -> np.ndarray:
    """Each face's index in `NAMES` by its eyes and nose, or -1 where it has none."""
    across = points[:, 1] - points[:, 0]
    roll = np.arctan2(across[:, 1], across[:, 0])
    yaw = ((points[:, 2] - points[:, :2].mean(axis=1)) * across).sum(axis=1) / (
        (across**2).sum(axis=1) + 1e-9
    )
    return np.select(
        [np.isnan(yaw), yaw < -_TURNED, yaw > _TURNED, roll < -_TILTED, roll > _TILTED], [-1, 1, 2, 3, 4], 0
    )


def _anywhere(corpus: Corpus, count: int, rng: np.random.Generator) -> np.ndarray:
    """Shots at random places, which hardly ever frame a face."""
    images = rng.choice(corpus.complete, count)
    heights, widths = corpus.table[corpus.first_octave[images], 1:].T
    places = np.column_stack(
        [widths * rng.random(count), heights * rng.random(count), 24 * 2 ** (2 * rng.random(count))]
    )
    return shoot(images, places, Jitter(0, 0, 0), rng)


def solve_filter(
    faces: np.ndarray,
    clutter: np.ndarray,
    start: np.ndarray,
    steps: int,
    prior: np.ndarray | float = 0.0,
    firmness: float = _RIDGE,
) -> np.ndarray:
    """Newton's method on the squared hinge loss, for a filter and its offset. From zero, one step is MOSSE.

    The filter is drawn towards `prior`, with a penalty of `firmness` times its squared distance.
    """
    groups = [
        (x.reshape(len(x), -1), target, weight / len(x))
        for x, target, weight in ((faces, 1, 1.0), (clutter, 0, 2.0))
    ]
    ridge = np.append(np.full(len(start) - 1, firmness), 0)

    def shortfalls(h: np.ndarray) -> list[np.ndarray]:
        return [
            (target - x @ h[:-1].astype(np.float32) - h[-1]) * (2 * target - 1) for x, target, _ in groups
        ]

    def loss(h: np.ndarray) -> float:
        errors = zip(shortfalls(h), groups, strict=True)
        return (
            sum(weight * (np.maximum(e, 0) ** 2).sum() for e, (_, _, weight) in errors)
            + ridge @ (h - prior) ** 2
        )

    h = start
    for _ in range(steps):
        energy, wanted = np.diag(ridge + 1e-9), ridge * prior
        for shortfall, (x, target, weight) in zip(shortfalls(h), groups, strict=True):
            active = np.ones(((shortfall >= 0).sum(), len(h)), np.float32)
            active[:, :-1] = x[shortfall >= 0]
            energy += weight * (active.T @ active)
            wanted += weight * target * active.sum(axis=0, dtype=float)
        direction = scipy.linalg.solve(energy, wanted, assume_a="sym") - h
        h = min((h + direction * length for length in (1, 0.5, 0.2)), key=loss) if start.any() else direction
    return h
