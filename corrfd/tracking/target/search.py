"""Where to look for a target that is not where it should be.

`reach` is how far one window sees, across and down, in pixels.
"""

import math

from corrfd.detection.results import Point
from corrfd.tracking.motion import FrameSize


def around(centre: Point, reach: Point) -> list[Point]:
    """Return the centres of four windows that together see twice as far as one."""
    x, y = centre
    return [(x + right * reach[0], y + down * reach[1]) for right in (-1, 1) for down in (-1, 1)]


def sweep(last_seen: Point, size: FrameSize, reach: Point, turn: int) -> Point:
    """Return the centre of one window. As `turn` counts up, they tile the whole frame again and again.

    Every third window lies around `last_seen` instead, since a small target takes many to cover the frame.
    """
    if turn % 3 == 0:
        return around(last_seen, reach)[turn // 3 % 4]
    columns, rows = math.ceil(size[0] / (2 * reach[0])), math.ceil(size[1] / (2 * reach[1]))
    tile = turn - turn // 3
    return (tile % columns + 0.5) * size[0] / columns, (tile // columns % rows + 0.5) * size[1] / rows
