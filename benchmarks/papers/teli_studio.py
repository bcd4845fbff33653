"""The experiments of Teli's chapter 5, on test/studio: half of the people train, the others test."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import SEED

from corrfd.detection.results import Face
from corrfd.evaluation.examples import load_examples
from corrfd.papers.alignment import FACE_BOX, AlignedFace, aligned_faces, cut_patch, face_at
from corrfd.papers.teli.bank import GreyFilter
from corrfd.papers.teli.methods import FilterPeak, peaks_by_psr
from corrfd.papers.teli.training import train_filter

SIZES = (16, 32, 48, 64, 80, 96)
BANK = (8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104)  # table 5.10's octaves
OFFSETS = (-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3)  # octaves from a filter's own size
MIXED = 40, 104  # the range of eye distances of the faces of mixed size
SIDE, SHIFT, TOLERANCE = 512, 48, 5
SIGMA, REGULARISER = 2.0, 0.1


def split_by_person(data: Path) -> list[list[AlignedFace]]:
    """Split the faces of test/studio into a training half and a test half, with no person in both."""
    examples = load_examples([data / "test/studio"])
    people = sorted({example.labels.info["person"] for example in examples})
    learners = set(np.random.default_rng(SEED).permutation(people)[: len(people) // 2])
    halves = [
        [e for e in examples if (e.labels.info["person"] in learners) == side] for side in (True, False)
    ]
    return [list(aligned_faces(half, lambda face: True)) for half in halves]


def random_pictures(
    samples: Sequence[AlignedFace], low: float, high: float
) -> Iterator[tuple[np.ndarray, Face]]:
    """Yield each face at a random position, with an eye distance from `low` to `high`, and its label."""
    rng = np.random.default_rng(SEED)
    for octaves, face in samples:
        position = complex(*(SIDE / 2 + rng.uniform(-SHIFT, SHIFT, 2)))
        size = rng.uniform(low, high)
        picture = cut_patch(octaves, face.between_eyes, abs(face.eye_vector) / size, (SIDE, SIDE), position)
        yield picture.round().astype(np.uint8), face_at(position, size, 1.0)


def mosse(samples: Sequence[AlignedFace], size: int) -> GreyFilter:
    """Train a MOSSE filter for this eye distance."""
    taps = train_filter(samples, size, "mosse", sigma=SIGMA, regulariser=REGULARISER)
    return GreyFilter(taps, size, "frontal", FACE_BOX)


def located(found: complex, true: Face) -> bool:
    """True if a point is within `TOLERANCE` pixels of the point between the eyes, in x and in y."""
    return np.abs(np.mean(true.eyes, axis=0) - (found.real, found.imag)).max() <= TOLERANCE


def winner(peaks: Sequence[FilterPeak]) -> FilterPeak:
    """The peak with the highest peak-to-sidelobe ratio."""
    return max(peaks, key=lambda peak: peak.strength)


def on_pyramid(grey: np.ndarray, single: GreyFilter, sizes: Sequence[int]) -> complex:
    """Run one filter on a copy of the picture shrunk for each size, and return the best peak's position."""
    found = []
    for size in sizes:
        side = round(SIDE * single.eye_distance / size)
        (peak,) = peaks_by_psr(cv2.resize(grey, (side, side)), [single])
        found.append((peak.strength, peak.between_eyes * SIDE / side))
    return max(found, key=lambda pair: pair[0])[1]


def chapter_5(data: Path) -> dict[str, Any]:
    """Measure single filters around their sizes, the bank on mixed sizes, and a bank against a pyramid."""
    learning, testing = split_by_person(data)
    filters = {size: mosse(learning, size) for size in BANK}
    # The "unprocessed" filter sees faces of mixed size, each taken for one of the middle size.
    middle, sizes = sum(MIXED) // 2, np.random.default_rng(SEED + 1).uniform(*MIXED, len(learning))
    mixed = [
        (o, replace(f, eye_vector=f.eye_vector * middle / size))
        for (o, f), size in zip(learning, sizes, strict=True)
    ]
    bank = [*filters.values(), mosse(mixed, middle)]

    def accuracy(member: GreyFilter, size: float) -> float:
        tests = random_pictures(testing, size, size)
        return 100 * np.mean(
            [located(peaks_by_psr(grey, [member])[0].between_eyes, true) for grey, true in tests]
        )

    fall_off = {size: [accuracy(filters[size], size * 2**offset) for offset in OFFSETS] for size in SIZES}

    tests, hits = list(random_pictures(testing, *MIXED)), []
    for grey, true in tests:
        peaks = peaks_by_psr(grey, bank)
        hits.append([located(peak.between_eyes, true) for peak in (*peaks, winner(peaks))])
    *each, unprocessed, best = 100 * np.mean(hits, axis=0)

    needed = [size for size in BANK if size >= MIXED[0]]
    ways = {
        "bank": lambda grey: winner(peaks_by_psr(grey, [filters[size] for size in needed])).between_eyes,
        "pyramid": lambda grey: on_pyramid(grey, filters[needed[0]], needed),
    }
    timings = {}
    for name, way in ways.items():
        way(tests[0][0])  # plans the transforms
        start = time.thread_time()
        share = 100 * np.mean([located(way(grey), true) for grey, true in tests])
        timings[name] = share, 1e3 * (time.thread_time() - start) / len(tests)
    return {
        "counts": [len(learning), len(testing)],
        "fall_off": fall_off,
        "each": each,
        "unprocessed": unprocessed,
        "best": best,
        "timings": timings,
    }
