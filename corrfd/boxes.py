"""Rectangles in an image, and how much they overlap. Pixel i covers the coordinates from i to i + 1."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from corrfd.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike


class Box(NamedTuple):
    """A rectangle in the pixels of the upright frame. It is a tuple, and unpacks as ``x, y, w, h``.

    Parameters
    ----------
    x, y : float
        The left and top edges, in pixels. The frame's top left corner is (0, 0), and y grows downward.
        A box may reach past the frame's edges.
    w, h : float
        The width and height, in pixels.

    Examples
    --------
    >>> box = Box(-10, 20, 30, 40)
    >>> box.centre
    (5.0, 40.0)
    >>> box.clipped(640, 480)
    Box(x=0.0, y=20, w=20.0, h=40)
    """

    x: float
    y: float
    w: float
    h: float

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y of the middle of the box."""
        return self.x + self.w / 2, self.y + self.h / 2

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> "Box":
        """Make a box of width `w` and height `h` whose centre is (`x`, `y`)."""
        return cls(x - w / 2, y - h / 2, w, h)

    def shifted(self, dx: float, dy: float) -> "Box":
        """Return the box moved `dx` pixels to the right and `dy` pixels down."""
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def clipped(self, width: float, height: float) -> "Box":
        """Return the part that is inside a frame of this size. It has no area if the box is outside."""
        x, y, w, h = self
        left, top = min(max(x, 0.0), width), min(max(y, 0.0), height)
        return Box(left, top, min(max(x + w, 0.0), width) - left, min(max(y + h, 0.0), height) - top)


def as_box(values: Iterable[float], name: str = "box") -> Box:
    """Make a `Box` of four numbers from a user, or raise an `InputError` that calls them `name`."""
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
    """The intersection over union of each of (N, 4) boxes with each of (M, 4) boxes, as an (N, M) array.

    A single box is treated as an array of shape (1, 4).
    """
    import numpy as np  # imported here, so that `corrfd --help` does not wait for it

    a = np.asarray(first, np.float64).reshape(-1, 1, 4)
    return paired_iou(a, np.asarray(second, np.float64).reshape(1, -1, 4))


def paired_iou(a: "np.ndarray", b: "np.ndarray") -> "np.ndarray":
    """The intersection over union of corresponding boxes in two arrays of shape (..., 4)."""
    import numpy as np

    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    np.maximum(sides, 0, out=sides)
    intersection = sides[..., 0] * sides[..., 1]
    return intersection / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - intersection, 1e-12)
