"""Everything but the video that decides an analysis."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corrfd.boxes import Box
from corrfd.detection.detector import Detector
from corrfd.settings import Settings


class Seed(NamedTuple):
    """A box drawn on a frame, which is tracked from that frame on."""

    frame: int
    box: Box


@dataclass(frozen=True)
class Plan:
    settings: Settings = field(default_factory=Settings)
    seeds: tuple[Seed, ...] = ()
    """In the order in which they were drawn."""

    def first_difference(self, other: "Plan") -> int:
        """The first frame whose results may differ under another, unequal plan."""
        if self.settings != other.settings:
            return 0
        shared = 0
        while shared < min(len(self.seeds), len(other.seeds)) and self.seeds[shared] == other.seeds[shared]:
            shared += 1
        return min(seed.frame for seed in self.seeds[shared:] + other.seeds[shared:])

    def detector_after(self, old: "Plan", detector: Detector) -> Detector:
        """This plan's detector, given that of an older one. A model is not loaded twice."""
        same = self.settings.model == old.settings.model
        return Detector.from_settings(self.settings, detector.model if same else None)
