"""Saved states of the tracker, from which any frame of a video can be recomputed quickly."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from corrfd.tracking.results import Snapshot

_BUDGET_BYTES = 128 << 20
_SPACING_SECONDS = 0.08
_HEADER_BYTES = 4096  # a generous estimate of a snapshot's Python objects


class Checkpoint(NamedTuple):
    """The tracker's state just before frame number `next`. A new tracker's `snapshot` is None."""

    next: int
    snapshot: Snapshot | None

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return _HEADER_BYTES + (self.snapshot.nbytes if self.snapshot else 0)


START = Checkpoint(0, None)


class Checkpoints:
    """The checkpoints of one video. When they take more than `budget` bytes, every second one is dropped.

    One thread adds them in the order of their frames, and any thread may read them.
    """

    def __init__(
        self, kept: Iterable[Checkpoint] = (), spacing: float = _SPACING_SECONDS, budget: int = _BUDGET_BYTES
    ) -> None:
        self._kept = list(kept) or [START]
        self.nbytes = sum(checkpoint.nbytes for checkpoint in self._kept)
        self.spacing = spacing
        """Seconds of processor time to leave between two checkpoints. It doubles when half are dropped."""
        self._budget = budget

    @property
    def last(self) -> Checkpoint:
        """The checkpoint that is furthest into the video."""
        return self._kept[-1]

    def add(self, checkpoint: Checkpoint) -> None:
        """Keep a checkpoint that is later than all the others."""
        self._kept.append(checkpoint)
        self.nbytes += checkpoint.nbytes
        if self.nbytes > self._budget:
            self._kept = [*self._kept[:-1:2], checkpoint]
            self.nbytes = sum(kept.nbytes for kept in self._kept)
            self.spacing *= 2

    def before(self, index: int) -> Checkpoint:
        """The latest checkpoint from which frame `index` can be reached by tracking forward."""
        kept = self._kept  # `add` may replace the list meanwhile
        position = bisect_right(kept, index, key=lambda checkpoint: checkpoint.next)
        return kept[position - 1] if position else START

    def until(self, index: int) -> "Checkpoints":
        """A copy that has only the checkpoints which depend on no frame from `index` on."""
        kept = [checkpoint for checkpoint in self._kept if checkpoint.next <= index]
        return Checkpoints(kept, self.spacing, self._budget) if len(kept) > 1 else Checkpoints(kept)
