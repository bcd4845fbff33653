"""Training for one camera, measured on the people of video/door that it did not train on.

    python benchmarks/camera.py DATA

It trains on the first 357 frames, with and without their labels, and measures from the first frame in which
none of their people is left. Each model's errors are counted at the default threshold, and at the one that is
best for it on those very frames.
"""

import tempfile
import time
from pathlib import Path

import click
import cv2
import numpy as np

from corrfd import Detector, open_source
from corrfd.detection.model import load_model
from corrfd.evaluation.images import evaluate_images
from corrfd.images import to_grey
from corrfd.labels import read_coco, read_mot
from corrfd.settings import Settings
from corrfd.training.camera import train_for_camera
from corrfd.training.camera.frames import LabelledFrame
from corrfd.training.camera.measure import measure

TRAINING_FRAMES = 357


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=3, help="How many times to train each way.")
def main(data: Path, seeds: int) -> None:
    cv2.setNumThreads(1)
    door, settings = data / "video" / "door", Settings()
    truth = read_mot(door / "gt.txt")
    trained_on = np.isin(truth.ids, truth.ids[truth.frames < TRAINING_FRAMES])
    first = truth.frames[trained_on].max() + 1
    unsure = truth.ignored | (truth.boxes[:, 3] < settings.min_face)

    with tempfile.TemporaryDirectory() as name, open_source(door / "video.mp4") as video:
        folder, samples = Path(name), []
        (folder / "frames").mkdir()
        for frame in video:
            grey, rows = to_grey(frame.image), truth.frames == frame.index
            if frame.index < TRAINING_FRAMES:
                cv2.imwrite(str(folder / "frames" / f"{frame.index:04}.bmp"), grey)
            elif frame.index >= first:
                samples.append(LabelledFrame(grey, truth.boxes[rows], unsure[rows], truth.ids[rows]))
        table = np.column_stack(
            [truth.frames + 1, truth.ids, np.add(truth.boxes, (1, 1, 0, 0)), ~truth.ignored]
        )
        np.savetxt(folder / "gt.txt", table[truth.frames < TRAINING_FRAMES], "%g", ",")

        models = {"general": load_model("faces")}
        for way, labels in (("labelled", folder / "gt.txt"), ("unlabelled", None)):
            for seed in range(seeds):
                started = time.process_time()
                model = folder / f"{way}-{seed}.npz"
                result = train_for_camera(folder / "frames", model, settings, labels=labels, seed=seed)
                click.echo(f"{way}, seed {seed}: {time.process_time() - started:.1f} s\n{result}\n", err=True)
                models[f"{way}, seed {seed}"] = load_model(model)

    people = np.concatenate([sample.people[~sample.unsure] for sample in samples])
    click.echo(f"{len(people)} faces of {len(set(people))} new people in {len(samples)} frames\n")
    click.echo(
        "| Model | Misses | False alarms | Errors | Fewest errors (threshold) | Errors of the bank alone |"
    )
    click.echo("|---" * 6 + "|")
    for name, candidate in models.items():
        own = measure(candidate, samples, settings)
        fewest = f"{own.fewest_errors} ({own.best_threshold:.3f})"
        click.echo(
            f"| {name} | {own.misses} | {own.false_alarms} | {own.errors} | {fewest} | {own.bank_errors} |"
        )
    wild = read_coco(data / "test" / "wild")
    click.echo("\nAway from the door, recall on test/wild:")
    for name in ("general", "labelled, seed 0", "unlabelled, seed 0"):
        click.echo(f"{name}: {evaluate_images(Detector(models[name]), wild)[0].recall():.3f}")


if __name__ == "__main__":
    main()
