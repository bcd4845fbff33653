"""`corrfd eval`: score a model or a tracker on labelled data."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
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
from corrfd.cli.progress import ProgressBar
from corrfd.cli.status import say
from corrfd.errors import InputError
from corrfd.settings import Settings

Figures = dict[str, Any]
"""One set's result: its name under "set", and then its figures by name."""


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
    overrides = {"match_iou": iou, "false_alarms": false_alarms}
    image_options = {
        "--iou": iou,
        "--false-alarms": false_alarms,
        "--set-aside": set_aside or None,
        "--plots": plots,
    }

    def score(path: Path) -> Iterator[Figures]:
        if path.is_file() and path.suffix.lower() not in (".json", ".txt", ".csv", ".tsv"):
            raise InputError(f"{path} is not a label file: give the .json or .txt file, or its folder")
        if sequences := otb_sequences(path.parent if path.name == OTB_LABELS else path):
            _refuse_options(image_options | {"--tracks": tracks}, path, "OTB labels")
            yield from _score_sequences(sequences, settings)
        elif path.suffix.lower() != ".json" and mot_labels(path):
            _refuse_options(image_options, path, "MOTChallenge labels")
            with ProgressBar("frames") as progress:
                result = evaluate_mot(path, settings, tracks, progress=progress)
            yield {"set": path.resolve().name, **asdict(result)}
        else:
            for file in label_sets(path):
                _refuse_options({"--tracks": tracks}, path, "COCO labels")
                yield _score_images(file, settings, overrides, set_aside, plots, overwrite)

    for path in paths:
        for figures in score(path):
            click.echo(json.dumps(figures) if as_json else _as_text(figures))


def _refuse_options(options: dict[str, Any], path: Path, kind: str) -> None:
    """Raise InputError if any of these options was given, since it would be ignored for this kind of data."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{given[0]} does not apply to {path}, which holds {kind}")


def _score_sequences(sequences: list[Path], settings: Settings) -> Iterator[Figures]:
    """The figures of each OTB sequence, and then their mean if there are several."""
    from corrfd.evaluation.single_target import evaluate_otb

    aucs = []
    for sequence in sequences:
        with ProgressBar("frames") as progress:
            figures = asdict(evaluate_otb(sequence, settings, progress=progress))
        aucs.append(figures["auc"])
        yield {"set": figures.pop("name"), **figures}
    if len(aucs) > 1:
        yield {"set": "mean", "auc": sum(aucs) / len(aucs)}


def _score_images(
    file: Path,
    settings: Settings,
    overrides: dict[str, Any],
    only_set_aside: bool,
    plots: Path | None,
    overwrite: bool,
) -> Figures:
    """The figures of one COCO file. Those `overrides` that are not None replace the file's own rules."""
    from corrfd.detection.detector import Detector
    from corrfd.evaluation.examples import set_aside
    from corrfd.evaluation.images import evaluate_images, summarise
    from corrfd.evaluation.sheets import error_sheet, recall_curve
    from corrfd.export import save_snapshot
    from corrfd.files import check_output
    from corrfd.labels.sets import read_labels

    name = file.resolve().parent.name if file.name == "labels.json" else file.stem
    images = [image for image in read_labels(file) if not only_set_aside or set_aside(image)]
    if not images:
        raise InputError(f"{file} has no images to score")
    rules = replace(images[0].rules, **{key: value for key, value in overrides.items() if value is not None})
    images = [replace(image, rules=rules) for image in images]

    drawings: dict[Path, Callable[..., Any]] = {}
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
        drawings[plots / f"{name}-errors.png"] = partial(error_sheet, threshold=settings.threshold)
        if rules.all_faces_labelled:
            drawings[plots / f"{name}-recall.png"] = recall_curve
    for path in drawings:
        check_output(path, overwrite=overwrite)

    if not rules.all_faces_labelled:
        say(f"{file} does not label all faces, so no false alarms are counted")
    with ProgressBar() as progress:
        scores, seconds = evaluate_images(Detector.from_settings(settings), images, progress=progress)
    for path, draw in drawings.items():
        save_snapshot(path, draw(scores), overwrite=overwrite)
    return {"set": name, **summarise(scores, settings.threshold), "milliseconds": 1000 * seconds}


def _as_text(figures: Figures) -> str:
    """The set's name, and below it a line for each figure."""
    lines, width = [figures["set"]], max(map(len, figures)) + 2
    for key, value in list(figures.items())[1:]:
        shown = f"{value:.3f}" if isinstance(value, float) else value
        lines.append(f"  {key.replace('_', ' '):<{width}}{shown}")
    return "\n".join(lines)
