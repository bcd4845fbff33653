"""The experiments of Teli's chapters 6 and 7. As there, a hit is a box with an IoU of 0.25 with a face."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from harness import SEED, timed, viola_jones
from teli_studio import MIXED, random_pictures, split_by_person

from corrfd import Detector, open_source
from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.evaluation.examples import load_examples
from corrfd.features.patches import Octaves
from corrfd.images import to_grey
from corrfd.labels import read_mot, read_otb
from corrfd.papers.alignment import FACE_BOX, Alignment, face_at
from corrfd.papers.designs import design_filter, preprocess
from corrfd.papers.teli import methods
from corrfd.papers.teli.bank import SUPPORT, GreyFilter
from corrfd.papers.teli.training import train_filter

LabelledPicture = tuple[np.ndarray, np.ndarray]
"""A grey picture and its (N, 4) boxes."""

FILTERS = 39
DOOR_FRAMES, DOOR_REGULARISERS = 150, (0.01, 0.1, 1, 10, 100)
DOOR_SIZES = {20: (16, 24), 28: (24, 32)}  # each filter's eye distance, and those of the faces that train it


def hits(boxes: Sequence[Box], labels: np.ndarray) -> np.ndarray:
    """For each box, True if it overlaps a labelled face as much as Teli asks."""
    return (iou(boxes, labels) >= 0.25).any(axis=1)


def best_is_hit(faces: Sequence[Face], labels: np.ndarray) -> bool:
    """True if the first of some faces, given by falling score, is a hit."""
    return bool(hits([face.box for face in faces[:1]], labels).any())


def single_faces(folder: Path) -> list[LabelledPicture]:
    """The images of a COCO folder that have exactly one face."""
    examples = load_examples([folder])
    return [(e.grey, e.labels.boxes) for e in examples if e.labels.crowd.tolist() == [False]]


def tracking_frames(data: Path) -> Iterator[LabelledPicture]:
    """Every 20th frame of the face-tracking sequences."""
    for folder in sorted((data / "video/tracking").iterdir()):
        boxes = read_otb(folder / "groundtruth_rect.txt")
        with open_source(next(folder.glob("video.*"))) as source:
            for frame in itertools.islice(source, 0, len(boxes), 20):
                yield to_grey(frame.image), boxes[frame.index]


def shipped_banks(data: Path) -> list[list[Any]]:
    """How often the best box is the face on test/studio, as it is and at mixed sizes, and the time."""
    whole = single_faces(data / "test/studio")
    mixed = [
        (grey, np.array([face.box]))
        for half in split_by_person(data)
        for grey, face in random_pictures(half, *MIXED)
    ]

    def measure(name: str) -> list[float]:
        detect, shares = timed(Detector(name, threshold=0).detect), []
        for tests in (whole, mixed):
            faces, seconds = zip(*(detect(grey) for grey, _ in tests), strict=True)
            found = [best_is_hit(each, labels) for each, (_, labels) in zip(faces, tests, strict=True)]
            shares.append(100 * np.mean(found))
        return [*shares, 1e3 * np.median(seconds)]

    rows = [[name, *measure(name)] for name in ("teli", "teli-psr")]
    with mock.patch.object(methods, "ENERGY_FLOOR", 1.0):
        return [*rows, ["teli with next to no energy floor", *measure("teli")]]


def by_number_of_filters(tests: Sequence[LabelledPicture], haar_python: str) -> dict[str, Any]:
    """Figures 6.16 to 6.19: the share of pictures with a hit among the n highest peaks."""
    rng, detector = np.random.default_rng(SEED), Detector("teli")
    curves = np.zeros((2, len(tests), FILTERS), bool)
    for n, (grey, labels) in enumerate(tests):
        peaks = sorted(detector.trace(grey).peaks, key=lambda peak: -peak.value)
        boxes = np.array([peak.box for peak in peaks])
        guesses = rng.permutation(boxes)
        guesses[:, :2] = rng.random((len(boxes), 2)) * (grey.shape[::-1] - guesses[:, 2:])
        curves[:, n, : len(boxes)] = hits(boxes, labels), hits(guesses, labels)
    bank, chance = 100 * np.maximum.accumulate(curves, axis=2).mean(axis=1)
    with viola_jones(haar_python, 32) as detect:
        found = [hits([face.box for face in detect(grey)[0]], labels) for grey, labels in tests]
    peer = [100 * np.mean([each[:limit].any() for each in found]) for limit in (1, None)]
    return {"count": len(tests), "bank": bank, "random": chance, "viola_jones": peer}


def on_whole_frames(faces: Sequence[tuple[np.ndarray, Box]], size: int) -> Iterator[GreyFilter]:
    """Train MOSSE on whole frames, as Teli did to learn the background. Yields one per regulariser."""
    frames = []
    for grey, box in faces[:: -(-len(faces) // DOOR_FRAMES)]:
        corner = Alignment.from_box(box).between_eyes + complex(SUPPORT.x, SUPPORT.y) * size
        frames.append(np.roll(preprocess(grey), (-round(corner.imag), -round(corner.real)), (0, 1)))
    side = round(SUPPORT.w * size)
    for regulariser in DOOR_REGULARISERS:
        taps = design_filter("mosse", np.array(frames), regulariser=regulariser)
        yield GreyFilter(taps[:side, :side].copy(), size, "frontal", FACE_BOX)


def chapter_7(data: Path, haar_python: str) -> dict[str, Any]:
    """Two filters from the first half of the people at the door, on the frames after those have left."""
    labels = read_mot(data / "video/door/gt.txt")
    people = list(dict.fromkeys(labels.ids.tolist()))
    learning = np.isin(labels.ids, people[: len(people) // 2])
    last, eye_distances = labels.frames[learning].max(), labels.boxes[:, 3] / FACE_BOX.h
    faces: dict[int, list[tuple[np.ndarray, Box]]] = {size: [] for size in DOOR_SIZES}
    seen, tests = [], []
    with open_source(data / "video/door/video.mp4") as source:
        for frame in source:
            here, grey = labels.frames == frame.index, to_grey(frame.image)
            sized = {s: here & (eye_distances >= a) & (eye_distances < b) for s, (a, b) in DOOR_SIZES.items()}
            if np.any(list(sized.values())):
                (tests if frame.index > last else seen).append((grey, labels.boxes[here]))
            for size, rows in sized.items():
                faces[size] += [(grey, Box(*box)) for box in labels.boxes[rows & learning]]

    def share(detect: Callable[[np.ndarray], list[Face]], frames: Sequence[LabelledPicture]) -> float:
        return 100 * np.mean([best_is_hit(detect(grey), boxes) for grey, boxes in frames])

    def highest_peak(filters: Sequence[GreyFilter], grey: np.ndarray) -> list[Face]:
        best = max(methods.peaks_by_ncc(grey, filters), key=lambda peak: peak.strength)
        return [face_at(best.between_eyes, best.filter.eye_distance, 1.0)]

    on_patches = []
    for size, each in faces.items():
        aligned = [(Octaves(grey), Alignment.from_box(box)) for grey, box in each]
        on_patches.append(GreyFilter(train_filter(aligned, size, "mosse"), size, "frontal", FACE_BOX))
    shares = {
        "patches": share(partial(highest_peak, on_patches), tests),
        "teli": share(Detector("teli", threshold=0).detect, tests),
    }
    with mock.patch.object(methods, "ENERGY_FLOOR", 1.0):
        pairs = zip(*(on_whole_frames(each, size) for size, each in faces.items()), strict=True)
        chosen = max((partial(highest_peak, pair) for pair in pairs), key=lambda way: share(way, seen[::3]))
        shares["whole"] = share(chosen, tests)
    with viola_jones(haar_python, 40) as peer:
        shares["peer"] = share(lambda grey: peer(grey)[0], tests)
    return {"faces": sum(map(len, faces.values())), "frames": len(tests), **shares}
