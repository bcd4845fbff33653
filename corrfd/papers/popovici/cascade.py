"""A cascade of boosted stages (Popovici, section 2.4). Haar stages come first, then Gaussian ones."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from pyfftw import byte_align

from corrfd.kernels.simd import LANES
from corrfd.papers.popovici import gaussian, haar
from corrfd.papers.popovici.boosting import votes
from corrfd.papers.popovici.scanning import scan
from corrfd.papers.popovici.window import COLUMNS, ROWS

MAX_STAGES, MAX_FEATURES = 100, 20_000
PROPOSAL_STAGES = 5
"""This many stages propose windows, as a filter bank would. `verify=False` skips the others."""


@dataclass(frozen=True, eq=False)
class BoostedCascade:
    """The features, stumps and thresholds of all stages. An empty cascade accepts everything.

    A window's score is the sum of all votes so far, and must reach each stage's threshold in turn.
    The names of the fields are also those of the arrays in a model file.
    """

    haar: np.ndarray = field(default_factory=lambda: np.empty((0, 5), np.int16))
    gaussian: np.ndarray = field(default_factory=lambda: np.empty((0, 6), np.float32))
    stumps: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))
    """One stump for each Haar feature, and then one for each Gaussian filter."""
    ends: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """How many stumps have voted by the end of each stage."""
    thresholds: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    def __post_init__(self) -> None:
        # The compiled scan uses these arrays as indices and checks no bounds, so they are checked here.
        haar.check(self.haar)
        gaussian.check(self.gaussian)
        count = len(self.haar) + len(self.gaussian)
        if self.stumps.dtype != np.float32 or self.stumps.shape != (count, 3):
            raise ValueError("its stumps do not match its features")
        if self.ends.dtype != np.int64 or self.thresholds.dtype != np.float32:
            raise ValueError("its stages have the wrong type of number")
        if self.ends.ndim != 1 or self.thresholds.shape != self.ends.shape:
            raise ValueError("its thresholds do not match its stages")
        if len(self.ends) > MAX_STAGES or count > MAX_FEATURES:
            raise ValueError(f"it is past the limit of {MAX_STAGES} stages or {MAX_FEATURES} features")
        bounds = [0, *self.ends.tolist()]
        if bounds != sorted(set(bounds)) or bounds[-1] != count or len(self.haar) not in bounds:
            raise ValueError("its stages do not divide its features")
        if not ((np.abs(self.stumps) < 1e6).all() and (np.abs(self.thresholds) < 1e6).all()):
            raise ValueError("a stump or a threshold is out of range")

    def __len__(self) -> int:
        return len(self.ends)

    def arrays(self) -> dict[str, np.ndarray]:
        """The fields by name, as they are saved."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def kernels(self) -> np.ndarray:
        """Every feature's weights on the window, as (features, PIXELS)."""
        return np.concatenate([haar.kernels(self.haar), gaussian.kernels(self.gaussian)])

    @cached_property
    def names(self) -> list[str]:
        """A title for each stage, such as "1 Haar"."""
        return [
            f"{number} {'Haar' if end <= len(self.haar) else 'Gaussian'}"
            for number, end in enumerate(self.ends, 1)
        ]

    def stage(self, index: int) -> slice:
        """Which kernels and stumps belong to a stage."""
        return slice(self.ends[index - 1] if index else 0, self.ends[index])

    def first_stages(self, stages: int) -> "BoostedCascade":
        """A cascade of this one's leading stages."""
        count = self.ends[:stages].max(initial=0)
        filters = self.gaussian[: max(count - len(self.haar), 0)]
        return BoostedCascade(
            self.haar[:count], filters, self.stumps[:count], self.ends[:stages], self.thresholds[:stages]
        )

    def with_stage(self, features: np.ndarray, stumps: np.ndarray, threshold: float) -> "BoostedCascade":
        """A copy of this cascade with one more stage."""
        kind = "haar" if features.shape[1] == self.haar.shape[1] else "gaussian"
        parts = self.arrays()
        added: dict[str, Any] = {kind: features, "stumps": stumps, "ends": [len(self.stumps) + len(stumps)]}
        for name, rows in (added | {"thresholds": [threshold]}).items():
            parts[name] = np.concatenate([parts[name], rows], dtype=parts[name].dtype)
        return BoostedCascade(**parts)

    def stage_scores(self, windows: np.ndarray) -> np.ndarray:
        """Each normalised window's score after each stage, as (N, stages), even if it fails earlier."""
        return votes(windows, self.kernels, self.stumps).cumsum(axis=1)[:, self.ends - 1]

    @cached_property
    def _scan_tables(self) -> tuple[np.ndarray, ...]:
        """The arguments of `scanning.scan` that describe the cascade, aligned to cache lines."""
        rows, columns, weights = haar.corners(self.haar)
        # A filter with zero mean ignores the window's mean, so the scan need not subtract it.
        filters = self.kernels[len(self.haar) :]
        filters = filters - filters.mean(axis=1, keepdims=True)
        filters = np.pad(filters.reshape(-1, ROWS, COLUMNS), ((0, 3), (0, 0), (0, LANES - COLUMNS)))
        filters = filters.reshape(-1, ROWS * LANES)
        tables = rows, columns, weights.astype(np.int32), filters, self.stumps, self.ends, self.thresholds
        return tuple(byte_align(np.array(table, order="C"), 64) for table in tables)

    def scan(self, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scan a uint8 picture. Returns each window's count of passed stages, and its last score."""
        if level.shape[0] < ROWS or level.shape[1] < COLUMNS:
            raise ValueError(f"a picture of shape {level.shape} is smaller than the window")
        return scan(
            cv2.copyMakeBorder(level, 0, 0, 0, LANES - COLUMNS, cv2.BORDER_CONSTANT), *self._scan_tables
        )
