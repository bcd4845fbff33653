"""Training the four cascades of Popovici's section 3.1 from labelled images."""

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from corrfd.detection.model import SearchOptions
from corrfd.errors import InputError
from corrfd.evaluation.detection import IMAGES_PER_FALSE_ALARM, score_detections
from corrfd.evaluation.examples import Example, load_examples, set_aside
from corrfd.papers.popovici.boosting import GAUSSIAN, HAAR, FeatureFamily, boost, votes
from corrfd.papers.popovici.cascade import BoostedCascade
from corrfd.papers.popovici.model import PopoviciModel
from corrfd.papers.popovici.sampling import NegativeMiner, face_windows
from corrfd.papers.popovici.window import FACE_HEIGHT, normalise
from corrfd.progress import ProgressCallback, no_progress

StageSpec = tuple[FeatureFamily, int]
"""A stage's kind of feature, and how many it selects."""

_EARLY, _LATE = (8, 16, 24, 40, 64), (96, 120, 144, 164, 180, 196, 208)
VARIANTS: dict[str, list[StageSpec]] = {
    "5HF": [(HAAR, size) for size in _EARLY],
    "12HF": [(HAAR, size) for size in _EARLY + _LATE],
    "12GF": [(GAUSSIAN, size) for size in _EARLY + _LATE],
    "5HF+12GF": [(HAAR, size) for size in _EARLY]
    + [(GAUSSIAN, size) for size in (24, 32, 48, 64, 80, 92, 104, 116, 128, 132, 140, 148)],
}
"""The stages of each variant. Variants with 12 stages or more have the paper's 1,260 features in all."""

FACES_PER_STAGE, NON_FACES_PER_STAGE = 40_000, 20_000
STAGE_RECALL = 0.993  # the share of faces that each stage lets through
ASYMMETRY = 2.0  # the cost of a missed face, in false alarms
_COPIES = 8  # jittered windows of each face
_MIN_FACES, _MIN_NON_FACES = 20, 100


def _train_stages(
    stages: Sequence[StageSpec],
    faces: np.ndarray,
    tuning_faces: np.ndarray,
    miner: NegativeMiner,
    rng: np.random.Generator,
) -> Iterator[BoostedCascade]:
    """Yield the cascade after each new stage. Training ends early if no non-faces are left to learn from.

    Both sets of faces are (N, PIXELS) uint8. Each threshold keeps `STAGE_RECALL` of the `tuning_faces`.
    """
    cascade = BoostedCascade()
    positives, tuning = normalise(faces), normalise(tuning_faces)
    positive_scores, tuning_scores = np.zeros(len(positives)), np.zeros(len(tuning))
    for family, size in stages:
        negatives = normalise(miner.accepted_by(cascade, NON_FACES_PER_STAGE))
        if len(negatives) < _MIN_NON_FACES:
            return
        drawn = rng.permutation(len(positives))[:FACES_PER_STAGE]
        windows = np.concatenate([positives[drawn], negatives])
        negative_scores = votes(negatives, cascade.kernels, cascade.stumps).sum(axis=1)
        scores = np.concatenate([positive_scores[drawn], negative_scores])
        is_face = np.arange(len(windows)) < len(drawn)
        features, stumps = boost(windows, is_face, family, size, rng, scores=scores, asymmetry=ASYMMETRY)

        kernels = family.kernels(features)
        positive_scores += votes(positives, kernels, stumps).sum(axis=1)
        tuning_scores += votes(tuning, kernels, stumps).sum(axis=1)
        # Many faces tie on a score, so the threshold is put just below the lowest one that must pass.
        threshold = float(np.quantile(tuning_scores, 1 - STAGE_RECALL, method="lower")) - 1e-3
        cascade = cascade.with_stage(features, stumps, threshold)
        kept, tuning_kept = positive_scores >= threshold, tuning_scores >= threshold
        positives, positive_scores = positives[kept], positive_scores[kept]
        tuning, tuning_scores = tuning[tuning_kept], tuning_scores[tuning_kept]
        yield cascade


def _calibrate(cascade: BoostedCascade, backgrounds: Sequence[Example]) -> PopoviciModel:
    """Make the model whose score of 0.5 gives one false alarm in ten of these images."""
    model, options = PopoviciModel(cascade, 1.0), SearchOptions(FACE_HEIGHT, 0.0)
    scores = score_detections((e.labels, e.grey, model.search(e.grey, options).faces) for e in backgrounds)
    score = scores.threshold(len(backgrounds) // IMAGES_PER_FALSE_ALARM)
    return PopoviciModel(cascade, max(score / (1 - score), 1.0))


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
    if len(faces) < _MIN_FACES * _COPIES or not len(tuning_faces):
        raise InputError(
            f"too few faces: a cascade needs {_MIN_FACES} frontal ones from {FACE_HEIGHT:.0f} px high, "
            f"and some in the tenth of the images that is set aside; the labels have {len(faces) // _COPIES} "
            f"and {len(tuning_faces) // _COPIES}"
        )

    cascade = BoostedCascade()
    miner = NegativeMiner([example for example in learning if example.labels.rules.all_faces_labelled], rng)
    for cascade in _train_stages(stages, faces, tuning_faces, miner, rng):
        progress("boosting stages", len(cascade), len(stages))
    if not len(cascade):
        raise InputError("too little background: add images that have no face, or every face labelled")
    return _calibrate(cascade, [example for example in tuning if example.labels.rules.all_faces_labelled])
