"""Training Teli's bank from labelled images, with any of the filter designs (Teli, section 6.4)."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from corrfd.boxes import Box
from corrfd.errors import InputError
from corrfd.evaluation.examples import load_examples, set_aside
from corrfd.papers.alignment import AlignedFace, Alignment, aligned_faces, cut_patch
from corrfd.papers.designs import CONSTRAINED, check_design, design_filter, preprocess
from corrfd.papers.teli.bank import EYE_DISTANCES, POSES, SUPPORT, GreyFilter
from corrfd.papers.teli.methods import METHODS
from corrfd.papers.teli.model import TeliModel
from corrfd.progress import ProgressCallback, no_progress

POSE_SPLIT = 12  # degrees of yaw between frontal and turned faces (Teli, section 6.3)
MIN_FACES = 5
_SIGMA, _REGULARISER = 0.07, 0.1  # at an eye distance of 1
_MIN_EYE_DISTANCE = 6
_CALIBRATION_FACES = 200
_MAX_FACES, _MAX_CONSTRAINTS, _MAX_PIXELS = 4000, 100, 50_000_000  # limits on the training set of one filter


def train_filter(
    samples: Sequence[AlignedFace],
    eye_distance: float,
    design: str,
    *,
    sigma: float | None = None,
    regulariser: float | None = None,
) -> np.ndarray:
    """Train one filter's taps on faces that are rescaled to about `eye_distance` pixels between the eyes.

    `sigma` and `regulariser` go to `design_filter`. By default they grow with the size, so that a filter
    passes the same details of a face at every size.
    """
    sigma = sigma or _SIGMA * eye_distance
    regulariser = regulariser or _REGULARISER * eye_distance**2
    side = 4 * round(eye_distance * SUPPORT.w / 4)
    unit = side / SUPPORT.w
    count = min(_MAX_CONSTRAINTS if design in CONSTRAINED else _MAX_FACES, _MAX_PIXELS // side**2)
    anchor = -complex(SUPPORT.x, SUPPORT.y) * unit
    patches = [
        preprocess(cut_patch(octaves, face.between_eyes, face.eye_vector / unit, (side, side), anchor))
        for octaves, face in samples[:count]
    ]
    taps = design_filter(design, np.array(patches), sigma=sigma, regulariser=regulariser)
    return taps / max(float(np.abs(taps).max()), 1e-20)


def fit_box(faces: Sequence[Alignment]) -> Box:
    """The median box of some faces, in eye distances from the point between the eyes."""
    boxes = [
        np.divide(f.box.shifted(-f.between_eyes.real, -f.between_eyes.imag), abs(f.eye_vector)) for f in faces
    ]
    return Box(*np.median(boxes, axis=0).tolist())


def pose_of(face: Alignment) -> str:
    """Which of `POSES` a face has. An unknown yaw counts as frontal."""
    return POSES[1 + (face.yaw > POSE_SPLIT) - (face.yaw < -POSE_SPLIT)]


def _train_filters(
    samples: Sequence[AlignedFace], design: str, progress: ProgressCallback
) -> list[GreyFilter]:
    """Train a filter for each size and pose, sorted by size. A pose with too few faces is left out.

    Sizes above that of the median face reuse its filter, enlarged.
    """
    by_pose = {pose: [sample for sample in samples if pose_of(sample[1]) == pose] for pose in POSES}
    by_pose = {pose: posed for pose, posed in by_pose.items() if len(posed) >= MIN_FACES}
    if not by_pose:
        raise InputError(
            f"too few faces: a bank needs {MIN_FACES} of one pose, and there are {len(samples)} in all"
        )
    largest = max(round(float(np.median([abs(face.eye_vector) for _, face in samples]))), 4)
    boxes = {pose: fit_box([face for _, face in posed]) for pose, posed in by_pose.items()}
    taps: dict[tuple[float, str], np.ndarray] = {}
    filters: list[GreyFilter] = []
    for eye_distance in EYE_DISTANCES:
        size = min(eye_distance, largest)
        for pose, posed in by_pose.items():
            progress("training filters", len(filters), len(EYE_DISTANCES) * len(by_pose))
            if (size, pose) not in taps:
                large = [sample for sample in posed if abs(sample[1].eye_vector) >= 0.9 * size]
                taps[size, pose] = train_filter(large if len(large) >= MIN_FACES else posed, size, design)
            filters.append(GreyFilter(taps[size, pose], eye_distance, pose, boxes[pose]))
    progress("training filters", len(filters), len(filters))
    return filters


def _half_score_strength(filters: Sequence[GreyFilter], method: str, samples: Sequence[AlignedFace]) -> float:
    """The strength that nine faces in ten reach, when each is scaled to fit one filter in a small picture."""
    one_size = [f for f in filters if f.eye_distance == EYE_DISTANCES[4]]
    unit, side = one_size[0].eye_distance, 224
    strengths = []
    for octaves, face in samples:
        picture = cut_patch(
            octaves, face.between_eyes, abs(face.eye_vector) / unit, (side, side), (0.5 + 0.45j) * side
        )
        strengths.append(max(c.strength for c in METHODS[method](picture.astype(np.uint8), one_size)))
    return max(float(np.quantile(strengths, 0.1)), 1e-6)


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
    samples = list(aligned_faces(examples, lambda face: abs(face.eye_vector) >= _MIN_EYE_DISTANCE))
    samples = [samples[n] for n in np.random.default_rng(seed).permutation(len(samples))]
    filters = _train_filters(samples, design, progress)
    return TeliModel(
        tuple(filters), design, method, _half_score_strength(filters, method, samples[:_CALIBRATION_FACES])
    )
