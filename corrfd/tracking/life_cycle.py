"""The states that a track goes through, and the events that announce them. Faces and drawn targets share it.

begin → tracked ⇄ coasting
           ⇅        ↓
           lost ←───┘          and from any state → ended
"""

from dataclasses import dataclass

from corrfd.boxes import Box
from corrfd.tracking.packing import packable
from corrfd.tracking.results import Event, EventKind, EventReason, TrackState


@packable
@dataclass(slots=True)
class LifeCycle:
    """A track's identity and state."""

    id: int
    box: Box
    """The box that was last reported."""
    state: TrackState = "tracked"

    @property
    def visible(self) -> bool:
        """True if the track has a box."""
        return self.state in ("tracked", "coasting")

    def enter(self, state: TrackState, reason: EventReason | None = None) -> list[Event]:
        """Change to a state, and return the event that announces the change, if there is one."""
        previous = self.state
        if state == previous:
            return []
        self.state = state
        if self.visible:
            return [self.event("recovered")] if previous == "lost" else []
        return [self.event("lost" if state == "lost" else "end", reason)]

    def event(self, kind: EventKind, reason: EventReason | None = None) -> Event:
        """Return an event of this track, at the box that was last reported."""
        return Event(kind, self.id, self.box, reason)
