"""The correlation filter of a tracked face. It says where the face is, and not whose it is."""

from dataclasses import dataclass

from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.tracking.filter.inner_peak import inner_peak
from corrfd.tracking.filter.mosse import Match, Mosse
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Coasting


@packable
@dataclass(slots=True, eq=False)
class FaceFilter:
    """A face's filter. Its methods take and return boxes that are centred as the detector would."""

    mosse: Mosse
    offset: Point = (0.0, 0.0)
    """The step from the filter's peak to where detections put the centre, in sizes of the face."""

    def locate(self, frame: FrameSampler, box: Box, spread: float) -> Match:
        """Run the filter around a box that may hold this face."""
        return self.mosse.locate(frame, self._as_filter_sees(box), spread)

    def box_at(self, match: Match, like: Box) -> Box:
        """Return the face's box at a match, with the size of `like`."""
        return Box.around(
            match.x + self.offset[0] * like.w, match.y + self.offset[1] * like.h, like.w, like.h
        )

    def response(self, match: Match, box: Box) -> float:
        """Return the relative response of a match's surface at a box, from 0 to 1."""
        return min(self.mosse.relative_response(match, self._as_filter_sees(box).centre), 1)

    def is_reliable(self, match: Match) -> bool:
        """Return True if a match is good enough to follow without a detection."""
        weakest = min(match.peak, inner_peak(self.mosse, match)) / self.mosse.mean_peak
        return (
            weakest > Coasting.min_peak
            and match.psr > Coasting.min_psr * self.mosse.design.parameters.min_psr
        )

    def refine(self, match: Match, box: Box, correction: Point, learning_rate: float) -> None:
        """Learn from a match whose peak a detection has moved by `correction` sizes, to `box`."""
        weight = self.mosse.learning_weight(learning_rate)
        self.mosse.learn(match.window, box.centre, weight)
        # Learning at the corrected centre moves the filter's peak toward it, so the offset shrinks as much.
        x, y = self.offset[0] + correction[0], self.offset[1] + correction[1]
        self.offset = x * (1 - weight), y * (1 - weight)

    def realign(self, frame: FrameSampler, box: Box, learning_rate: float) -> None:
        """Learn from a detection that has overruled the filter."""
        window = self.mosse.window(frame, box)
        self.mosse.learn(window, box.centre, self.mosse.learning_weight(learning_rate))
        self.offset = 0.0, 0.0

    def _as_filter_sees(self, box: Box) -> Box:
        return box.shifted(-self.offset[0] * box.w, -self.offset[1] * box.h)
