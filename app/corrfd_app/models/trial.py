"""A comparison of the filter designs on the frames of one track."""

from typing import TYPE_CHECKING

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.images import to_grey
from corrfd_app import engine
from corrfd_app.models.job import Progress

if TYPE_CHECKING:
    from corrfd.papers.comparison import Outcome

MOST_FRAMES = 32
_STRETCH = 90  # of the track's frames, from which those for training are taken


class Trial:
    """Training frames are spread over a stretch of the track before frame `anchor`, which is left out.

    Near the start of a track, the stretch reaches past the anchor.
    """

    def __init__(self, analysis: Analysis, id: int, anchor: int, count: int) -> None:
        rows = analysis.log.part(analysis.first, analysis.log.stop).tracks
        rows = rows[(rows["id"] == id) & (rows["box"][:, 2:] > 0).all(axis=1)]
        self.frames: list[int] = rows["frame"].tolist()
        """Those in which the track has a box."""
        self._boxes = rows["box"]
        others = np.flatnonzero(rows["frame"] != anchor) if len(rows) > 1 else np.arange(len(rows))
        before = int((rows["frame"][others] < anchor).sum())
        stretch = others[max(before - _STRETCH, 0) : max(before, count)]
        picks = np.linspace(len(stretch) - 1, 0, min(count, len(stretch))).round().astype(int)
        self.training: list[int] = sorted(stretch[picks].tolist())
        """Positions in `frames`."""
        self._source = analysis.source
        self._images: list[np.ndarray] = []

    def compare(self, test: int, progress: Progress) -> list["Outcome"]:
        """Try every design on the frame at a position in `frames`."""
        for position in self.training[len(self._images) :]:
            progress(len(self._images) / len(self.training), "Reading the frames…")
            self._images.append(to_grey(self._source.read(self.frames[position]).image))
        image = self._source.read(self.frames[test]).image
        return engine.compare_designs(
            self._images, list(self._boxes[self.training]), image, self._boxes[test]
        )
