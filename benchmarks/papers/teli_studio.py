"""Teli's chapter 5 on test/studio: half of the people train, the others test."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import SEED, read_set

from corrfd.detection.results import Face
from corrfd.papers.alignment import FACE_BOX, aligned_faces, cut, face_at
from corrfd.papers.teli.bank import Filter
from corrfd.papers.teli.methods import Candidate, by_psr
from corrfd.papers.teli.training import Sample, train_filter

SIZES = (16, 32, 48, 64, 80, 96)
BANK = (8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104)  # table 5.10's octaves
OFFSETS = (-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3)
MIXED = 40, 104
SIDE, SHIFT, TOLERANCE = 512, 48, 5
SIGMA, REGULARISER = 2.0, 0.1


def split(data: Path) -> list[list[Sample]]:
    examples = read_set(data / "test/studio")
    people = sorted({example.labels.info["person"] for example in examples})
    learners = set(np.random.default_rng(SEED).permutation(people)[: len(people) // 2])
    halves = [
        [e for e in examples if (e.labels.info["person"] in learners) == side] for side in (True, False)
    ]
    return [list(aligned_faces(half, lambda face: True)) for half in halves]


def pictures(samples: Sequence[Sample], low: float, high: float) -> Iterator[tuple[np.ndarray, Face]]:
    """Each face at a random size and place, with its label."""
    rng = np.random.default_rng(SEED)
    for octaves, face in samples:
        place = complex(*(SIDE / 2 + rng.uniform(-SHIFT, SHIFT, 2)))
        size = rng.uniform(low, high)
        picture = cut(octaves, face.between_eyes, abs(face.axis) / size, (SIDE, SIDE), place)
        yield picture.round().astype(np.uint8), face_at(place, size, 1.0)


def mosse(samples: Sequence[Sample], size: int) -> Filter:
    taps = train_filter(samples, size, "mosse", sigma=SIGMA, regulariser=REGULARISER)
    return Filter(taps, size, "frontal", FACE_BOX)


def located(found: complex, true: Face) -> bool:
    return np.abs(np.mean(true.eyes, axis=0) - (found.real, found.imag)).max() <= TOLERANCE


def winner(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.merit)


def on_pyramid(grey: np.ndarray, single: Filter, sizes: Sequence[int]) -> complex:
    """The winner of one filter on the picture shrunk once for each size."""
    found = []
    for size in sizes:
        side = round(SIDE * single.eye_distance / size)
        (candidate,) = by_psr(cv2.resize(grey, (side, side)), [single])
        found.append((candidate.merit, candidate.between_eyes * SIDE / side))
    return max(found, key=lambda pair: pair[0])[1]


def chapter_5(data: Path) -> dict[str, Any]:
    learning, testing = split(data)
    filters = {size: mosse(learning, size) for size in BANK}
    # The "unprocessed" filter sees faces of mixed size, each taken for one of the middle size.
    middle, sizes = sum(MIXED) // 2, np.random.default_rng(SEED + 1).uniform(*MIXED, len(learning))
    mixed = [
        (o, replace(f, axis=f.axis * middle / size)) for (o, f), size in zip(learning, sizes, strict=True)
    ]
    bank = [*filters.values(), mosse(mixed, middle)]

    def accuracy(member: Filter, size: float) -> float:
        tests = pictures(testing, size, size)
        return 100 * np.mean([located(by_psr(grey, [member])[0].between_eyes, true) for grey, true in tests])

    fall_off = {size: [accuracy(filters[size], size * 2**offset) for offset in OFFSETS] for size in SIZES}

    tests, hits = list(pictures(testing, *MIXED)), []
    for grey, true in tests:
        candidates = by_psr(grey, bank)
        hits.append(
            [located(candidate.between_eyes, true) for candidate in (*candidates, winner(candidates))]
        )
    *each, unprocessed, best = 100 * np.mean(hits, axis=0)

    needed = [size for size in BANK if size >= MIXED[0]]
    ways = {
        "bank": lambda grey: winner(by_psr(grey, [filters[size] for size in needed])).between_eyes,
        "pyramid": lambda grey: on_pyramid(grey, filters[needed[0]], needed),
    }
    race = {}
    for name, way in ways.items():
        way(tests[0][0])  # plans the transforms
        start = time.thread_time()
        share = 100 * np.mean([located(way(grey), true) for grey, true in tests])
        race[name] = share, 1e3 * (time.thread_time() - start) / len(tests)
    counts = [len(learning), len(testing)]
    return {
        "counts": counts,
        "fall_off": fall_off,
        "each": each,
        "unprocessed": unprocessed,
        "best": best,
        "race": race,
    }
