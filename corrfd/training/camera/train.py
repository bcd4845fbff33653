"""From footage of one camera to a model file."""

import os
from pathlib import Path

from corrfd.detection.cascade import Cascade
from corrfd.detection.model import load_model, save_model
from corrfd.errors import InputError
from corrfd.files import check_output
from corrfd.settings import Settings
from corrfd.training.camera.result import CameraResult
from corrfd.training.corpus import Report


def train_for_camera(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    settings: Settings,
    *,
    labels: str | os.PathLike[str] | None = None,
    seed: int = 0,
    report: Report = lambda description, done, total: None,
    overwrite: bool = False,
) -> CameraResult:
    """Adapt `settings.model` to one camera, and write the result to `output`."""
    check_output(output, overwrite=overwrite)
    general = load_model(settings.model)
    if not isinstance(general, Cascade):
        raise InputError(f"the model '{settings.model}' cannot be trained for a camera: start from 'faces'")
    save_model(general, output, overwrite=overwrite)
    return CameraResult(Path(output), improved=False)
