"""Training the four cascades of section 3.1."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from corrfd.detection.model import SearchOptions
from corrfd.errors import InputError
from corrfd.evaluation.detection import score_detections
from corrfd.evaluation.examples import Example, load_examples, set_aside
from corrfd.papers.popovici.boosting import GAUSSIAN, HAAR, Family, boost, votes
from corrfd.papers.popovici.cascade import Cascade
from corrfd.papers.popovici.model import PopoviciModel
from corrfd.papers.popovici.sampling import Bootstrap, face_windows
from corrfd.papers.popovici.window import FACE_HEIGHT, normalise
from corrfd.progress import ProgressCallback, no_progress

Stage = tuple[Family, int]

_EARLY, _LATE = (8, 16, 24, 40, 64), (96, 120, 144, 164, 180, 196, 208)
VARIANTS: dict[str, list[Stage]] = {
    "5HF": [(HAAR, size) for size in _EARLY],
    "12HF": [(HAAR, size) for size in _EARLY + _LATE],
    "12GF": [(GAUSSIAN, size) for size in _EARLY + _LATE],
    "5HF+12GF": [(HAAR, size) for size in _EARLY]
    + [(GAUSSIAN, size) for size in (24, 32, 48, 64, 80, 92, 104, 116, 128, 132, 140, 148)],
}
"""Each stage's kind and number of features. Those with 12 stages or more have the paper's 1,260 in all."""

FACES_PER_STAGE, NON_FACES_PER_STAGE = 40_000, 20_000
STAGE_RECALL = 0.993
ASYMMETRY = 2.0
_COPIES = 8
_FEWEST_FACES, _FEWEST_NON_FACES = 20, 100


def _grow(
    stages: Sequence[Stage],
    faces: np.ndarray,
    tuning_faces: np.ndarray,
    bootstrap: Bootstrap,
    rng: np.random.Generator,
) -> Iterator[Cascade]:
    """The cascade after each stage. It ends early if no non-faces are left to learn from.

    Both sets of faces are (N, PIXELS) uint8. Each threshold keeps `STAGE_RECALL` of the `tuning_faces`.
    """
    cascade = Cascade()
    positives, tuning = normalise(faces), normalise(tuning_faces)
    positive_scores, tuning_scores = np.zeros(len(positives)), np.zeros(len(tuning))
    for family, size in stages:
        negatives = normalise(bootstrap.accepted_by(cascade, NON_FACES_PER_STAGE))
        if len(negatives) < _FEWEST_NON_FACES:
            return
        drawn = rng.permutation(len(positives))[:FACES_PER_STAGE]
        windows = np.concatenate([positives[drawn], negatives])
        scores = np.concatenate(
            [positive_scores[drawn], votes(negatives, cascade.kernels, cascade.stumps).sum(axis=1)]
        )
        is_face = np.arange(len(windows)) < len(drawn)
        features, stumps = boost(windows, is_face, family, size, rng, scores=scores, asymmetry=ASYMMETRY)

        kernels = family.kernels(features)
        positive_scores += votes(positives, kernels, stumps).sum(axis=1)
        tuning_scores += votes(tuning, kernels, stumps).sum(axis=1)
        # Scores of few stumps take few values, so the threshold keeps clear of the last one that must pass.
        threshold = float(np.quantile(tuning_scores, 1 - STAGE_RECALL, method="lower")) - 1e-3
        cascade = cascade.extended(features, stumps, threshold)
        kept, tuning_kept = positive_scores >= threshold, tuning_scores >= threshold
        positives, positive_scores = positives[kept], positive_scores[kept]
        tuning, tuning_scores = tuning[tuning_kept], tuning_scores[tuning_kept]
        yield cascade


def _calibrate(cascade: Cascade, backgrounds: Sequence[Example]) -> PopoviciModel:
    """The model whose score is 0.5 at one false alarm in ten of these pictures."""
    model, request = PopoviciModel(cascade, 1.0), SearchOptions(FACE_HEIGHT, 0.0)
    score = score_detections(
        (e.labels, e.grey, model.search(e.grey, request).faces) for e in backgrounds
    ).threshold()
    return replace(model, even_evidence=max(score / (1 - score), 1.0))


def train_boosted_cascade(
    paths: Iterable[str | os.PathLike[str]],
    variant: str = "5HF+12GF",
    *,
    seed: int = 0,
    progress: ProgressCallback = no_progress,
) -> PopoviciModel:
    """Train one of `VARIANTS` on COCO folders. A tenth of the images sets the thresholds and the score."""
    if variant.upper() not in VARIANTS:
        raise InputError(f"variant must be one of {', '.join(VARIANTS)}, not {variant!r}")
    stages, rng = VARIANTS[variant.upper()], np.random.default_rng(seed)
    examples = load_examples(paths, progress)
    learning, tuning = ([e for e in examples if set_aside(e.labels) == aside] for aside in (False, True))
    progress("boosting stages", 0, len(stages))
    faces, tuning_faces = face_windows(learning, _COPIES, rng), face_windows(tuning, _COPIES, rng)
    if len(faces) < _FEWEST_FACES * _COPIES or not len(tuning_faces):
        raise InputError(
            f"too few faces: a cascade needs {_FEWEST_FACES} frontal ones from {FACE_HEIGHT:.0f} px high, "
            f"and some in the tenth of the images that is set aside; the labels have {len(faces) // _COPIES} "
            f"and {len(tuning_faces) // _COPIES}"
        )

    cascade = Cascade()
    bootstrap = Bootstrap([example for example in learning if example.labels.rules.all_faces_labelled], rng)
    for cascade in _grow(stages, faces, tuning_faces, bootstrap, rng):
        progress("boosting stages", len(cascade), len(stages))
    if not len(cascade):
        raise InputError("too little background: add images that have no face, or every face labelled")
    return _calibrate(cascade, [example for example in tuning if example.labels.rules.all_faces_labelled])
