"""Holds the training images in memory, so that patches can be cut from any of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrfd.detection.geometry import ASPECT, ROLL, SHAPE, SIZE, to_geometry
from corrfd.evaluation.examples import Example
from corrfd.features.patches import START, Octaves

_PARTLY_LABELLED_SHARE = (
    0.33  # At most this share of the faces that are drawn comes from partly labelled sets.
)
_SHARP = 40  # Faces of fewer pixels than this have to be enlarged, and are drawn less often.


class Annotations(NamedTuple):
    """All labelled boxes of a corpus, one row each, in the order of their images."""

    images: np.ndarray
    geometries: np.ndarray
    """As in `corrfd.detection.geometry`. The roll comes from the keypoints, and is 0 if there are none."""
    crowd: np.ndarray
    """True for a box that is neither a positive nor a negative."""
    eyes: np.ndarray
    """(N, 2, 2), NaN where absent."""


class Corpus:
    """Labelled images, whose octaves all share one buffer."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.pixels = np.empty(sum(example.grey.size * 4 // 3 + 64 for example in examples), np.uint8)
        self.examples = []
        tables, end = [], 0
        for example in examples:
            octaves = Octaves(example.grey)
            self.pixels[end : end + octaves.pixels.size] = octaves.pixels
            grey = self.pixels[end : end + example.grey.size].reshape(example.grey.shape)
            self.examples.append(example._replace(grey=grey))
            tables.append(octaves.table.copy())
            tables[-1][:, START] += end
            end += octaves.pixels.size
        self.table = np.concatenate(tables)
        """The rows of every image's `Octaves.table`."""
        self.first_octave = np.cumsum([0, *map(len, tables)])
        """Where each image's rows begin in `table`."""

        labels = [example.labels for example in examples]
        counts = np.array([len(image.boxes) for image in labels])
        self.fully_labelled = np.array([image.rules.all_faces_labelled for image in labels])
        """For each image, True if all that has no label is background."""
        empty = self.fully_labelled & (counts == 0)
        self.backgrounds = np.flatnonzero(empty if empty.any() else self.fully_labelled)
        """The images to cut occluders and surroundings from."""

        keypoints = np.concatenate([image.keypoints for image in labels])
        self.annotations = Annotations(
            np.repeat(np.arange(len(labels)), counts),
            _geometries(np.concatenate([image.boxes for image in labels]), keypoints),
            np.concatenate([image.crowd | (image.boxes[:, 2:] < 1).any(axis=1) for image in labels]),
            keypoints[:, :2],
        )
        self.first_annotation = np.cumsum([0, *counts])
        """Where each image's rows begin in `annotations`."""
        self.face_odds = self._face_odds()
        """For each annotation, how often it should be drawn as an example of a face."""

    def _face_odds(self) -> np.ndarray:
        """Fully labelled scenes count most, as they are what the detector will see.

        The other sets, each of which is a folder, count by the square root of their number of faces. That
        keeps a large set of easy portraits from drowning a small one of profiles.
        """
        images, geometries, crowd, _ = self.annotations
        odds = np.minimum(geometries[:, SIZE].astype(float) / _SHARP, 1) * ~crowd
        partly = ~self.fully_labelled[images] & ~crowd
        folders = [self.examples[image].labels.path.parent for image in images[partly]]
        counts = Counter(folders)
        odds[partly] /= np.sqrt([counts[folder] for folder in folders])
        if partly.any() and (scenes := odds[~partly].sum()):
            wanted = scenes * _PARTLY_LABELLED_SHARE / (1 - _PARTLY_LABELLED_SHARE)
            odds[partly] *= min(wanted, partly.sum()) / odds[partly].sum()
        return odds


def _geometries(boxes: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    geometries = to_geometry(np.maximum(boxes, (-np.inf, -np.inf, 0.1, 0.1)))
    left, right, _, *mouth = (keypoints[..., 0] + 1j * keypoints[..., 1]).T
    # In profile the eyes nearly coincide, so the line from the eyes down to the mouth is used as well.
    down = np.nan_to_num((sum(mouth) - left - right) / 2)
    geometries[:, ROLL] = np.angle(np.nan_to_num(right - left) + down / 1j)
    # A rolled face has a squarer box. This undoes `geometry.box_sides`, as far as that is well defined.
    uprightness = np.cos(2 * geometries[:, ROLL])
    geometries[:, SHAPE] += np.log(ASPECT) * (1 - uprightness) / 2
    geometries[:, SHAPE] *= np.sign(uprightness) / np.maximum(abs(uprightness), 0.7)
    return geometries
