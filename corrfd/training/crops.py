"""Says where training patches are cut from their images."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corrfd.detection.geometry import ROLL, SIZE, X, Y


class Crops(NamedTuple):
    """Square patches of a corpus, one row each. Points are complex numbers x + iy."""

    images: np.ndarray
    centres: np.ndarray
    """The point of the image that lies in the middle of the patch."""
    steps: np.ndarray
    """The distance in the image between two of the patch's pixels."""
    angles: np.ndarray
    """How far the patch's x axis is turned clockwise from the image's, in radians."""
    mirrored: np.ndarray

    def to_patch(self, points: np.ndarray) -> np.ndarray:
        """Convert one point of each image to pixels from the middle of its patch."""
        seen = (points - self.centres) / (self.steps * np.exp(1j * self.angles))
        return np.where(self.mirrored, -seen.conj(), seen)

    def roll_in_patch(self, rolls: np.ndarray) -> np.ndarray:
        """Convert the roll of one face of each image to its roll in the patch, from -π to π."""
        return np.angle(np.exp(1j * (rolls - self.angles))) * np.where(self.mirrored, -1, 1)

    def take(self, rows: np.ndarray) -> "Crops":
        """The crops with these indices."""
        return Crops(*(column[rows] for column in self))


def centres_of(geometries: np.ndarray) -> np.ndarray:
    """The centres of some faces, as complex numbers."""
    return geometries[:, X].astype(float) + 1j * geometries[:, Y]


@dataclass(frozen=True)
class Jitter:
    """Standard deviations of a crop around its face."""

    shift: float
    """In face sizes."""
    scale: float
    """As a logarithm."""
    roll: float
    """In radians."""


def crops_around(
    images: np.ndarray, geometries: np.ndarray, face: float, jitter: Jitter, rng: np.random.Generator
) -> Crops:
    """Random crops, half of them mirrored, with these faces about central, upright and `face` pixels high."""
    count, sizes = len(images), geometries[:, SIZE].astype(float)
    # Some crops are nearly exact and some far off, as a detector's first and second estimates are.
    across, down, scale, roll = rng.standard_normal((4, count)).clip(-2.3, 2.3) * rng.uniform(0.4, 1.4, count)
    return Crops(
        images,
        centres_of(geometries) + (across + 1j * down) * jitter.shift * sizes,
        sizes * np.exp(scale * jitter.scale) / face,
        geometries[:, ROLL] + roll * jitter.roll,
        rng.random(count) < 0.5,
    )
