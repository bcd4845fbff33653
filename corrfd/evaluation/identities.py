"""Scores how well `FaceTracker` keeps people's identities, as IDF1 on MOTChallenge sequences."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from corrfd.boxes import iou
from corrfd.errors import InputError
from corrfd.evaluation.footage import footage_of
from corrfd.labels import MotLabels, read_mot
from corrfd.progress import ProgressCallback, no_progress
from corrfd.settings import Settings
from corrfd.sources import open_source
from corrfd.tracking.face_tracker import FaceTracker
from corrfd.tracking.faces.assignment import assign

MOT_LABELS = ("gt.txt", "gt/gt.txt")
IDENTITY_OVERLAP = 0.4


@dataclass(frozen=True)
class IdentityScore:
    """How well the reported identities agree with the labelled people."""

    idf1: float
    precision: float
    """The share of reported boxes that lie on the person whom their identity stands for."""
    recall: float
    """The share of labelled boxes that are reported under their person's identity."""
    identities: int
    people: int


def identity_score(truth: MotLabels, tracks: MotLabels) -> IdentityScore:
    """Return IDF1 (Ristani et al., 2016), which pairs people and identities to share the most frames.

    Labels that are marked as ignored are left out, and so is a reported box that lies only on those.
    """
    people, person = np.unique(truth.ids, return_inverse=True)
    identities, identity = np.unique(tracks.ids, return_inverse=True)
    shared = np.zeros((len(people), len(identities)), np.int64)
    reported = 0
    for frame in np.unique(tracks.frames):
        labelled, found = (slice(*np.searchsorted(x.frames, (frame, frame + 1))) for x in (truth, tracks))
        meets = iou(truth.boxes[labelled], tracks.boxes[found]) >= IDENTITY_OVERLAP
        hits = meets & ~truth.ignored[labelled, None]
        reported += int((hits.any(axis=0) | ~meets.any(axis=0)).sum())
        rows, columns = hits.nonzero()
        np.add.at(shared, (person[labelled][rows], identity[found][columns]), 1)
    right = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    wanted = int((~truth.ignored).sum())
    return IdentityScore(
        idf1=2 * right / max(reported + wanted, 1),
        precision=right / max(reported, 1),
        recall=right / max(wanted, 1),
        identities=len(identities),
        people=len(np.unique(truth.ids[~truth.ignored])),
    )


@dataclass(frozen=True)
class PeopleScore:
    """How well identities are kept, on labelled faces alone. A box on an unlabelled face costs nothing."""

    idf1: float
    recall: float
    """The share of labelled faces that have a box, under any identity."""
    mixed: int
    """The number of identities that have two or more boxes on each of two people."""


def people_score(
    truth: MotLabels, tracks: MotLabels, min_height: float = 40, *, every: int = 1
) -> PeopleScore:
    """Score the labels from `min_height` pixels high in each `every`th frame, and the boxes on them."""
    scored = ~truth.ignored & (truth.boxes[:, 3] >= min_height) & (truth.frames % every == 0)
    people, person = np.unique(truth.ids, return_inverse=True)
    identities, identity = np.unique(tracks.ids, return_inverse=True)
    shared = np.zeros((len(people), len(identities)), np.int64)
    for frame in np.unique(tracks.frames):
        labelled, found = (slice(*np.searchsorted(x.frames, (frame, frame + 1))) for x in (truth, tracks))
        for row, column in assign(1 - iou(truth.boxes[labelled], tracks.boxes[found]), 1 - IDENTITY_OVERLAP):
            shared[person[labelled][row], identity[found][column]] += scored[labelled][row]
    right = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    wanted, boxed = int(scored.sum()), int(shared.sum())
    mixed = int(((shared >= 2).sum(axis=0) >= 2).sum())
    return PeopleScore(2 * right / max(wanted + boxed, 1), boxed / max(wanted, 1), mixed)


def mot_labels(path: str | os.PathLike[str]) -> Path | None:
    """Return the MOTChallenge ground truth in a folder, or the file itself, or None if there is none."""
    candidates = [Path(path), *(Path(path) / name for name in MOT_LABELS)]
    return next((file for file in candidates if file.is_file()), None)


def evaluate_mot(
    path: str | os.PathLike[str],
    settings: Settings,
    tracks: str | os.PathLike[str] | None = None,
    *,
    progress: ProgressCallback = no_progress,
) -> IdentityScore:
    """Score the file `tracks` against the ground truth at `path`, or else track the footage beside it."""
    labels = mot_labels(path)
    if labels is None:
        raise InputError(f"{path} is neither a MOTChallenge file nor a folder with {' or '.join(MOT_LABELS)}")
    truth = read_identities(labels)
    if not len(truth.frames):
        raise InputError(f"{labels} has no labelled box")
    if tracks is not None:
        return identity_score(truth, read_identities(tracks))

    folder = labels.resolve().parent
    footage = footage_of(folder.parent if folder.name == "gt" else folder)
    found, frames = track_faces(footage, settings, progress=progress)
    if truth.frames[-1] >= frames:
        raise InputError(f"{footage} has {frames} frames, but {labels} labels {truth.frames[-1] + 1}")
    return identity_score(truth, found)


def track_faces(
    footage: str | os.PathLike[str],
    settings: Settings,
    *,
    every: int = 1,
    progress: ProgressCallback = no_progress,
) -> tuple[MotLabels, int]:
    """Return every box that `FaceTracker` gives on each `every`th frame, and the number of all frames."""
    faces = FaceTracker.from_settings(settings)
    rows: list[tuple[float, ...]] = []
    count = 0
    with open_source(footage) as source:
        for frame in source:
            tracks = faces.update(frame.image, frame.time) if frame.index % every == 0 else []
            rows += [(frame.index, track.id, *track.box) for track in tracks]
            count = frame.index + 1
            progress("tracking faces", count, 0)
    table = np.array(rows, np.float64).reshape(-1, 6)
    frames, ids = table[:, :2].astype(np.int64).T
    return MotLabels(frames, ids, table[:, 2:], np.zeros(len(table), bool)), count


def read_identities(path: str | os.PathLike[str]) -> MotLabels:
    """Read a MOTChallenge file, and refuse one in which an identity has two boxes in a frame."""
    labels = read_mot(path)
    frames, ids = labels.frames[~labels.ignored], labels.ids[~labels.ignored]
    repeats = np.flatnonzero((np.diff(frames) == 0) & (np.diff(ids) == 0))
    if len(repeats):
        where = f"identity {ids[repeats[0]]} twice in frame {frames[repeats[0]] + 1}"
        raise InputError(f"{path} has {where}, and IDF1 needs one box for each identity in a frame")
    return labels
