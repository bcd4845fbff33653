"""The models that are tried for a camera, from the quickest to the most thorough."""

from dataclasses import dataclass, replace

import numpy as np

from corrfd.detection.cascade import Cascade
from corrfd.detection.verifier import Stage
from corrfd.progress import ProgressCallback
from corrfd.training.camera.filters import FilterSolver
from corrfd.training.camera.samples import Sample
from corrfd.training.camera.scatter import scatter
from corrfd.training.camera.verdict import first_look, refit_verdict


@dataclass(frozen=True)
class Plan:
    filters: int
    per_octave: float
    stricter: float | None
    """The last net looks once, at peaks whose logit is this much higher. None keeps the stages."""
    unlabelled: float
    """As in `refit_verdict`."""


PLANS = Plan(3, 1.25, 1, 0.25), Plan(3, 1.33, 0, 0.25), Plan(3, 2, 0, 0.25), Plan(5, 3, None, 0)
_OVERLAP = 0.3  # of peaks that overlap by more, a single look goes to the best only


def train_candidates(
    general: Cascade,
    samples: list[Sample],
    min_face: float,
    rng: np.random.Generator,
    report: ProgressCallback,
) -> list[Cascade]:
    lessons = [*samples, *scatter(samples, len(samples) // 3 + 4, min_face, rng)]
    solver = FilterSolver(general.bank, lessons, min_face, rng, report)
    models = []
    for plan in PLANS:
        bank = solver.solve(plan.filters, plan.per_octave, report)
        stages = general.stages if plan.stricter is None else _one_look(general, plan.stricter)
        model = replace(general, bank=bank, stages=stages)
        models.append(refit_verdict(model, lessons, min_face, plan.unlabelled, report))
    return models


def _one_look(model: Cascade, stricter: float) -> tuple[Stage, ...]:
    stages = list(model.stages[: first_look(model) + 1])
    if len(stages) > 1:
        feed = stages[-2]
        # Never past even odds, so that training a trained model again does not raise it without end.
        threshold = max(min(feed.threshold + stricter, 0), feed.threshold)
        stages[-2] = replace(feed, threshold=threshold, overlap=min(feed.overlap, _OVERLAP))
    return tuple(stages)
