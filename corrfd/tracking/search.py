"""Where to look for a target that is not where it should be. Each frame gets a few windows at most."""

import math

from corrfd.detection.results import Point

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_TILE = 2.0  # sizes of the target between windows, which then overlap by more than one target


def around(x: float, y: float, w: float, h: float) -> list[Point]:
    """Centres of four windows that together reach twice as far as one."""
    return [(x + right * w, y + down * h) for right in (-1, 1) for down in (-1, 1)]


def nearby(x: float, y: float, w: float, h: float, turn: int) -> Point:
    """The centre of one window, which goes round two rings as `turn` counts up."""
    radius, angle = 1.2 * (1 + turn % 2), turn * _GOLDEN_ANGLE
    return x + radius * w * math.cos(angle), y + radius * h * math.sin(angle)


def anywhere(size: tuple[int, int], w: float, h: float, turn: int) -> list[Point]:
    """Centres of four windows, which tile the whole frame again and again as `turn` counts up."""
    columns, rows = math.ceil(size[0] / (_TILE * w)), math.ceil(size[1] / (_TILE * h))
    return [
        ((n % columns + 0.5) * size[0] / columns, (n // columns % rows + 0.5) * size[1] / rows)
        for n in range(4 * turn, 4 * turn + min(4, rows * columns))
    ]
