"""Labelled images held in memory, ready for patches to be cut from any of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corrfd.detection.geometry import to_geometry
from corrfd.features.patches import Octaves
from corrfd.labels import LabelledImage


@dataclass(frozen=True)
class Trust:
    """How far the labels of a set can be relied on."""

    complete: bool = True
    """Every face is labelled, so the rest of the image is background."""
    boxes: float = 1.0
    eyes: float = 0.3
    frequency: float = 1.0
    """How often each of its faces is drawn."""


class Example(NamedTuple):
    labels: LabelledImage
    grey: np.ndarray
    trust: Trust


@dataclass(frozen=True)
class Faces:
    """One row for each labelled face."""

    images: np.ndarray
    places: np.ndarray
    points: np.ndarray
    """(N, 3, 2): two eyes and the nose, NaN where absent."""
    trust: np.ndarray
    """(N, 3): boxes, eyes and frequency, as in `Trust`."""


class Corpus:
    """The octaves of all images share one buffer, which the examples' pictures then are views of."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.pixels = np.empty(sum(example.grey.size * 4 // 3 + 64 for example in examples), np.uint8)
        self.examples = []
        tables, end = [], 0
        for example in examples:
            octaves = Octaves(example.grey)
            self.pixels[end : end + octaves.pixels.size] = octaves.pixels
            grey = self.pixels[end : end + example.grey.size].reshape(example.grey.shape)
            self.examples.append(example._replace(grey=grey))
            tables.append(octaves.table + np.array([end, 0, 0]))
            end += octaves.pixels.size
        self.table = np.concatenate(tables)
        self.first_octave = np.cumsum([0, *map(len, tables)])
        self.complete = np.flatnonzero([example.trust.complete for example in examples])
        empty = np.flatnonzero(
            [example.trust.complete and not len(example.labels.boxes) for example in examples]
        )
        self.backgrounds = empty if len(empty) else self.complete
        """Images to cut occluders from."""

        images = np.concatenate([np.full((~e.labels.crowd).sum(), n) for n, e in enumerate(examples)])
        self.faces = Faces(
            images,
            to_geometry(np.concatenate([e.labels.boxes[~e.labels.crowd] for e in examples])),
            np.concatenate([e.labels.keypoints[~e.labels.crowd, :3] for e in examples]),
            np.array([(e.trust.boxes, e.trust.eyes, e.trust.frequency) for e in examples])[images],
        )
