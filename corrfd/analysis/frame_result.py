"""One frame with all that is known about it."""

from dataclasses import dataclass, field

from corrfd.analysis.plan import Plan
from corrfd.detection.results import Face, Search, Trace
from corrfd.sources import Frame
from corrfd.tracking.results import Event, Track, View


@dataclass(frozen=True)
class FrameResult:
    frame: Frame
    plan: Plan
    tracks: list[Track] | None = None
    """None if the analysis has not reached this frame."""
    events: list[Event] = field(default_factory=list)
    search: Search | None = None
    views: dict[int, View] | None = None
    """Each tracker's working, if that was asked for and the frame is `exact`."""
    seconds: dict[str, float] = field(default_factory=dict)
    exact: bool = False
    """Whether the engine ran on this frame in the state that all frames before it lead to."""

    @property
    def trace(self) -> Trace | None:
        return self.search.trace if self.search else None

    @property
    def faces(self) -> list[Face]:
        """The detections that reach the threshold. The trackers are given weaker ones as well."""
        found = self.search.faces if self.search else []
        return [face for face in found if face.score >= self.plan.settings.threshold]

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.image.shape[1], self.frame.image.shape[0]
