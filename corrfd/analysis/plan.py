"""The settings and drawn boxes that, together with a video, determine its tracks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corrfd.boxes import Box
from corrfd.detection.detector import Detector
from corrfd.detection.model import Model
from corrfd.settings import Settings


class Seed(NamedTuple):
    """A box that the user drew on a frame. Whatever is inside it is tracked from that frame on."""

    frame: int
    box: Box


@dataclass(frozen=True)
class Plan:
    """How to track a video. The same plan on the same video always gives the same tracks."""

    settings: Settings = field(default_factory=Settings)
    seeds: tuple[Seed, ...] = ()
    """The drawn boxes, in the order in which they were drawn."""
    loaded: Model | None = field(default=None, compare=False, repr=False)
    """The settings' model, if it is at hand. It only saves the time of loading."""

    def first_affected_frame(self, other: "Plan") -> int:
        """The first frame whose tracks may change if `other`, which must differ, replaces this plan."""
        if self.settings != other.settings:
            return 0
        shared = 0
        while shared < min(len(self.seeds), len(other.seeds)) and self.seeds[shared] == other.seeds[shared]:
            shared += 1
        return min(seed.frame for seed in self.seeds[shared:] + other.seeds[shared:])

    def detector_after(self, old: "Plan", detector: Detector) -> Detector:
        """Make this plan's detector. If the `old` plan named the same model, `detector`'s copy is reused."""
        same_model = self.settings.model == old.settings.model
        return Detector.from_settings(self.settings, detector.model if same_model else self.loaded)
