"""The recipe of the model `faces`: the bank, the verifier's two nets, the eye net, and the thresholds."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from corrfd.detection.cascade import Cascade
from corrfd.detection.model import load_model, save_model
from corrfd.errors import InputError
from corrfd.evaluation.examples import Example, set_aside
from corrfd.progress import ProgressCallback, no_progress
from corrfd.training.bank_task import BankPlan, BankTask
from corrfd.training.calibration import calibrate
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Jitter
from corrfd.training.fitting import Schedule, Task, fit
from corrfd.training.mean_faces import mean_faces
from corrfd.training.mining import mine
from corrfd.training.patch_task import PatchPlan, PatchTask

FEWEST_FACES = 20

BANK = BankPlan(
    layers=((6, 4, 32), (3, 2, 64), (3, 1, 32), (3, 1, 32), (3, 1, 32), (1, 1, 16)),
    filter_side=7,
    schedule=Schedule(steps=150_000, rate=8e-3, weight_decay=0.015),
    mosaics=4,
    face_share=0.55,
    strength=0.6,
)
VERIFIER = PatchPlan(
    name="verifier",
    side=46,
    span=1.75,
    layers=((6, 4, 32), (3, 1, 32), (3, 1, 64), (3, 1, 64), (3, 1, 96), (3, 1, 128)),
    schedule=Schedule(steps=100_000, rate=5e-3, weight_decay=0.05),
    faces=80,
    false_peaks=112,
    jitter=Jitter(shift=0.06, scale=0.11, roll=0.22),
    strength=0.7,
)
FINE = PatchPlan(
    name="fine net",
    side=48,
    span=1.8,
    layers=((4, 2, 16), (3, 2, 32), (3, 1, 64), (3, 2, 96), (4, 1, 128)),
    schedule=Schedule(steps=40_000, rate=7e-3, weight_decay=0.05),
    faces=80,
    false_peaks=112,
    jitter=Jitter(shift=0.04, scale=0.07, roll=0.13),
    strength=0.5,
)
EYES = PatchPlan(
    name="eye net",
    side=40,
    span=1.1,
    layers=((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 1, 32), (3, 1, 64), (3, 1, 128)),
    schedule=Schedule(steps=10_000, rate=8e-3, weight_decay=0.05),
    faces=128,
    false_peaks=0,
    jitter=Jitter(shift=0.04, scale=0.07, roll=0.1),
    strength=0.5,
)
_MINING_VISITS = 3


def train_cascade(
    examples: Sequence[Example],
    work: Path,
    *,
    seed: int = 0,
    effort: float = 1.0,
    progress: ProgressCallback = no_progress,
) -> Cascade:
    """Train a model from nothing. `effort` scales the length of training.

    Checkpoints and finished nets are kept in the folder `work`, and a second call carries on from there.
    """
    corpus = _corpus([example for example in examples if not set_aside(example.labels)])
    torch.set_num_threads(
        1
    )  # Nets this small gain little from more, and the result would depend on their number.
    work.mkdir(exist_ok=True)
    digest = _digest(corpus)

    def step(
        name: str, plan: BankPlan | PatchPlan, new_task: Callable[[np.random.Generator], Task]
    ) -> Cascade:
        """Train one net unless that was done before, and return the bank with that net."""
        # A file's name depends on all that led to it, so other data or options never resume from it.
        digest.update(repr((plan, seed, effort)).encode())
        path = work / f"{name}-{digest.hexdigest()[:12]}.npz"
        if not path.exists():
            task = new_task(np.random.default_rng([seed, *name.encode()]))
            schedule = replace(plan.schedule, steps=math.ceil(plan.schedule.steps * effort))
            fit(task, schedule, seed, path.with_suffix(".pt"), progress)
            save_model(task.export(), path)
            path.with_suffix(".pt").unlink()
        model = load_model(path)
        assert isinstance(model, Cascade)
        return model

    model = step("bank", BANK, lambda rng: BankTask(corpus, BANK, rng))

    def verifier_task(plan: PatchPlan, rng: np.random.Generator) -> Task:
        false_peaks = mine(model.bank, corpus, math.ceil(_MINING_VISITS * effort), rng, progress)
        return PatchTask(model, corpus, plan, false_peaks, rng)

    stages = step("verifier", VERIFIER, partial(verifier_task, VERIFIER)).stages
    eyes = None
    if np.isfinite(corpus.annotations.eyes).all(axis=(1, 2)).sum() >= FEWEST_FACES:
        eyes = step("eyes", EYES, lambda rng: PatchTask(model, corpus, EYES, None, rng)).eyes
    stages += step("fine", FINE, partial(verifier_task, FINE)).stages
    bank = replace(model.bank, mean_faces=mean_faces(model.bank, corpus, np.random.default_rng(seed)))
    held_out = [example for example in examples if set_aside(example.labels)]
    return calibrate(Cascade(bank, stages, eyes), held_out, progress)


def _corpus(examples: Sequence[Example]) -> Corpus:
    """The corpus of these examples, if they are enough to train on."""
    faces = sum(int((~example.labels.crowd).sum()) for example in examples)
    if faces < FEWEST_FACES:
        raise InputError(
            f"the labels have {faces} faces to train on, and training needs at least {FEWEST_FACES}"
        )
    if not any(example.labels.rules.all_faces_labelled for example in examples):
        raise InputError("training needs a set in which every face is labelled, to take background from")
    return Corpus(examples)


def _digest(corpus: Corpus) -> "hashlib._Hash":
    """A hash of all pixels and labels."""
    digest = hashlib.sha256()
    for labels, grey in corpus.examples:
        for array in (grey, labels.boxes, labels.crowd, labels.keypoints):
            digest.update(array.tobytes())
        digest.update(repr((grey.shape, labels.rules.all_faces_labelled)).encode())
    return digest
