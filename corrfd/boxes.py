"""Rectangles. Pixel i covers the coordinates from i to i + 1."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from corrfd.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike


class Box(NamedTuple):
    """A rectangle in the upright frame's pixels, 0-based."""

    x: float
    y: float
    w: float
    h: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> "Box":
        """The box of this size that is centred on (x, y)."""
        return cls(x - w / 2, y - h / 2, w, h)

    def shifted(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside a frame of this size. It has no area if the box lies outside."""
        x, y, w, h = self
        left, top = min(max(x, 0.0), width), min(max(y, 0.0), height)
        return Box(left, top, min(max(x + w, 0.0), width) - left, min(max(y + h, 0.0), height) - top)


def as_box(values: Iterable[float], name: str = "box") -> Box:
    """Check a box that a user gave. `name` is what an error calls it."""
    try:
        box = Box(*map(float, values))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be four numbers x, y, w, h, not {values!r}") from None
    if not all(map(math.isfinite, box)):
        raise InputError(f"{name} must be finite, not {tuple(box)}")
    if box.w <= 0 or box.h <= 0:
        raise InputError(f"{name} {tuple(box)} has no area: its width and height must be above 0")
    return box


def iou(first: "ArrayLike", second: "ArrayLike") -> "np.ndarray":
    """Intersection over union of (N, 4) against (M, 4) boxes, as (N, M). One box counts as (1, 4)."""
    import numpy as np  # here, so that `corrfd --help` does not wait for it

    a = np.asarray(first, np.float64).reshape(-1, 1, 4)
    b = np.asarray(second, np.float64).reshape(1, -1, 4)
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    np.maximum(sides, 0, out=sides)
    shared = sides[..., 0] * sides[..., 1]
    return shared / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared, 1e-12)
