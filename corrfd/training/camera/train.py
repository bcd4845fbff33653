"""From footage of one camera to a model file."""

import math
import os
from pathlib import Path

import numpy as np

from corrfd.detection.cascade import Cascade
from corrfd.detection.detector import Detector
from corrfd.detection.model import load_model, model_path, save_model
from corrfd.errors import InputError
from corrfd.files import check_output, protect_inputs
from corrfd.progress import ProgressCallback, no_progress
from corrfd.settings import Settings
from corrfd.sources import SeekableSource, open_source, source_name
from corrfd.training.camera.candidates import train_candidates
from corrfd.training.camera.labelled import coco_samples, is_coco, mot_samples, on_faces
from corrfd.training.camera.measure import Figures, best_threshold, cover, measure
from corrfd.training.camera.result import CameraResult
from corrfd.training.camera.samples import Sample, split
from corrfd.training.camera.scatter import scatter
from corrfd.training.camera.unlabelled import tracked_samples

_SCATTERED_FRAMES = 50
_FASTER = 0.85  # with as many errors, a model is a gain if it takes this share of the time


def train_for_camera(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    settings: Settings,
    *,
    labels: str | os.PathLike[str] | None = None,
    seed: int = 0,
    report: ProgressCallback = no_progress,
    overwrite: bool = False,
) -> CameraResult:
    """Adapt `settings.model` to one camera, and write the result to `output`.

    `source` is COCO labels, or a video or folder of frames. A video's `labels` are a MOTChallenge file.
    Without them it learns from the model's own confident tracks. Of the settings, `model`, `min_face` and
    `threshold` count. If nothing measures better than the model that it started from, that one is written.
    """
    protect_inputs(output, (source, labels or source, model_path(settings.model)))
    check_output(output, overwrite=overwrite)
    general = load_model(settings.model)
    if not isinstance(general, Cascade) or not general.stages:
        raise InputError(
            f"the model '{settings.model}' has no verifier to train for a camera: start from 'faces'"
        )
    min_face = settings.min_face

    def detector(model: Cascade) -> Detector:
        return Detector(model, min_face, settings.threshold)

    labelled = labels is not None or is_coco(source)
    samples, notes = _read(source, labels, settings, report), []
    if labelled:
        name = str(labels or source)
        samples, redrawn = on_faces(samples, detector(general), name, report)
        notes += ["The boxes were redrawn from forehead to chin, as the model gives them."] * redrawn
        parts = split(samples, min_face, f"{name} labels")
    else:
        parts = split(samples, min_face, f"the confident tracks in {source_name(source)} give")

    rng = np.random.default_rng(seed)
    models = [general, *train_candidates(general, parts.learn, min_face, rng, report)]
    detectors = list(map(detector, models))
    figures = measure(detectors, parts.held, report)
    coverage = cover(
        detectors, scatter(parts.held, _SCATTERED_FRAMES, min_face, rng), _SCATTERED_FRAMES, report
    )
    winner = choose(figures, [coverage.keeps_up(n) for n in range(len(models))])
    shown = winner or min(range(1, len(models)), key=lambda n: figures[n].errors)
    if not coverage.keeps_up(shown):
        notes.append(
            "The best try found too few of them, in all or in some part of the frame or at some size."
        )
    elif not winner and figures[shown].errors < figures[0].errors:
        notes.append("The best try differs by too little to tell from chance.")
    if labelled:
        (old, before), (new, after) = (best_threshold(detectors[n], parts.held) for n in (0, shown))
        notes.append(
            f"At each one's best threshold: {before} errors before ({old:.4g}), {after} after ({new:.4g})."
        )

    save_model(models[winner], output, overwrite=overwrite)
    found = coverage.found.sum(axis=1).tolist()
    scattered = found[0], found[shown], len(coverage.places)
    return CameraResult(
        Path(output),
        winner > 0,
        settings,
        *parts.parts(),
        figures[0],
        figures[shown],
        scattered,
        labelled,
        tuple(notes),
    )


def choose(figures: list[Figures], covers: list[bool]) -> int:
    """The model to keep, of the general one (0) and then candidates from the quickest.

    A slower candidate has to make clearly fewer errors: by more than the square root of their number.
    """
    general = figures[0]
    gains = [
        n
        for n, own in enumerate(figures)
        if n and covers[n]
        if own.errors < general.errors - math.sqrt(general.errors)
        or (own.errors <= general.errors and own.milliseconds <= _FASTER * general.milliseconds)
    ]
    fewest = min((figures[n].errors for n in gains), default=0)
    return next((n for n in gains if figures[n].errors <= fewest + math.sqrt(figures[n].errors)), 0)


def _read(
    source: str | os.PathLike[str],
    labels: str | os.PathLike[str] | None,
    settings: Settings,
    report: ProgressCallback,
) -> list[Sample]:
    if labels is None and is_coco(source):
        return coco_samples(Path(source), settings.min_face, report)
    if Path(source).suffix.lower() == ".json":
        raise InputError(f"{source} holds its own labels: a MOTChallenge file goes with a video")
    with open_source(source) as footage:
        if not isinstance(footage, SeekableSource):
            raise InputError(
                f"{footage.name} is live: record a minute of it with people in view, and train on that"
            )
        if labels is not None:
            return mot_samples(footage, labels, settings.min_face, report)
        return tracked_samples(footage, settings, report)
