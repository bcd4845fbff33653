"""The recipe of the model `faces`: the bank, then each net on the peaks that get past those before it."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from corrfd.detection.cascade import Cascade
from corrfd.detection.model import load_model, save_model
from corrfd.detection.verifier import Stage
from corrfd.errors import InputError
from corrfd.progress import ProgressCallback
from corrfd.training.bank import BankPlan, train_bank
from corrfd.training.calibration import calibrate
from corrfd.training.corpus import Corpus, Example
from corrfd.training.dataset import set_aside
from corrfd.training.lessons import Lessons, NetPlan
from corrfd.training.shots import Jitter, Mined, mine

FEWEST_FACES = 20


@dataclass(frozen=True)
class StagePlan:
    net: NetPlan
    visits: float
    """How many times each image is searched for peaks to train on."""
    overlap: float
    peaks_per_cell: float
    """The clutter that goes on to train the next stage, per cell searched."""


STAGES = (
    StagePlan(
        NetPlan(
            "cell net",
            1,
            0,
            ((1, 1, 64), (1, 1, 32)),
            Jitter(0.045, 0.03, 0.1),
            30000,
            384,
            strength=0.35,
            rate=8e-3,
        ),
        visits=1,
        overlap=0.55,
        peaks_per_cell=0.01,
    ),
    StagePlan(
        NetPlan(
            "small net",
            28,
            1.55,
            ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 1, 64), (2, 1, 64)),
            Jitter(0.035, 0.05, 0.13),
            70000,
            256,
            strength=0.45,
            rate=7e-3,
            decay=0.05,
        ),
        visits=2,
        overlap=0.5,
        peaks_per_cell=0.004,
    ),
    StagePlan(
        NetPlan(
            "large net",
            48,
            1.85,
            ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 1, 64), (3, 1, 64), (3, 1, 96), (3, 1, 128)),
            Jitter(0.05, 0.09),
            55000,
            strength=0.8,
            rate=5e-3,
            decay=0.05,
        ),
        visits=3,
        overlap=0.45,
        peaks_per_cell=0.002,
    ),
    StagePlan(
        NetPlan(
            "wide net",
            56,
            2.1,
            ((4, 2, 16), (3, 2, 32), (3, 1, 64), (3, 2, 96), (3, 1, 128), (3, 1, 128)),
            Jitter(0.045, 0.08),
            48000,
            strength=0.8,
            rate=5e-3,
            decay=0.05,
        ),
        visits=2,
        overlap=0.45,
        peaks_per_cell=2e-4,
    ),
)
EYES = NetPlan(
    "eye net",
    40,
    1.1,
    ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 1, 32), (3, 1, 64), (3, 1, 128)),
    Jitter(0.04, 0.07),
    12000,
    128,
    face_share=1.0,
    strength=0.5,
    regression=3.0,
)
# The finished model is stricter than training was. These trade recall for time, and need no retraining.
BANK_PEAKS_PER_CELL = 0.02
BUDGET = ((0.0, 0.75, 5.5e-3), (0.3, 0.65, 1e-3), (0.15, 0.45, 1e-4))  # carry, overlap, clutter per cell


def train_cascade(
    examples: Sequence[Example], work: Path, *, seed: int = 0, effort: float = 1.0, report: ProgressCallback
) -> Cascade:
    """Train a model. What is finished is kept in the folder `work`, and a second call carries on from there.

    `effort` scales the length of training.
    """
    aside = [example for example in examples if set_aside(example.labels)]
    used = [example for example in examples if not set_aside(example.labels)]
    faces = sum(int((~example.labels.crowd).sum()) for example in used)
    if faces < FEWEST_FACES:
        raise InputError(
            f"the labels have {faces} faces to train on, and training needs at least {FEWEST_FACES}"
        )
    if not any(example.trust.complete for example in used):
        raise InputError("training needs a set in which every face is labelled, to take background from")
    corpus = Corpus(used)
    work.mkdir(exist_ok=True)
    digest = hashlib.sha256()
    for labels, grey, trust in corpus.examples:
        for array in (grey, labels.boxes, labels.crowd, labels.keypoints):
            digest.update(array.tobytes())
        digest.update(repr((grey.shape, trust)).encode())

    def step(name: str, plan: object, make: Callable[[np.random.Generator, Path], Cascade]) -> Cascade:
        # A file's name depends on all that led to it, so other data or options never resume from it.
        digest.update(repr((plan, seed, effort)).encode())
        path = work / f"{name.split()[0]}-{digest.hexdigest()[:12]}.npz"
        if not path.exists():
            save_model(make(np.random.default_rng([seed, *name.encode()]), path.with_suffix(".pt")), path)
            path.with_suffix(".pt").unlink(missing_ok=True)
        model = load_model(path)
        assert isinstance(model, Cascade)
        return model

    bank = BankPlan()
    bank = replace(
        bank,
        faces=min(bank.faces, round(faces * 100 * effort) + 2000),
        images=min(bank.images, 4 * len(corpus.complete)),
    )
    model = step("bank", bank, lambda rng, _: Cascade(train_bank(corpus, bank, rng, report)))
    for plan in STAGES:
        model = step(plan.net.name, plan, partial(add_stage, model, corpus, _scaled(plan, effort), report))
    if np.isfinite(corpus.faces.points[:, :2]).all(axis=(1, 2)).sum() >= FEWEST_FACES:
        eyes = replace(EYES, steps=math.ceil(EYES.steps * effort))
        model = step("eyes", EYES, partial(add_eyes, model, corpus, eyes, report))
    return calibrate(_finish(model, corpus, np.random.default_rng(seed), report), aside, report)


def _scaled(plan: StagePlan, effort: float) -> StagePlan:
    net = replace(plan.net, steps=math.ceil(plan.net.steps * effort))
    return replace(plan, net=net, visits=plan.visits * effort**0.5)


def add_stage(
    model: Cascade,
    corpus: Corpus,
    plan: StagePlan,
    report: ProgressCallback,
    rng: np.random.Generator,
    checkpoint: Path,
) -> Cascade:
    """The model with one more stage, trained on the false peaks that the model lets through."""
    from corrfd.training.fitting import fit

    everything = len(corpus.examples)
    images = np.resize(rng.permutation(everything), math.ceil(plan.visits * everything))
    mined = mine(model, corpus, images, rng, report)
    if (mined.faces < 0).all() or (mined.faces >= 0).all():
        raise InputError(
            f"the images have too few faces or too little background to train the {plan.net.name}"
        )
    lessons = Lessons(corpus, model.bank, plan.net, mined)
    network = fit(plan.net, lessons, int(rng.integers(1 << 31)), checkpoint, report)
    stage = Stage(plan.net.name, network, plan.net.span, overlap=plan.overlap)
    return _admit(model, stage, plan.peaks_per_cell, corpus, rng, report)


def _finish(model: Cascade, corpus: Corpus, rng: np.random.Generator, report: ProgressCallback) -> Cascade:
    """Set the thresholds by the budget. The last three verdicts count alike, the last on the mirror image."""
    bank = model.bank
    threshold = _probe(Cascade(bank), corpus, rng, report).threshold(BANK_PEAKS_PER_CELL)
    result = Cascade(bank.with_threshold(threshold))
    *sieves, wide = model.stages
    for stage, (carry, overlap, clutter) in zip(sieves, BUDGET, strict=True):
        result = _admit(result, replace(stage, carry=carry, overlap=overlap), clutter, corpus, rng, report)
    large = sieves[-1]
    looks = (
        Stage(wide.name, wide.network, wide.span, carry=1 / 2),
        Stage("second look", large.network, -large.span, carry=2 / 3),
    )
    return replace(result, stages=(*result.stages, *looks), eyes=model.eyes)


def _probe(model: Cascade, corpus: Corpus, rng: np.random.Generator, report: ProgressCallback) -> Mined:
    return mine(model, corpus, rng.permutation(corpus.complete)[:400], rng, report)


def _admit(
    model: Cascade,
    stage: Stage,
    peaks_per_cell: float,
    corpus: Corpus,
    rng: np.random.Generator,
    report: ProgressCallback,
) -> Cascade:
    """The model with one more stage, whose threshold lets this much clutter through."""
    unlimited = replace(model, stages=(*model.stages, replace(stage, threshold=Stage.threshold)))
    left = _probe(unlimited, corpus, rng, report)
    return replace(
        model, stages=(*model.stages, replace(stage, threshold=min(left.threshold(peaks_per_cell), 0.0)))
    )


def add_eyes(
    model: Cascade,
    corpus: Corpus,
    plan: NetPlan,
    report: ProgressCallback,
    rng: np.random.Generator,
    checkpoint: Path,
) -> Cascade:
    from corrfd.training.fitting import fit

    network = fit(
        plan, Lessons(corpus, model.bank, plan, None), int(rng.integers(1 << 31)), checkpoint, report
    )
    return replace(model, eyes=Stage(plan.name, network, plan.span))
