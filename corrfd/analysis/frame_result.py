"""One frame of a video, together with what the detector and the trackers found in it."""

from dataclasses import dataclass, field

from corrfd.analysis.plan import Plan
from corrfd.detection.results import Face, Search, Trace
from corrfd.sources import Frame
from corrfd.tracking.results import Event, Track, View


@dataclass(frozen=True)
class FrameResult:
    """A frame and its results under a plan. The parts that were not computed are None or empty."""

    frame: Frame
    plan: Plan
    tracks: list[Track] | None = None
    """None if the analysis has not reached this frame yet."""
    events: list[Event] = field(default_factory=list)
    search: Search | None = None
    """The detector's output."""
    views: dict[int, View] | None = None
    """Each tracker's patch, filter and surface, by identity. Only an `exact` result can have them."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The time that each stage of the engine took."""
    exact: bool = False
    """True if the engine ran on this frame in the state that tracking all earlier frames leaves it in."""

    @property
    def trace(self) -> Trace | None:
        """The detector's surfaces and peaks, if they were asked for."""
        return self.search.trace if self.search else None

    @property
    def faces(self) -> list[Face]:
        """The detections that reach the threshold. `search` also has weaker ones, for the trackers."""
        detections = self.search.faces if self.search else []
        return [face for face in detections if face.score >= self.plan.settings.threshold]

    @property
    def size(self) -> tuple[int, int]:
        """The frame's width and height in pixels."""
        return self.frame.image.shape[1], self.frame.image.shape[0]
