"""Scores how well `Tracker` follows one target, on sequences in the layout of the OTB benchmark."""

import os
from dataclasses import dataclass
from pathlib import Path
from time import thread_time

import numpy as np

from corrfd.boxes import iou
from corrfd.errors import InputError
from corrfd.evaluation.footage import footage_of
from corrfd.labels import read_otb
from corrfd.progress import ProgressCallback, no_progress
from corrfd.settings import Settings
from corrfd.sources import open_source
from corrfd.tracking.results import TargetState
from corrfd.tracking.tracker import Tracker

OTB_LABELS = "groundtruth_rect.txt"


@dataclass(frozen=True)
class SequenceScore:
    """The result of tracking through one sequence."""

    name: str
    auc: float
    astray: float
    """The share of frames in which the box is off the target, and the tracker does not say so."""
    frames: int
    lost_frames: int
    milliseconds: float
    """The median processor time of `Tracker.update`."""


def success_auc(truth: np.ndarray, boxes: np.ndarray) -> float:
    """Return the mean share of frames with IoU above each of 0, 0.05 ... 1 (Wu, Lim and Yang, 2013).

    Both are (frames, 4). Frames whose label is NaN do not count.
    """
    return float((_overlaps(truth, boxes)[:, None] > np.linspace(0, 1, 21)).mean())


def astray_share(truth: np.ndarray, boxes: np.ndarray, lost: np.ndarray) -> float:
    """Return the share of labelled frames with an IoU under 0.1 in which `lost` is False."""
    return float(((_overlaps(truth, boxes) < 0.1) & ~lost[~np.isnan(truth).any(axis=1)]).mean())


def _overlaps(truth: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return np.array([iou(a, b).item() for a, b in zip(truth, boxes, strict=True) if not np.isnan(a).any()])


def otb_sequences(folder: str | os.PathLike[str]) -> list[Path]:
    """Return the folder itself if it is an OTB sequence, or else the sequences in it."""
    if (Path(folder) / OTB_LABELS).is_file():
        return [Path(folder)]
    return sorted(labels.parent for labels in Path(folder).glob(f"*/{OTB_LABELS}"))


def evaluate_otb(
    sequence: str | os.PathLike[str],
    settings: Settings,
    *,
    progress: ProgressCallback = no_progress,
) -> SequenceScore:
    """Follow a sequence's target from its first labelled box. A lost tracker keeps its last box."""
    folder = Path(sequence)
    truth = read_otb(folder / OTB_LABELS)
    if np.isnan(truth[0]).any():
        raise InputError(f"{folder / OTB_LABELS} has no box for the first frame, where tracking starts")
    states: list[TargetState] = []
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
            progress(folder.resolve().name, len(states), len(truth))
    # Some public sequences leave their last frame unlabelled. More than that, and the two do not line up.
    if len(states) - len(truth) not in (0, 1):
        raise InputError(f"{folder} has {len(states)} frames, but {len(truth)} labelled boxes")
    states = states[: len(truth)]
    boxes, lost = np.array([state.box for state in states]), np.array([state.lost for state in states])
    return SequenceScore(
        name=folder.resolve().name,
        auc=success_auc(truth, boxes),
        astray=astray_share(truth, boxes, lost),
        frames=len(states),
        lost_frames=int(lost.sum()),
        milliseconds=1000 * float(np.median(seconds or 0)),
    )
