"""Drawing boxes, eyes and labels on a frame, for exported videos and snapshots."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from corrfd.detection.results import Face
from corrfd.export.colours import identity_colour
from corrfd.tracking.results import Track

_SHIFT = 4  # the fractional bits of OpenCV's coordinates, with which a slow box glides rather than jumps
_FONT_WEIGHT = 500
_TEXT_COLOUR = (20, 20, 20)


def draw_overlay(image: np.ndarray, faces: Sequence[Face | Track]) -> None:
    """Draw each box and its eyes on a BGR image, in place.

    A track's label is its identity and PSR, and a face's its score.
    """
    height, width = image.shape[:2]
    size = max(11, round(min(height, width) / 36))
    thickness = max(1, round(size / 8))
    for face in faces:
        label = f"#{face.id}  PSR {face.psr:.0f}" if isinstance(face, Track) else f"{face.score:.2f}"
        colour = identity_colour(face.id if isinstance(face, Track) else 1)[::-1]
        x, y, w, h = face.box
        cv2.rectangle(image, _fixed(x, y), _fixed(x + w, y + h), colour, thickness, cv2.LINE_AA, _SHIFT)
        for eye in face.eyes or ():
            cv2.circle(image, _fixed(*eye), thickness << _SHIFT, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

        margin = size // 3
        tag_width = cv2.getTextSize((0, 0), label, (0, 0), _font(), size, _FONT_WEIGHT)[2] + 2 * margin
        tag_height = size + margin
        left = round(max(min(x - thickness, width - tag_width), 0))
        top = round(max(y - tag_height, 0))
        cv2.rectangle(image, (left, top, tag_width, tag_height), colour, cv2.FILLED)
        cv2.putText(image, label, (left + margin, top + size), _TEXT_COLOUR, _font(), size, _FONT_WEIGHT)


def with_overlay(image: np.ndarray, faces: Sequence[Face | Track]) -> np.ndarray:
    """Return a BGR copy of a grey, BGR or BGRA image, with the faces drawn on it."""
    copy = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image[..., :3].copy()
    draw_overlay(copy, faces)
    return copy


def _fixed(x: float, y: float) -> tuple[int, int]:
    """Convert a point to OpenCV's fixed-point coordinates, in which (0, 0) is the first pixel's centre."""
    return round((x - 0.5) * (1 << _SHIFT)), round((y - 0.5) * (1 << _SHIFT))


@cache
def _font() -> cv2.FontFace:
    return cv2.FontFace("sans")
