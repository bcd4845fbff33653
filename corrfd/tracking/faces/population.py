"""All the people of a video: those in sight, those who are remembered, and those who may be neither."""

from dataclasses import dataclass, field

from corrfd.tracking.faces.person import Person
from corrfd.tracking.faces.tentative import TentativeTrack
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.motion import FrameSize
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Recognition
from corrfd.tracking.results import Event, EventReason


@packable
@dataclass
class FacePopulation:
    """The faces that are in sight or remembered, and the detections that may become faces."""

    tracks: list[FaceTrack] = field(default_factory=list)
    absent: list[Person] = field(default_factory=list)
    """The people who are lost, in the order in which they were."""
    tentative: list[TentativeTrack] = field(default_factory=list)
    last_id: int = 0
    """The last identity that was given out. Drawn targets are numbered in the same series."""

    @property
    def people(self) -> list[Person]:
        """The people of `tracks`, and then the absent ones."""
        return [track.person for track in self.tracks] + self.absent

    def new_id(self) -> int:
        """Return an identity that has not been used."""
        self.last_id += 1
        return self.last_id

    def lose(self, track: FaceTrack, reason: EventReason) -> list[Event]:
        """Stop following a face, and remember its person."""
        self.tracks.remove(track)
        self.absent.append(track.person)
        return track.person.life.enter("lost", reason)

    def forget(self, before: float) -> list[Event]:
        """End the absent people who were last seen before a time, or who are too many."""
        surplus = len(self.absent) - Recognition.max_absent
        gone = [person for n, person in enumerate(self.absent) if person.last_seen < before or n < surplus]
        self.absent = [person for person in self.absent if person not in gone]
        return [person.life.event("end", "forgotten") for person in gone]

    def resize(self, old: FrameSize, new: FrameSize) -> None:
        """Move all faces to a frame that has been stretched to another size."""
        self.tentative = []
        for person in self.people:
            person.motion = person.motion.resized(old, new)
        for track in self.tracks:
            track.steady_box = track.person.motion.box
