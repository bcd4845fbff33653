"""Tracking states from which any frame can be recomputed, within a budget of memory."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from corrfd.tracking.results import Snapshot

BUDGET = 128 << 20
_HEADER_BYTES = 4096  # a generous guess at a snapshot's Python objects


class Checkpoint(NamedTuple):
    """The state after all frames before number `next`."""

    next: int
    snapshot: Snapshot | None

    @property
    def nbytes(self) -> int:
        arrays = self.snapshot.arrays.values() if self.snapshot else ()
        return _HEADER_BYTES + sum(array.nbytes for array in arrays)


START = Checkpoint(0, None)


class Checkpoints:
    """One thread adds them in rising order; any may read. Past the budget, every second one is dropped."""

    def __init__(self, kept: Iterable[Checkpoint] = (), spacing: float = 0.08, budget: int = BUDGET) -> None:
        self._kept = list(kept) or [START]
        self.nbytes = sum(checkpoint.nbytes for checkpoint in self._kept)
        self.spacing = spacing
        """Seconds of work between two checkpoints. It doubles whenever they are thinned."""
        self._budget = budget

    @property
    def last(self) -> Checkpoint:
        return self._kept[-1]

    def add(self, checkpoint: Checkpoint) -> None:
        self._kept.append(checkpoint)
        self.nbytes += checkpoint.nbytes
        if self.nbytes > self._budget:
            self._kept = [*self._kept[:-1:2], checkpoint]
            self.nbytes = sum(kept.nbytes for kept in self._kept)
            self.spacing *= 2

    def before(self, index: int) -> Checkpoint:
        """The latest one from which this frame can be reached."""
        kept = self._kept
        position = bisect_right(kept, index, key=lambda checkpoint: checkpoint.next)
        return kept[position - 1] if position else START

    def until(self, index: int) -> "Checkpoints":
        """A copy with those that depend only on frames before this one."""
        kept = [checkpoint for checkpoint in self._kept if checkpoint.next <= index]
        return Checkpoints(kept, self.spacing, self._budget) if len(kept) > 1 else Checkpoints(kept)
