"""`corrfd train`: adapt a model to one camera, or train one from scratch."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from corrfd.cli.options import checked_settings, min_face_option, model_option, overwrite_option
from corrfd.cli.progress import ProgressBar
from corrfd.cli.status import say
from corrfd.errors import InputError
from corrfd.progress import ProgressCallback

if TYPE_CHECKING:
    from corrfd.detection.model import Model

_POSITIVE = click.FloatRange(1e-6, 1e6)


@click.command()
@click.argument("paths", metavar="DATA...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The model file to write."
)
@click.option(
    "--design",
    metavar="NAME",
    help="Train from scratch: faces (needs PyTorch); a filter of the design matched, sdf, mvsdf, mace, otf,"
    " umace, mach, asef or mosse; or the cascade 5HF, 12HF, 12GF or 5HF+12GF.",
)
@click.option("--labels", type=click.Path(exists=True, dir_okay=False), help="A video's MOTChallenge file.")
@model_option
@min_face_option
@click.option(
    "--method",
    type=click.Choice(["ncc", "psr"]),
    help="Train Teli's bank for faces, with this way to pick a peak.  [default: ncc, if eyes are labelled]",
)
@click.option("--category", metavar="NAME", help="The COCO category that one filter learns.")
@click.option("--sigma", type=_POSITIVE, help="The width of one filter's peak, in its samples (asef, mosse).")
@click.option("--regulariser", type=_POSITIVE, help="One filter's lambda (umace, mach, asef, mosse).")
@click.option("--alpha", type=click.FloatRange(0, 1), help="Takes one otf filter from mvsdf to mace.")
@click.option(
    "--effort",
    type=click.FloatRange(0.001, 100),
    default=1.0,
    help="Scales the length of training for faces.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@overwrite_option
def train(
    paths: tuple[Path, ...],
    output: Path,
    design: str | None,
    labels: str | None,
    model: str,
    min_face: float,
    method: str | None,
    effort: float,
    seed: int,
    overwrite: bool,
    **filter_options: Any,
) -> None:
    """Train a model for one camera, or from scratch.

    Without --design, DATA is a video or COCO labels from one setting, and --model is adapted to it.
    With --design, DATA is COCO files, or folders of them. A filter design gives one filter for any
    object, or Teli's bank if the labels are of faces with eyes.
    """
    from corrfd.detection.model import save_model
    from corrfd.files import check_output, protect_inputs
    from corrfd.labels.sets import label_sets
    from corrfd.papers.designs import DESIGNS

    filter_options = {name: value for name, value in filter_options.items() if value is not None}
    if filter_options and (method or str(design).lower() not in DESIGNS):
        raise InputError(
            f"--{next(iter(filter_options))} needs a filter design such as mosse, and no --method"
        )
    if design is None:
        from corrfd.training.camera import train_for_camera

        if len(paths) > 1:
            raise InputError(
                "training for one camera takes one video or label file; from scratch, give --design"
            )
        with ProgressBar() as progress:
            settings = checked_settings({"model": model, "min_face": min_face})
            result = train_for_camera(
                paths[0], output, settings, labels=labels, seed=seed, progress=progress, overwrite=overwrite
            )
        click.echo(result)
        return
    if labels:
        raise InputError("--labels goes with a video, and --design with COCO labels: give one of the two")
    protect_inputs(output, [file for path in paths for file in label_sets(path)])
    check_output(output, overwrite=overwrite)
    with ProgressBar() as progress:
        if design.lower() in DESIGNS and not method and (filter_options or not _has_eyes(paths)):
            from corrfd.papers.objects import train_object_from_labels

            trained: Model = train_object_from_labels(
                paths, design, seed=seed, progress=progress, **filter_options
            )
        else:
            work_folder = output.with_name(f"{output.name}.work")
            trained = _from_scratch(design, paths, work_folder, method or "ncc", effort, seed, progress)
    save_model(trained, output, overwrite=overwrite)
    say(f"wrote {output}" + (", one filter for the labelled object" if trained.kind == "object" else ""))


def _has_eyes(paths: tuple[Path, ...]) -> bool:
    """True if any box of the labels has both its eyes marked."""
    import numpy as np

    from corrfd.labels import read_coco
    from corrfd.labels.sets import label_sets

    images = (image for path in paths for file in label_sets(path) for image in read_coco(file))
    return any(np.isfinite(image.keypoints[:, :2]).all(axis=(1, 2)).any() for image in images)


def _from_scratch(
    design: str,
    paths: tuple[Path, ...],
    work_folder: Path,
    method: str,
    effort: float,
    seed: int,
    progress: ProgressCallback,
) -> "Model":
    """Train the kind of model that `design` names. Only "faces" keeps checkpoints in `work_folder`."""
    from corrfd.evaluation.examples import load_examples
    from corrfd.papers.designs import DESIGNS
    from corrfd.papers.popovici import training as popovici
    from corrfd.papers.teli import training as teli

    if design.lower() in (name.lower() for name in DESIGNS):
        return teli.train_bank(paths, design, method=method, seed=seed, progress=progress)
    if design.upper() in popovici.VARIANTS:
        return popovici.train_boosted_cascade(paths, design, seed=seed, progress=progress)
    if design.lower() != "faces":
        raise InputError(
            f"--design must be one of {', '.join(['faces', *DESIGNS, *popovici.VARIANTS])}, not {design!r}"
        )
    if not find_spec("torch"):
        raise InputError('--design faces needs PyTorch: in corrfd\'s folder, run  pip install ".[train]"')
    from corrfd.training.recipe import train_cascade

    return train_cascade(
        load_examples(paths, progress), work_folder, seed=seed, effort=effort, progress=progress
    )
