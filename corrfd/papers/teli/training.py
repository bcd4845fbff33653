"""Training a bank with any design."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from corrfd.boxes import Box
from corrfd.errors import InputError
from corrfd.evaluation.examples import load_examples, set_aside
from corrfd.features.patches import Octaves
from corrfd.papers.alignment import Alignment, aligned_faces, cut
from corrfd.papers.designs import CONSTRAINED, check_design, design_filter, preprocess
from corrfd.papers.teli.bank import EYE_DISTANCES, POSES, SUPPORT, Filter
from corrfd.papers.teli.methods import METHODS
from corrfd.papers.teli.model import TeliModel
from corrfd.progress import ProgressCallback, no_progress

Sample = tuple[Octaves, Alignment]

POSE_SPLIT = 12
FEWEST_FACES = 5
_SIGMA, _REGULARISER = 0.07, 0.1  # at an eye distance of 1
_SMALLEST_EYE_DISTANCE = 6
_MOST_FACES, _MOST_CONSTRAINTS, _MOST_PIXELS = 4000, 100, 50_000_000  # for one filter


def train_filter(
    samples: Sequence[Sample],
    eye_distance: float,
    design: str,
    *,
    sigma: float | None = None,
    regulariser: float | None = None,
) -> np.ndarray:
    """The taps for faces rescaled to about `eye_distance` pixels.

    `sigma` and `regulariser` are `design_filter`'s. By default they follow the size, so that a filter passes
    the same details of a face at every size.
    """
    sigma = sigma or _SIGMA * eye_distance
    regulariser = regulariser or _REGULARISER * eye_distance**2
    side = 4 * round(eye_distance * SUPPORT.w / 4)
    unit = side / SUPPORT.w
    count = min(_MOST_CONSTRAINTS if design in CONSTRAINED else _MOST_FACES, _MOST_PIXELS // side**2)
    place = -complex(SUPPORT.x, SUPPORT.y) * unit
    patches = [
        preprocess(cut(octaves, face.between_eyes, face.axis / unit, (side, side), place))
        for octaves, face in samples[:count]
    ]
    taps = design_filter(design, np.array(patches), sigma=sigma, regulariser=regulariser)
    return taps / max(float(np.abs(taps).max()), 1e-20)


def fit_box(faces: Sequence[Alignment]) -> Box:
    """The median box, in eye distances from the point between the eyes."""
    boxes = [np.divide(f.box.shifted(-f.between_eyes.real, -f.between_eyes.imag), abs(f.axis)) for f in faces]
    return Box(*np.median(boxes, axis=0).tolist())


def pose_of(face: Alignment) -> str:
    return POSES[1 + (face.yaw > POSE_SPLIT) - (face.yaw < -POSE_SPLIT)]


def _train_filters(samples: Sequence[Sample], design: str, progress: ProgressCallback) -> list[Filter]:
    """A filter for each size and pose, by size. A pose with too few faces is left out.

    Sizes above the median face's get the filter of that size, enlarged.
    """
    by_pose = {pose: [sample for sample in samples if pose_of(sample[1]) == pose] for pose in POSES}
    by_pose = {pose: posed for pose, posed in by_pose.items() if len(posed) >= FEWEST_FACES}
    if not by_pose:
        raise InputError(
            f"too few faces: a bank needs {FEWEST_FACES} of one pose, and there are {len(samples)} in all"
        )
    largest = max(round(float(np.median([abs(face.axis) for _, face in samples]))), 4)
    boxes = {pose: fit_box([face for _, face in posed]) for pose, posed in by_pose.items()}
    taps: dict[tuple[float, str], np.ndarray] = {}
    filters: list[Filter] = []
    for eye_distance in EYE_DISTANCES:
        size = min(eye_distance, largest)
        for pose, posed in by_pose.items():
            progress("training filters", len(filters), len(EYE_DISTANCES) * len(by_pose))
            if (size, pose) not in taps:
                sharp = [sample for sample in posed if abs(sample[1].axis) >= 0.9 * size]
                taps[size, pose] = train_filter(sharp if len(sharp) >= FEWEST_FACES else posed, size, design)
            filters.append(Filter(taps[size, pose], eye_distance, pose, boxes[pose]))
    progress("training filters", len(filters), len(filters))
    return filters


def _even_merit(filters: Sequence[Filter], method: str, samples: Sequence[Sample]) -> float:
    """The merit that nine faces in ten reach, each at its own size in the middle of a small picture."""
    middling = [f for f in filters if f.eye_distance == EYE_DISTANCES[4]]
    unit, side = middling[0].eye_distance, 224
    merits = []
    for octaves, face in samples:
        picture = cut(octaves, face.between_eyes, abs(face.axis) / unit, (side, side), (0.5 + 0.45j) * side)
        merits.append(max(c.merit for c in METHODS[method](picture.astype(np.uint8), middling)))
    return max(float(np.quantile(merits, 0.1)), 1e-6)


def train_bank(
    paths: Iterable[str | os.PathLike[str]],
    design: str = "mosse",
    *,
    method: str = "ncc",
    seed: int = 0,
    progress: ProgressCallback = no_progress,
) -> TeliModel:
    """Train Teli's bank on COCO folders, with one of `DESIGNS`, to be run by one of `METHODS`."""
    design = check_design(design)
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    examples = [e for e in load_examples(paths, progress) if not set_aside(e.labels)]
    samples = list(aligned_faces(examples, lambda face: abs(face.axis) >= _SMALLEST_EYE_DISTANCE))
    samples = [samples[n] for n in np.random.default_rng(seed).permutation(len(samples))]
    filters = _train_filters(samples, design, progress)
    return TeliModel(tuple(filters), design, method, _even_merit(filters, method, samples[:200]))
