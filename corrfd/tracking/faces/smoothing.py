"""How a face's box moves: the filter gives the motion, and detections slowly correct position and size."""

import math

from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.tracking.parameters import Correction


def correction_gain(score: float, speed: float) -> float:
    """Return the share of a detection's difference to take up. `speed` is in sizes a second."""
    # Where the filter sees no motion, a detection that differs from it is mostly noise.
    moving = min(Correction.still_share + speed / Correction.moving_speed, 1)
    return (Correction.gain + Correction.score_gain * score) * moving


def corrected(box: Box, visible: Box, detection: Box, shift: Point, gain: float) -> Box:
    """Move a box by `shift` sizes, and bring the size of its `visible` part closer to a detection's."""
    wider, taller = detection.w / max(visible.w, 1), detection.h / max(visible.h, 1)
    # Size has no other source, so a change that is too large for noise is taken up faster.
    growth = min(gain * (1 + Correction.size_boost * abs(math.log(wider * taller))), Correction.max_size_gain)
    growth *= (visible.w * visible.h / (box.w * box.h)) ** 4  # a part says little about the whole
    centre = box.shifted(shift[0] * box.w, shift[1] * box.h).centre
    return Box.around(*centre, box.w * wider**growth, box.h * taller**growth)


def steadied(old: Box, new: Box) -> Box:
    """Move toward `new` by a share that grows with the distance, which damps noise but not motion."""
    (x, y), (to_x, to_y) = old.centre, new.centre
    moved = ((to_x - x) ** 2 + (to_y - y) ** 2) / (new.w * Correction.position_jitter) ** 2
    grown = ((new.w / old.w - 1) ** 2 + (new.h / old.h - 1) ** 2) / (2 * Correction.size_jitter**2)
    go, grow = moved / (1 + moved), grown / (1 + grown)
    w, h = old.w + grow * (new.w - old.w), old.h + grow * (new.h - old.h)
    return Box.around(x + go * (to_x - x), y + go * (to_y - y), w, h)


def blended_eyes(old: tuple[float, ...], new: tuple[float, ...], gain: float) -> tuple[float, ...]:
    """Move the x, y, x, y of two eyes toward new ones. They change places as a face rolls through 90°."""
    old = min(old, old[2:] + old[:2], key=lambda eyes: math.dist(eyes, new))
    return tuple(before + gain * (after - before) for before, after in zip(old, new, strict=True))
