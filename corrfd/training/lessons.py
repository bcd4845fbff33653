"""Batches of patches with their right answers, drawn more often where the net is still wrong."""

from dataclasses import dataclass

import numpy as np

from corrfd.detection.bank import Bank
from corrfd.detection.verifier import EYES, LOGIT, PLACE
from corrfd.training.augment import render, standardised
from corrfd.training.bank import bank_windows
from corrfd.training.corpus import Corpus
from corrfd.training.shots import Jitter, Mined, in_shot, landmarks_in_shot, shoot

OUTPUTS = 16
_HARDEST = 0.25  # errors past this count no more: some "clutter" is a face that nobody labelled


@dataclass(frozen=True)
class NetPlan:
    name: str
    side: int
    span: float
    """As in `Stage`."""
    layers: tuple[tuple[int, int, int], ...]
    """Side, stride and outputs of each hidden layer."""
    jitter: Jitter
    steps: int
    batch: int = 192
    face_share: float = 0.4
    """Of each batch. A net that sees nothing but faces learns only where their eyes are."""
    at_peaks: bool = True
    """Cut faces where the stages before found them, as clutter is, rather than at their labels."""
    strength: float = 1.0
    rate: float = 4e-3
    decay: float = 0.1
    regression: float = 1.0


@dataclass(frozen=True)
class Batch:
    inputs: np.ndarray
    """(N, side, side, depth), faces first."""
    targets: np.ndarray
    weights: np.ndarray
    """Both (N, 16), in the layout of a net's outputs."""
    rows: np.ndarray


class Lessons:
    """Rows are places to cut a patch at: faces, then clutter. `errors` has the last error on each."""

    def __init__(self, corpus: Corpus, bank: Bank, plan: NetPlan, mined: Mined | None) -> None:
        self._corpus, self._bank, self._plan = corpus, bank, plan
        faces = corpus.faces
        self._owners = np.arange(len(faces.images))
        self._images, self._places, self._frequency = faces.images, faces.places, faces.trust[:, 2]
        errors = np.zeros(0)
        if mined is None:
            has_eyes = np.isfinite(faces.points[:, :2]).all(axis=(1, 2))
            self._frequency = faces.trust[:, 1] * has_eyes * np.minimum(faces.places[:, 2] / 50, 1)
        else:
            false = mined.faces < 0
            if plan.at_peaks:
                self._owners = mined.faces[~false]
                self._images, self._places = mined.images[~false], mined.places[~false]
                self._frequency = self._frequency[self._owners] / np.bincount(self._owners)[self._owners]
            self._images = np.concatenate([self._images, mined.images[false]])
            self._places = np.concatenate([self._places, mined.places[false]])
            errors = (mined.scores[false].argsort().argsort() / false.sum()) ** 6
        self._faces = len(self._owners)
        self.errors = (_HARDEST / 4 * np.concatenate([np.ones(self._faces), errors])).astype(np.float32)

    def draw(self, batches: int, rng: np.random.Generator) -> np.ndarray:
        """The rows of some batches, as (batches, N)."""
        faces = round(self._plan.batch * self._plan.face_share)
        odds = [
            self._frequency * (self.errors[: self._faces] + 0.1),
            (self.errors[self._faces :] + 3e-4) ** 0.75,
        ]
        return np.hstack(
            [
                first + rng.choice(len(p), (batches, count), p=p.astype(float) / p.sum(dtype=float))
                for first, count, p in zip(
                    (0, self._faces), (faces, self._plan.batch - faces), odds, strict=True
                )
                if count
            ]
        )

    def batch(self, rows: np.ndarray, rng: np.random.Generator) -> Batch:
        plan, corpus = self._plan, self._corpus
        own, others = rows[rows < self._faces], rows[rows >= self._faces]
        shots = shoot(self._images[own], self._places[own], plan.jitter, rng)
        own = self._owners[own]
        places = corpus.faces.places[own]
        targets, weights = np.zeros((2, len(rows), OUTPUTS), np.float32)
        count = len(own)
        targets[:count, LOGIT] = 1
        centres = in_shot(shots, places[:, None, :2])[:, 0]
        targets[:count, PLACE] = np.column_stack([centres, np.log(places[:, 2] / shots[:, 3]), places[:, 3]])
        eyes = landmarks_in_shot(shots, corpus.faces.points[own])[:, :2].reshape(count, 4)
        targets[:count, EYES] = np.nan_to_num(eyes)
        trust = corpus.faces.trust[own]
        weights[:count, EYES] = trust[:, 1:2] * np.isfinite(eyes).all(axis=1, keepdims=True)
        if len(others):
            weights[:, LOGIT], weights[:count, PLACE] = 1, trust[:, :1]

        shots = np.concatenate([shots, shoot(self._images[others], self._places[others], plan.jitter, rng)])
        if plan.span:
            inputs = standardised(
                render(corpus, shots, (plan.side, plan.side), plan.side / plan.span, plan.strength, rng)
            )
        else:
            inputs = bank_windows(
                corpus, shots, self._bank.face, self._bank.filters.shape, plan.strength, rng
            )
        return Batch(inputs.reshape(len(rows), plan.side, plan.side, -1), targets, weights, rows)

    def mark(self, batch: Batch, probabilities: np.ndarray) -> None:
        """Note how wrong the net was about a batch."""
        errors = np.minimum(abs(probabilities - batch.targets[:, LOGIT]), _HARDEST) * batch.weights[:, LOGIT]
        self.errors[batch.rows] += 0.6 * (errors - self.errors[batch.rows])
