"""`corrfd eval`: score a model or a tracker on labelled data."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from corrfd.cli.options import (
    checked_settings,
    min_face_option,
    model_option,
    overwrite_option,
    threshold_option,
    tracker_options,
)
from corrfd.cli.progress import Progress, with_progress
from corrfd.errors import InputError
from corrfd.settings import Settings

Figures = dict[str, Any]


@click.command("eval")
@click.argument(
    "paths", metavar="DATA...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@model_option
@min_face_option
@threshold_option
@tracker_options
@click.option(
    "--iou",
    type=click.FloatRange(0, 1, min_open=True),
    help="Overlap of a match in an image. [default: the labels' match_iou, or 0.4]",
)
@click.option(
    "--false-alarms",
    type=click.IntRange(0),
    help="False alarms in all at which recall is read. [default: the labels' false_alarms,"
    " or one per ten images]",
)
@click.option(
    "--set-aside", is_flag=True, help="Score only the tenth of the images that training leaves out."
)
@click.option(
    "--tracks",
    type=click.Path(exists=True, dir_okay=False),
    help="Score this MOTChallenge file instead of tracking.",
)
@click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each set's recall curve and its sheet of worst misses and false alarms.",
)
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each set.")
@overwrite_option
def evaluate(
    paths: tuple[Path, ...],
    iou: float | None,
    false_alarms: int | None,
    set_aside: bool,
    tracks: str | None,
    plots: Path | None,
    as_json: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Score on labelled images or video.

    DATA is a COCO file or a folder with labels.json (recall), OTB sequences (AUC), or a MOTChallenge
    gt.txt or its folder (IDF1). A folder of COCO or OTB folders is scored one by one.
    """
    from corrfd.evaluation.identities import evaluate_mot, mot_labels
    from corrfd.evaluation.single_target import OTB_LABELS, otb_sequences
    from corrfd.labels.sets import label_sets

    settings = checked_settings(options)

    for_images = {
        "--iou": iou,
        "--false-alarms": false_alarms,
        "--set-aside": set_aside or None,
        "--plots": plots,
    }

    def refuse(options: dict[str, Any], path: Path, kind: str) -> None:
        if given := [name for name, value in options.items() if value is not None]:
            raise InputError(f"{given[0]} does not apply to {path}, which holds {kind}")

    def score(path: Path) -> Iterator[Figures]:
        if path.is_file() and path.suffix.lower() not in (".json", ".txt", ".csv", ".tsv"):
            raise InputError(f"{path} is not a label file: give the .json or .txt file, or its folder")
        if sequences := otb_sequences(path.parent if path.name == OTB_LABELS else path):
            refuse(for_images | {"--tracks": tracks}, path, "OTB labels")
            yield from _sequences(sequences, settings)
        elif path.suffix.lower() != ".json" and mot_labels(path):
            refuse(for_images, path, "MOTChallenge labels")
            with Progress(path.name, unit="frames") as progress:
                result = evaluate_mot(path, settings, tracks, on_frame=progress.advance)
            yield {"set": path.resolve().name, **asdict(result)}
        else:
            for file in label_sets(path):
                refuse({"--tracks": tracks}, path, "COCO labels")
                yield _images(file, settings, iou, false_alarms, set_aside, plots, overwrite)

    for path in paths:
        for figures in score(path):
            click.echo(json.dumps(figures) if as_json else _as_text(figures))


def _sequences(sequences: list[Path], settings: Settings) -> Iterator[Figures]:
    from corrfd.evaluation.single_target import evaluate_otb

    aucs = []
    for sequence in sequences:
        with Progress(sequence.name, unit="frames") as progress:
            figures = asdict(evaluate_otb(sequence, settings, on_frame=progress.advance))
        aucs.append(figures["auc"])
        yield {"set": figures.pop("name"), **figures}
    if len(aucs) > 1:
        yield {"set": "mean", "auc": sum(aucs) / len(aucs)}


def _images(
    file: Path,
    settings: Settings,
    iou: float | None,
    false_alarms: int | None,
    only_aside: bool,
    plots: Path | None,
    overwrite: bool,
) -> Figures:
    from corrfd.detection.detector import Detector
    from corrfd.evaluation.examples import set_aside
    from corrfd.evaluation.images import evaluate_images, summarise
    from corrfd.evaluation.sheets import error_sheet, recall_curve
    from corrfd.export import save_snapshot
    from corrfd.files import check_output
    from corrfd.labels.sets import read_labels

    name = file.resolve().parent.name if file.name == "labels.json" else file.stem
    images = [image for image in read_labels(file) if not only_aside or set_aside(image)]
    if not images:
        raise InputError(f"{file} has no images to score")
    if not images[0].rules.all_faces_labelled and (plots or false_alarms is not None):
        raise InputError(f"--plots and --false-alarms need every face labelled, which {file} does not have")
    pictures = {}
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
        pictures = {plots / f"{name}-recall.png": recall_curve, plots / f"{name}-errors.png": error_sheet}
    for path in pictures:
        check_output(path, overwrite=overwrite)

    outcome, seconds = evaluate_images(Detector.from_settings(settings), with_progress(images, name), iou)
    if false_alarms is not None:
        outcome = replace(outcome, allowed_false_alarms=false_alarms)
    for path, draw in pictures.items():
        save_snapshot(path, draw(outcome, outcome.allowed_false_alarms or 0), overwrite=overwrite)
    return {"set": name, **summarise(outcome, settings.threshold), "milliseconds": 1000 * seconds}


def _as_text(figures: Figures) -> str:
    lines = [figures["set"]]
    for key, value in list(figures.items())[1:]:
        lines.append(f"  {key.replace('_', ' '):<34}{f'{value:.3f}' if isinstance(value, float) else value}")
    return "\n".join(lines)
