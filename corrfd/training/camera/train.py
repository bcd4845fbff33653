"""Turns the footage of one camera into a model file."""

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
from corrfd.training.camera.filters import adapt
from corrfd.training.camera.frames import LabelledFrame, split
from corrfd.training.camera.labelled import coco_frames, is_coco, mot_frames, on_faces
from corrfd.training.camera.measure import measure
from corrfd.training.camera.result import CameraResult
from corrfd.training.camera.unlabelled import tracked_frames


def train_for_camera(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    settings: Settings,
    *,
    labels: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: ProgressCallback = no_progress,
    overwrite: bool = False,
) -> CameraResult:
    """Adapt a model to one camera, and write it to a file.

    If the adapted model measures no better on held-out frames, the one that it started from is written.

    Parameters
    ----------
    source : str or path
        COCO labels, or a video or folder of frames.
    output : str or path
        The model file to write.
    settings : Settings
        `model` is the model to start from. Give `min_face` and `threshold` as you will use them.
    labels : str or path, optional
        A video's MOTChallenge file. Without one, the model learns from its own confident tracks.
    seed : int, default 0
    progress : callable, optional
        Called with a description, the work done and the work in all. It may raise in order to cancel.
    overwrite : bool, default False
        Whether `output` may be replaced.

    Returns
    -------
    CameraResult

    Raises
    ------
    InputError
        If the source is live or has too few faces, the labels do not fit it, or the model has no verifier.
    OutputError
        If `output` exists, is one of the inputs, or cannot be written.

    Examples
    --------
    >>> result = train_for_camera("demo", "demo.npz", Settings(min_face=80))
    >>> result.output.exists(), result.measured_on.faces > 30
    (True, True)
    """
    protect_inputs(output, (source, labels or source, model_path(settings.model)))
    check_output(output, overwrite=overwrite)
    general, min_face = load_model(settings.model), settings.min_face
    if not isinstance(general, Cascade) or not general.stages:
        raise InputError(
            f"the model '{settings.model}' has no verifier to train for a camera: start from 'faces'"
        )

    labelled, redrawn = labels is not None or is_coco(source), False
    frames = _read(source, labels, settings, progress)
    if labelled:
        frames, redrawn = on_faces(frames, Detector(general, min_face), str(labels or source), progress)
    origin = (
        f"{labels or source} labels" if labelled else f"the confident tracks in {source_name(source)} give"
    )
    parts = split(frames, min_face, origin)

    adapted = adapt(general, parts.training, min_face, np.random.default_rng(seed), progress)
    before, after = (measure(model, parts.held_out, settings, progress) for model in (general, adapted))
    result = CameraResult(Path(output), settings, *parts.sizes(), before, after, labelled, redrawn)
    save_model(adapted if result.improved else general, output, overwrite=overwrite)
    return result


def _read(
    source: str | os.PathLike[str],
    labels: str | os.PathLike[str] | None,
    settings: Settings,
    progress: ProgressCallback,
) -> list[LabelledFrame]:
    if labels is None and is_coco(source):
        return coco_frames(Path(source), settings.min_face, progress)
    if Path(source).suffix.lower() == ".json":
        raise InputError(f"{source} holds its own labels: a MOTChallenge file goes with a video")
    with open_source(source) as footage:
        if not isinstance(footage, SeekableSource):
            raise InputError(
                f"{footage.name} is live: record a minute of it with people in view, and train on that"
            )
        if labels is not None:
            return mot_frames(footage, labels, settings.min_face, progress)
        return tracked_frames(footage, settings, progress)
