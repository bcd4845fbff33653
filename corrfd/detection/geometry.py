"""How the detector describes where a face is. A "geometry" is a row of five numbers:

- `X` and `Y` are the face's centre, in pixels.
- `SIZE` is the height of a face that has the usual proportions and the same area.
- `SHAPE` is the logarithm of how much wider than usual the face is. Its height shrinks by the same factor.
- `ROLL` is the face's clockwise rotation in the picture, in radians.
"""

import math

import numpy as np

from corrfd.kernels.jit import inlined, short_kernel

X, Y, SIZE, SHAPE, ROLL = range(5)
FIELDS = 5
ASPECT = 0.77
"""Width over height of the usual face box."""


@inlined
def box_sides(geometry: np.ndarray) -> tuple[float, float]:
    """The width and height of one face's upright box. It is square at a roll of 45°, and lies down at 90°."""
    uprightness = math.cos(2 * geometry[ROLL])
    stretch = math.exp(geometry[SHAPE] * uprightness - math.log(ASPECT) * (1 - uprightness) / 2)
    return ASPECT * geometry[SIZE] * stretch, geometry[SIZE] / stretch


@short_kernel
def to_boxes(geometries: np.ndarray) -> np.ndarray:
    """Convert (N, 5) geometries to (N, 4) boxes of x, y, width and height."""
    boxes = np.empty((len(geometries), 4))
    for n, geometry in enumerate(geometries):
        w, h = box_sides(geometry)
        boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3] = geometry[X] - w / 2, geometry[Y] - h / 2, w, h
    return boxes


def to_geometry(boxes: np.ndarray) -> np.ndarray:
    """Convert (N, 4) boxes of upright faces to (N, 5) float32 geometries."""
    x, y, w, h = np.asarray(boxes, np.float64).reshape(-1, 4).T
    columns = x + w / 2, y + h / 2, np.sqrt(w * h / ASPECT), np.log(w / h / ASPECT) / 2, np.zeros_like(x)
    return np.stack(columns, axis=1, dtype=np.float32)
