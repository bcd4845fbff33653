"""The marked examples, and the frames far from them on which the designs are compared."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.images import to_grey
from corrfd.papers.objects.training import MarkedPicture, is_usable

MAX_EXAMPLES = 100
FROM_A_TRACK = 10
"""How many examples a track gives."""
FAR_SECONDS = 1.0
"""A test frame is at least this far from every example that a filter learns from."""
_EXAMPLE_SECONDS, _TEST_SECONDS = 0.2, 0.5  # A track gives one of each this often.
_MAX_TESTS = 8


@dataclass(frozen=True, eq=False)
class MarkedFrame:
    """A frame in grey, with the target's box. `source` tells apart the videos that have been open."""

    grey: np.ndarray
    box: Box
    source: int
    index: int
    time: float

    @property
    def picture(self) -> MarkedPicture:
        """The frame as training takes it."""
        return MarkedPicture(self.grey, [self.box])

    def is_apart_from(self, others: Iterable["MarkedFrame"], seconds: float) -> bool:
        """True if each of some other frames is of another video, or at least this many seconds away."""
        return all(
            each.source != self.source or abs(each.time - self.time) >= seconds - 1e-3 for each in others
        )


class ExampleSet:
    """Examples are marked one at a time, or taken from a track as the video plays."""

    def __init__(self) -> None:
        self.examples: list[MarkedFrame] = []
        self.wanted = 0
        """How many more examples the followed target is to give."""
        self._tests: deque[MarkedFrame] = deque(maxlen=_MAX_TESTS)
        self._source = 0

    def mark(self, result: FrameResult, box: Box) -> None:
        """Add an example."""
        self.examples.append(self._marked(result, box))

    def want_more(self) -> None:
        """Take the next frames that are offered as examples."""
        self.wanted = min(FROM_A_TRACK, MAX_EXAMPLES - len(self.examples))

    def offer(self, result: FrameResult, box: Box | None) -> bool:
        """Keep a frame of a followed target as an example or a test, if one is due. True if it was kept."""
        if box is None or not is_usable(box):
            return False
        marked = self._marked(result, box)
        if self.wanted and marked.is_apart_from(self.examples, _EXAMPLE_SECONDS):
            self.examples.append(marked)
            self.wanted = min(self.wanted - 1, MAX_EXAMPLES - len(self.examples))
        elif marked.is_apart_from(self.examples, FAR_SECONDS) and marked.is_apart_from(
            self._tests, _TEST_SECONDS
        ):
            self._tests.append(marked)
        else:
            return False
        return True

    def drop(self, dropped: Iterable[MarkedFrame]) -> None:
        """Remove some examples, and take no more from a track. With the last one, the test frames go too."""
        unwanted = set(dropped)
        self.examples, self.wanted = [each for each in self.examples if each not in unwanted], 0
        if not self.examples:
            self._tests.clear()

    def change_source(self) -> None:
        """Note that another video is open. The examples stay, so that a filter can be tried on it."""
        self._source, self.wanted = self._source + 1, 0

    def split(self) -> tuple[list[MarkedFrame], list[MarkedFrame]]:
        """The frames that a comparison learns from, and the far ones that it tests on.

        Until a track has given far frames, the earlier half of the examples is learnt, and the rest tests.
        """
        if far := [each for each in self._tests if each.is_apart_from(self.examples, FAR_SECONDS)]:
            return list(self.examples), far
        ordered = sorted(self.examples, key=lambda each: (each.source, each.time))
        learnt = ordered[: (len(ordered) + 1) // 2]
        return learnt, [each for each in ordered if each.is_apart_from(learnt, FAR_SECONDS)]

    def _marked(self, result: FrameResult, box: Box) -> MarkedFrame:
        frame = result.frame
        return MarkedFrame(to_grey(frame.image), box, self._source, frame.index, frame.time)
