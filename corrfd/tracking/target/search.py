"""Where to look for a target that is not where it should be. Each frame gets four windows at most.

`reach` is how far one window sees, across and down, in pixels.
"""

import math

from corrfd.detection.results import Point
from corrfd.tracking.motion import FrameSize


def around(centre: Point, reach: Point) -> list[Point]:
    """Return the centres of four windows that together see twice as far as one."""
    x, y = centre
    return [(x + right * reach[0], y + down * reach[1]) for right in (-1, 1) for down in (-1, 1)]


def sweep(size: FrameSize, reach: Point, turn: int) -> list[Point]:
    """Return the centres of windows that tile the whole frame, again and again, as `turn` counts up."""
    columns, rows = math.ceil(size[0] / (2 * reach[0])), math.ceil(size[1] / (2 * reach[1]))
    return [
        ((n % columns + 0.5) * size[0] / columns, (n // columns % rows + 0.5) * size[1] / rows)
        for n in range(4 * turn, 4 * turn + min(4, rows * columns))
    ]
