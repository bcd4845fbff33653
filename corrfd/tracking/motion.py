"""Where a target is and how it moves, under a model of constant velocity."""

from dataclasses import dataclass

from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.tracking.packing import packable

FrameSize = tuple[int, int]
"""The width and height of a frame."""


@packable
@dataclass(frozen=True, slots=True)
class Motion:
    """A box and the velocity of its centre. The unit of time is a second for faces, and else a frame."""

    box: Box
    """The best estimate, which may reach past the frame."""
    velocity: Point = (0.0, 0.0)

    def predicted(self, duration: float) -> Box:
        """Return the box after it has kept moving for this long."""
        return self.box.shifted(self.velocity[0] * duration, self.velocity[1] * duration)

    def moved(self, box: Box, duration: float, rate: float) -> "Motion":
        """Return the motion after a step to `box`. `rate` is the weight of that step in the velocity."""
        (x, y), (old_x, old_y), (vx, vy) = box.centre, self.box.centre, self.velocity
        step_x, step_y = (x - old_x) / duration, (y - old_y) / duration
        return Motion(box, (vx + rate * (step_x - vx), vy + rate * (step_y - vy)))

    def resized(self, old: FrameSize, new: FrameSize) -> "Motion":
        """Return the same motion in a frame that has been stretched to another size."""
        across, down = new[0] / old[0], new[1] / old[1]
        (x, y, w, h), (vx, vy) = self.box, self.velocity
        return Motion(Box(x * across, y * down, w * across, h * down), (vx * across, vy * down))


def part_inside(box: Box, area: Box) -> Box:
    """Return the part of a box that lies inside an area."""
    return box.shifted(-area.x, -area.y).clipped(area.w, area.h).shifted(area.x, area.y)
