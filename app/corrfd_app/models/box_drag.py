"""Which edges of a box a drag has taken hold of, and where it takes them."""

from typing import NamedTuple

from corrfd.boxes import Box
from corrfd.detection.results import Point


class Grip(NamedTuple):
    """The edges that follow the pointer. With all four, the box moves."""

    left: bool
    top: bool
    right: bool
    bottom: bool

    def dragged(self, box: Box, dx: float, dy: float) -> Box:
        """The box after a drag. An edge that passes its opposite changes places with it."""
        x1, x2 = sorted((box.x + dx * self.left, box.x + box.w + dx * self.right))
        y1, y2 = sorted((box.y + dy * self.top, box.y + box.h + dy * self.bottom))
        return Box(x1, y1, x2 - x1, y2 - y1)


MOVING = Grip(True, True, True, True)


def grip_at(box: Box, point: Point, reach: float) -> Grip | None:
    """What a press at a point takes hold of: the edges within `reach`, or else the box, if it is inside."""
    x, y = point[0] - box.x, point[1] - box.y
    if not (-reach <= x <= box.w + reach and -reach <= y <= box.h + reach):
        return None
    across, down = min(reach, box.w / 4), min(reach, box.h / 4)  # A small box keeps a middle to move it by.
    edges = Grip(x < across, y < down, x > box.w - across, y > box.h - down)
    return edges if any(edges) else MOVING
