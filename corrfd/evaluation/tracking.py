"""How well targets are followed: success AUC on OTB sequences, and IDF1 on MOTChallenge ones."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import thread_time

import numpy as np
from scipy.optimize import linear_sum_assignment

from corrfd.boxes import iou
from corrfd.errors import InputError
from corrfd.labels import MotLabels, read_mot, read_otb
from corrfd.settings import Settings
from corrfd.sources import open_source
from corrfd.tracking.face_tracker import FaceTracker
from corrfd.tracking.results import State
from corrfd.tracking.tracker import Tracker

OTB_LABELS = "groundtruth_rect.txt"
MOT_LABELS = ("gt.txt", "gt/gt.txt")
IDENTITY_OVERLAP = 0.4
_FRAME_FOLDERS = ("img", "img1")
_VIDEOS = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm")


@dataclass(frozen=True)
class SequenceScore:
    name: str
    auc: float
    frames: int
    lost_frames: int
    milliseconds: float
    """Median processor time of `Tracker.update`."""


@dataclass(frozen=True)
class IdentityScore:
    idf1: float
    precision: float
    """The share of reported boxes that lie on the person whom their identity stands for."""
    recall: float
    """The share of labelled boxes that are reported under their person's identity."""
    identities: int
    people: int


def success_auc(truth: np.ndarray, boxes: np.ndarray) -> float:
    """The share of frames with IoU above each of 0, 0.05 ... 1, averaged (Wu, Lim and Yang, 2013).

    Both are (frames, 4). Frames whose label is NaN do not count.
    """
    overlaps = [iou(a, b).item() for a, b in zip(truth, boxes, strict=True) if not np.isnan(a).any()]
    return float((np.array(overlaps)[:, None] > np.linspace(0, 1, 21)).mean())


def identity_score(truth: MotLabels, tracks: MotLabels) -> IdentityScore:
    """IDF1 (Ristani et al., 2016): people and identities are paired so that they share the most frames.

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


def otb_sequences(folder: str | os.PathLike[str]) -> list[Path]:
    """The folder itself if it is an OTB sequence, or else the sequences in it."""
    if (Path(folder) / OTB_LABELS).is_file():
        return [Path(folder)]
    return sorted(labels.parent for labels in Path(folder).glob(f"*/{OTB_LABELS}"))


def mot_labels(path: str | os.PathLike[str]) -> Path | None:
    """The MOTChallenge ground truth in a folder, or the file itself. None if there is none."""
    candidates = [Path(path), *(Path(path) / name for name in MOT_LABELS)]
    return next((file for file in candidates if file.is_file()), None)


def evaluate_otb(
    sequence: str | os.PathLike[str], settings: Settings, *, on_frame: Callable[[], object] | None = None
) -> SequenceScore:
    """Follow a sequence's target from its first labelled box. A lost tracker keeps its last box."""
    folder = Path(sequence)
    truth = read_otb(folder / OTB_LABELS)
    if np.isnan(truth[0]).any():
        raise InputError(f"{folder / OTB_LABELS} has no box for the first frame, where tracking starts")
    states: list[State] = []
    seconds = []
    with open_source(footage_of(folder)) as source:
        for frame in source:
            if not states:
                tracker = Tracker(
                    frame.image, truth[0], features=settings.features, learning_rate=settings.learning_rate
                )
            else:
                started = thread_time()
                tracker.update(frame.image)
                seconds.append(thread_time() - started)
            states.append(tracker.state)
            if on_frame:
                on_frame()
    # Some public sequences leave their last frame unlabelled. More than that, and the two do not line up.
    if len(states) - len(truth) not in (0, 1):
        raise InputError(f"{folder} has {len(states)} frames, but {len(truth)} labelled boxes")
    states = states[: len(truth)]
    return SequenceScore(
        name=folder.resolve().name,
        auc=success_auc(truth, np.array([state.box for state in states])),
        frames=len(states),
        lost_frames=sum(state.lost for state in states),
        milliseconds=1000 * float(np.median(seconds or 0)),
    )


def evaluate_mot(
    path: str | os.PathLike[str],
    settings: Settings,
    tracks: str | os.PathLike[str] | None = None,
    *,
    on_frame: Callable[[], object] | None = None,
) -> IdentityScore:
    """Score the file `tracks` against the ground truth at `path`, or else track the footage beside it."""
    labels = mot_labels(path)
    if labels is None:
        raise InputError(f"{path} is neither a MOTChallenge file nor a folder with {' or '.join(MOT_LABELS)}")
    truth = _identities(labels)
    if not len(truth.frames):
        raise InputError(f"{labels} has no labelled box")
    if tracks is not None:
        return identity_score(truth, _identities(tracks))

    folder = labels.resolve().parent
    footage = footage_of(folder.parent if folder.name == "gt" else folder)
    found, frames = track_faces(footage, settings, on_frame=on_frame)
    if truth.frames[-1] >= frames:
        raise InputError(f"{footage} has {frames} frames, but {labels} labels {truth.frames[-1] + 1}")
    return identity_score(truth, found)


def track_faces(
    footage: str | os.PathLike[str], settings: Settings, *, on_frame: Callable[[], object] | None = None
) -> tuple[MotLabels, int]:
    """Every box that `FaceTracker` gives on a source, and the number of frames."""
    faces = FaceTracker.from_settings(settings)
    rows: list[tuple[float, ...]] = []
    count = 0
    with open_source(footage) as source:
        for frame in source:
            rows += [(frame.index, track.id, *track.box) for track in faces.update(frame.image, frame.time)]
            count = frame.index + 1
            if on_frame:
                on_frame()
    table = np.array(rows, np.float64).reshape(-1, 6)
    frames, ids = table[:, :2].astype(np.int64).T
    return MotLabels(frames, ids, table[:, 2:], np.zeros(len(table), bool)), count


def _identities(path: str | os.PathLike[str]) -> MotLabels:
    labels = read_mot(path)
    frames, ids = labels.frames[~labels.ignored], labels.ids[~labels.ignored]
    repeats = np.flatnonzero((np.diff(frames) == 0) & (np.diff(ids) == 0))
    if len(repeats):
        where = f"identity {ids[repeats[0]]} twice in frame {frames[repeats[0]] + 1}"
        raise InputError(f"{path} has {where}, and IDF1 needs one box for each identity in a frame")
    return labels


def footage_of(folder: Path) -> Path:
    """A sequence's frames: its folder of pictures as OTB and MOTChallenge name it, its video, or itself."""
    for name in _FRAME_FOLDERS:
        if (folder / name).is_dir():
            return folder / name
    videos = sorted(file for file in folder.iterdir() if file.suffix.lower() in _VIDEOS)
    videos = [file for file in videos if file.stem == "video"] or videos
    if len(videos) > 1:
        raise InputError(f"{folder} has {len(videos)} videos: name the labelled one video{videos[0].suffix}")
    return videos[0] if videos else folder
