"""A bounded sample of one camera's frames, split into a part to learn from and a part to measure on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corrfd.errors import InputError
from corrfd.labels import LabelledImage
from corrfd.labels.coco import KEYPOINTS
from corrfd.settings import Settings
from corrfd.sources import Source

FEWEST_FACES = 30
_PIXELS, _MOST_FRAMES, _FEWEST_FRAMES = 150_000_000, 300, 48
_HELD_OUT = 1 / 3


class LabelledFrame(NamedTuple):
    """A grey frame, and the (N, 4) boxes of its faces."""

    grey: np.ndarray
    boxes: np.ndarray
    unsure: np.ndarray
    """Which boxes count neither as a face nor as background."""
    people: np.ndarray
    """An identity for each box, or -1."""

    def labels(self) -> LabelledImage:
        """The boxes in the form that evaluation scores against."""
        count = len(self.boxes)
        height, width = self.grey.shape
        points = np.full((count, KEYPOINTS, 2), np.nan)
        return LabelledImage(Path(), width, height, self.boxes, self.unsure, points, [{}] * count, {})


@dataclass(frozen=True)
class PartSize:
    """How much there is on one side of the split."""

    frames: int
    faces: int
    people: int
    """0 if the two sides may show the same people."""


@dataclass(frozen=True)
class FrameSplit:
    """The frames to train on and those to measure on. With `by_people`, nobody counts in both."""

    training: list[LabelledFrame]
    held_out: list[LabelledFrame]
    by_people: bool

    def sizes(self) -> tuple[PartSize, PartSize]:
        """How much there is in each of the two parts."""
        learn, held = (
            PartSize(len(side), len(people := _people(side)), len(set(people.tolist())) * self.by_people)
            for side in (self.training, self.held_out)
        )
        return learn, held


def frames_to_keep(pixels: float, min_face: float) -> int:
    """How many frames of this size there is memory for, and time to search."""
    cost = max(pixels, 1) * max(Settings.min_face / min_face, 1) ** 2
    return int(np.clip(_PIXELS / cost, _FEWEST_FRAMES, _MOST_FRAMES))


def frames_of(source: Source, min_face: float) -> int:
    """`frames_to_keep` for the size of a source's first frame."""
    return frames_to_keep(next((frame.image[..., 0].size for frame in source), 0), min_face)


def spread(total: int, count: int) -> list[int]:
    """Up to `count` of the numbers below `total`, evenly spaced."""
    return np.linspace(0, total - 1, min(count, total)).round().astype(int).tolist()


def split(samples: Sequence[LabelledFrame], min_face: float, what: str) -> FrameSplit:
    """Hold out the last third of the faces. `what` begins the sentence that says that there are too few.

    Someone who is in view across the cut counts on one side only, unless that leaves too few on the other.
    """
    large = [s._replace(unsure=s.unsure | (s.boxes[:, 3] < min_face) | (s.boxes[:, 2] < 1)) for s in samples]
    counts = np.cumsum([0, *((~sample.unsure).sum() for sample in large)])
    if counts[-1] < FEWEST_FACES:
        small = len(_people(samples)) - counts[-1]
        hint = f" ({small} more are under {min_face:g} px high: lower min_face)" if small else ""
        raise InputError(f"{what} {counts[-1]} faces{hint}, and training needs at least {FEWEST_FACES}")
    cut = int(abs(counts - counts[-1] * (1 - _HELD_OUT)).argmin())
    learn, held = large[:cut], large[cut:]
    fewest = FEWEST_FACES // 4
    if min(counts[cut], counts[-1] - counts[cut]) < fewest:
        raise InputError(f"{what} nearly all its faces in one frame, which leaves none to measure on")

    before, after = _people(learn), _people(held)
    shared = np.intersect1d(before, after)
    stays = np.array([(before == person).sum() >= (after == person).sum() for person in shared], bool)
    apart = FrameSplit(_without(learn, shared[~stays]), _without(held, shared[stays]), by_people=True)
    sizes = zip(apart.sizes(), (before, after), strict=True)
    if -1 not in (*before, *after) and all(part.faces >= max(len(was) / 4, fewest) for part, was in sizes):
        return apart
    return FrameSplit(learn, held, by_people=False)


def _people(samples: Sequence[LabelledFrame]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(sample.people[~sample.unsure] for sample in samples)])


def _without(samples: Sequence[LabelledFrame], people: np.ndarray) -> list[LabelledFrame]:
    return [sample._replace(unsure=sample.unsure | np.isin(sample.people, people)) for sample in samples]
