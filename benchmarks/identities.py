"""Prints the figures of docs/identities.md and of the descriptor's card, in about a minute of one core.

python benchmarks/identities.py DATA [videos] [returns] [cuts] [time] [descriptor]
"""

import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice, permutations
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import cv2
import numpy as np

from corrfd import Box, FaceTracker, Settings, open_source
from corrfd.appearance.descriptor import SURELY_DIFFERENT, SURELY_SAME, describe, similarity
from corrfd.evaluation.identities import people_score, track_faces
from corrfd.evaluation.returns import fresh_return_rates, return_rates
from corrfd.labels import read_coco, read_mot
from corrfd.sources import read_image
from corrfd.tracking.faces.cuts import CutDetector
from corrfd.tracking.faces.frame_update import FrameUpdate
from corrfd.tracking.faces.person import Person
from corrfd.tracking.filter.sampling import FrameSampler


def videos(data: Path) -> None:
    """People IDF1, recall and mixed identities."""
    for name, every in ("door", 1), ("street", 1), ("door", 6), ("door", 15), ("door", 30):
        tracks, _ = track_faces(data / "video" / name / "video.mp4", Settings(), every=every)
        score = people_score(read_mot(data / "video" / name / "gt.txt"), tracks, every=every)
        print(f"{name}, {30 // every} a second: IDF1 {score.idf1:.3f}, recall {score.recall:.3f},", end=" ")
        print(f"mixed {score.mixed}")


def returns(data: Path) -> None:
    """How often a face that takes another's place gets its identity."""
    studio = read_coco(data / "test/studio")
    rates = return_rates(read_coco(data / "test/pose"), studio) | fresh_return_rates(studio)
    for name, outcomes in rates.items():
        by_pause = ", ".join(
            f"{sum(kept)} of {len(kept)} after {pause} s" for pause, kept in outcomes.items()
        )
        print(f"{name}: {np.concatenate(list(outcomes.values())).mean():.3f} ({by_pause})")


def cuts(data: Path) -> None:
    """Cuts between all pairs of the object sequences, plain and under overlays, and false cuts."""
    shots = []
    for path in sorted(data.glob("video/objects/*/video.mp4")):
        with open_source(path) as source:
            shots.append([cv2.resize(frame.image, (640, 360)) for frame in islice(source, 40, 43)])
    for overlay in "plain", "bars", "banner and logo", "bars, banner and logo":
        dressed = [[FrameSampler(_with_overlay(image, overlay)) for image in shot] for shot in shots]
        found = [list(map(CutDetector().is_cut, a + b)) for a, b in permutations(dressed, 2)]
        print(f"cuts, {overlay}: {sum(any(calls[3:5]) for calls in found)} of {len(found)}")
    for path in sorted(data.glob("video/tracking/*/video.*")):
        detector = CutDetector()
        with open_source(path) as source:
            print(
                f"cuts in {path.parent.name}:",
                [f.index for f in source if detector.is_cut(FrameSampler(f.image))],
            )


def _with_overlay(image: np.ndarray, overlay: str) -> np.ndarray:
    image = image.copy()
    if "bars" in overlay:
        image = cv2.copyMakeBorder(cv2.resize(image, (202, 360)), 0, 0, 219, 219, cv2.BORDER_CONSTANT)
    if "banner" in overlay:
        image[285:345] = 220
        cv2.putText(image, "THE NEWS AT NINE", (20, 330), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (90, 20, 20), 3)
        cv2.circle(image, (580, 45), 25, (255, 255, 255), 6)
    return image


def appearance_time(data: Path) -> None:
    """What describing and comparing faces adds to the processor time of a frame."""
    spent = [0.0]

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start, result = time.thread_time(), method(*arguments)
            spent[0] += time.thread_time() - start
            return result

        return call

    for path in "video/door/video.mp4", "video/clips/four-people-720p.mp4", "video/clips/webcam-book.mkv":
        tracker, rows = FaceTracker(), []
        with open_source(data / path) as source, ExitStack() as patches:
            for owner, name in (FrameUpdate, "_describe"), (FrameUpdate, "_evidence"), (Person, "add_look"):
                patches.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
            for frame in source:
                spent[0], start = 0.0, time.thread_time()
                tracker.update(frame.image, frame.time)
                rows.append((total := time.thread_time() - start, total - spent[0]))
        whole, without = np.median(rows, axis=0)
        print(f"{path}: median {whole * 1e3:.2f} ms, appearance adds {whole / without - 1:.1%}")


def descriptor(data: Path) -> None:
    """The descriptor alone, on pairs of still pictures."""
    for name, field in ("people/test", "person"), ("test/close-ups", "group"):
        images = read_coco(data / name)
        rows = np.concatenate([describe(read_image(image.path), [Box(*image.boxes[0])]) for image in images])
        labels = np.array([image.category(0, field) for image in images])
        first, second = np.triu_indices(len(images), 1)
        alike, same = similarity(rows, rows)[first, second], labels[first] == labels[second]
        if field == "person":
            for share in 0.01, 0.05:
                accepted = (alike[same] > np.quantile(alike[~same], 1 - share)).mean()
                print(f"one person on two days, at {share:.0%} of strangers: {accepted:.3f}")
            continue
        for group in np.unique(labels):
            pairs = alike[same & (labels[first] == group)]
            print(
                f"strangers, {group}: mean {pairs.mean():.2f}, 99% under {np.quantile(pairs, 0.99):.2f},",
                f"surely different {(pairs < SURELY_DIFFERENT).mean():.1%},",
                f"surely the same {(pairs > SURELY_SAME).sum()} of {len(pairs)}",
            )


PARTS = {
    "videos": videos,
    "returns": returns,
    "cuts": cuts,
    "time": appearance_time,
    "descriptor": descriptor,
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
def main(data: Path, parts: tuple[str, ...]) -> None:
    """Run the named parts, or all."""
    for part in parts or PARTS:
        PARTS[part](data)


if __name__ == "__main__":
    main()
