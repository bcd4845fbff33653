"""The models that are tried for a camera, from the quickest to the most thorough."""

from dataclasses import dataclass, replace

import numpy as np

from corrfd.detection.cascade import Cascade
from corrfd.detection.verifier import Stage
from corrfd.training.camera.filters import FilterSolver
from corrfd.training.camera.samples import Sample
from corrfd.training.camera.scatter import scatter
from corrfd.training.camera.verdict import first_look, refit_verdict
from corrfd.training.corpus import Report


@dataclass(frozen=True)
class Plan:
    filters: int
    per_octave: float
    lean: bool
    """Spare the last net: it looks once, and at fewer peaks."""
    unlabelled: float
    """As in `refit_verdict`."""


PLANS = (*(Plan(3, per_octave, True, 0.25) for per_octave in (1.25, 1.5, 2)), Plan(5, 3, False, 0))
_STRICTER, _OVERLAP = 1.0, 0.3  # for the stage that feeds the last net of a lean model: a logit, and an IoU


def train_candidates(
    general: Cascade, samples: list[Sample], min_face: float, rng: np.random.Generator, report: Report
) -> list[Cascade]:
    lessons = [*samples, *scatter(samples, len(samples) // 3 + 4, min_face, rng)]
    solver = FilterSolver(general.bank, lessons, min_face, rng, report)
    models = []
    for plan in PLANS:
        bank = solver.solve(plan.filters, plan.per_octave, report)
        model = replace(general, bank=bank, stages=_lean(general) if plan.lean else general.stages)
        models.append(refit_verdict(model, lessons, min_face, plan.unlabelled, report))
    return models


def _lean(model: Cascade) -> tuple[Stage, ...]:
    stages = list(model.stages[: first_look(model) + 1])
    if len(stages) > 1:
        feed = stages[-2]
        # Never past even odds, so that training a trained model again does not raise it without end.
        threshold = max(min(feed.threshold + _STRICTER, 0), feed.threshold)
        stages[-2] = replace(feed, threshold=threshold, overlap=min(feed.overlap, _OVERLAP))
    return tuple(stages)
