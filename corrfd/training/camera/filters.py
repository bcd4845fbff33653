"""Fewer correlation filters on fewer levels, solved again for one camera's faces and background."""

from collections.abc import Sequence

import numpy as np

from corrfd.boxes import iou
from corrfd.detection.bank import Bank
from corrfd.detection.geometry import to_boxes
from corrfd.detection.stopwatch import Stopwatch
from corrfd.progress import ProgressCallback
from corrfd.training.bank import bank_windows, solve_filter
from corrfd.training.camera.samples import Sample, spread
from corrfd.training.corpus import Corpus
from corrfd.training.shots import Jitter, shoot

_FACES, _CLUTTER = 3000, 6000  # windows to solve on
_MINED_FRAMES = 40
_PIXELS = 80_000_000
_PRIOR = 0.03  # how firmly a filter is held to the general one
_LOST, _MARGIN = 0.01, 0.1  # the threshold lies this far below the answer to all but this share of the faces
_ON_FACE, _CLEAR = 0.35, 0.15  # IoU


class FilterSolver:
    """Holds what the filters would see of a camera: its faces, varied, and the general bank's false peaks."""

    def __init__(
        self,
        general: Bank,
        samples: Sequence[Sample],
        min_face: float,
        rng: np.random.Generator,
        report: ProgressCallback,
    ) -> None:
        self._general, self._samples, self._min_face = general, samples, min_face
        # The corpus copies its frames, so of large ones it takes only some.
        pixels = sum(sample.grey.size for sample in samples)
        samples = [samples[n] for n in spread(len(samples), max(len(samples) * _PIXELS // pixels, 8))]
        corpus = Corpus([sample.example() for sample in samples])
        lax = general.with_threshold(general.threshold - 0.2)
        images, places = [], []
        chosen = spread(len(samples), _MINED_FRAMES)
        for done, n in enumerate(chosen):
            report("finding false peaks", done, len(chosen))
            scan = lax.scan(samples[n].grey, min_face * rng.uniform(1, 1.26), Stopwatch())
            clear = (iou(to_boxes(scan.places), samples[n].boxes) < _CLEAR).all(axis=1)
            # One place at random as well, so that even a blank wall has some background.
            anywhere = [*(rng.random(2) * samples[n].grey.shape[::-1]), min_face, 0]
            places.append(np.vstack([scan.places[clear], anywhere]))
            images.append(np.full(len(places[-1]), n))

        def windows(images: np.ndarray, places: np.ndarray, count: int, jitter: Jitter) -> np.ndarray:
            rows = rng.choice(len(images), count)
            shots = shoot(images[rows], places[rows], jitter, rng)
            return bank_windows(corpus, shots, general.face, general.filters.shape, 0.5, rng).reshape(
                count, -1
            )

        self._faces = windows(corpus.faces.images, corpus.faces.places, _FACES, Jitter(0.035, 0.13, 0.15))
        self._clutter = windows(
            np.concatenate(images), np.concatenate(places), _CLUTTER, Jitter(0.02, 0.05, 0.03)
        )

    def solve(self, count: int, per_octave: float, report: ProgressCallback) -> Bank:
        """A bank from the `count` general filters that together answer these faces best."""
        general = self._general
        priors = np.column_stack([general.filters.reshape(len(general.names), -1), general.offsets])
        answers = self._faces @ priors[:, :-1].T + priors[:, -1]
        kept = [int(answers.mean(axis=0).argmax())]
        while len(kept) < min(count, len(priors)):
            gains = np.maximum(answers, answers[:, kept].max(axis=1, keepdims=True)).mean(axis=0)
            gains[kept] = -np.inf
            kept.append(int(gains.argmax()))
        kept.sort()
        winners = answers[:, kept].argmax(axis=1)
        solved = priors[kept].astype(float)
        for n, prior in enumerate(solved):
            report("solving the filters", n, len(kept))
            if (winners == n).any():
                solved[n] = solve_filter(self._faces[winners == n], self._clutter, prior, 3, prior, _PRIOR)
        filters = solved[:, :-1].reshape(len(kept), *general.filters.shape[1:])
        names = tuple(general.names[k] for k in kept)
        bank = Bank(names, filters, solved[:, -1], general.face, 0.0, per_octave)
        return bank.with_threshold(self._threshold(bank, report))

    def _threshold(self, bank: Bank, report: ProgressCallback) -> float:
        """Below the general one, however easy these faces are: strangers have to pass it too."""
        best = []
        chosen = spread(len(self._samples), 100)
        for done, n in enumerate(chosen):
            report("setting the bank's threshold", done, len(chosen))
            grey, boxes, unsure, _ = self._samples[n]
            scan = bank.scan(grey, self._min_face, Stopwatch())
            on_face = iou(boxes[~unsure], to_boxes(scan.places)) > _ON_FACE
            best += (on_face * scan.values).max(axis=1, initial=0)[on_face.any(axis=1)].tolist()
        return min(float(np.quantile(best or 0.0, _LOST)), self._general.threshold) - _MARGIN
