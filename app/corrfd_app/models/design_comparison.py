"""Choosing training frames from a track, and comparing the papers' filter designs on them."""

from typing import TYPE_CHECKING

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.images import to_grey
from corrfd.progress import ProgressCallback

if TYPE_CHECKING:
    from corrfd.papers.comparison import DesignResult

MAX_TRAINING_FRAMES = 32
_TRAINING_SPAN = 90
"""The training frames are spread over at most this many frames of the track."""


class DesignComparison:
    """Trains every filter design on `count` frames of one track, and tests it on another.

    The training frames come before frame `held_out`, which is never one of them unless the track has no
    other. If too few frames come before it, later ones are used too.
    """

    def __init__(self, analysis: Analysis, track_id: int, held_out: int, count: int) -> None:
        rows = analysis.log.part(analysis.first, analysis.log.stop).tracks
        rows = rows[(rows["id"] == track_id) & (rows["box"][:, 2:] > 0).all(axis=1)]
        self.frames: list[int] = rows["frame"].tolist()
        """The numbers of the frames in which the track has a box."""
        self._boxes = rows["box"]
        usable = np.flatnonzero(rows["frame"] != held_out) if len(rows) > 1 else np.arange(len(rows))
        earlier = int((rows["frame"][usable] < held_out).sum())
        span = usable[max(earlier - _TRAINING_SPAN, 0) : max(earlier, count)]
        picks = np.linspace(len(span) - 1, 0, min(count, len(span))).round().astype(int)
        self.training: list[int] = sorted(span[picks].tolist())
        """The positions of the training frames in `frames`."""
        self._source = analysis.source
        self._images: list[np.ndarray] = []

    def compare(self, test: int, progress: ProgressCallback) -> list["DesignResult"]:
        """Try every design on the frame at position `test` in `frames`."""
        from corrfd.papers.comparison import compare_designs

        for position in self.training[len(self._images) :]:
            progress("Reading the frames", len(self._images), len(self.training))
            self._images.append(to_grey(self._source.read(self.frames[position]).image))
        image = self._source.read(self.frames[test]).image
        return compare_designs(self._images, list(self._boxes[self.training]), image, self._boxes[test])
