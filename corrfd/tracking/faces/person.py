"""Who a face is: an identity, and the looks by which it is recognised. It outlives the face's track."""

from dataclasses import dataclass

import numpy as np

from corrfd.appearance.descriptor import similarity
from corrfd.boxes import Box
from corrfd.tracking.life_cycle import LifeCycle
from corrfd.tracking.motion import Motion
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Recognition


@packable
@dataclass(slots=True, eq=False)
class Person:
    """A person who is in sight or remembered. Times are in seconds."""

    life: LifeCycle
    motion: Motion
    gallery: np.ndarray
    """Descriptors of the person's different looks, one in each row. The latest is last."""
    clarity: float
    """That of the clearest look so far, from 0 to 1."""
    first_box: Box
    """Where the face came into sight."""
    first_seen: float
    last_seen: float
    """The times of the first and the last frame in which the face had a box."""

    def is_on_probation(self, now: float) -> bool:
        """Return True while the person is so new that they may yet turn out to be somebody remembered."""
        return now - self.first_seen <= Recognition.probation

    def add_look(self, descriptor: np.ndarray, clarity: float) -> None:
        """Add a clear look to the gallery. A full gallery drops the look that another stands in for best."""
        if self.clarity <= Recognition.clear:  # An unclear look is kept only until there is another.
            self.gallery, self.clarity = descriptor[None], clarity
            return
        if clarity <= Recognition.clear:
            return
        gallery = np.vstack([self.gallery, descriptor])
        if len(gallery) > Recognition.gallery_size:
            likeness_to_later = np.triu(similarity(gallery, gallery), 1).max(axis=1)
            gallery = np.delete(gallery, likeness_to_later.argmax(), axis=0)
        self.gallery, self.clarity = gallery, max(self.clarity, clarity)


def likeness(people: list[Person], descriptors: np.ndarray) -> np.ndarray:
    """Return the similarity of each person's nearest look to each descriptor."""
    if not people:
        return np.zeros((0, len(descriptors)))
    starts = np.cumsum([0] + [len(person.gallery) for person in people[:-1]])
    looks = np.concatenate([person.gallery for person in people])
    return np.maximum.reduceat(similarity(looks, descriptors), starts)
