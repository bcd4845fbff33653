"""Drawing boxes, eyes and labels on a frame, for exported videos and snapshots."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.export.colours import identity_colour
from corrfd.tracking.results import Track

_SHIFT = 4  # the fractional bits of OpenCV's coordinates, with which a slow box glides rather than jumps
_FONT_WEIGHT = 500
_TEXT_COLOUR = (20, 20, 20)


def draw_overlay(image: np.ndarray, faces: Sequence[Face | Track]) -> None:
    """Draw each box and its eyes on a BGR image, in place.

    A track's label is its name or identity and its PSR, and a face's its score.
    """
    height, width = image.shape[:2]
    size = max(11, round(min(height, width) / 36))
    thickness = max(1, round(size / 8))
    margin, obstacles = size // 3, [face.box for face in faces]
    for position, face in enumerate(faces):
        texts = (
            [f"{face.label}  PSR {face.psr:.0f}", face.label]
            if isinstance(face, Track)
            else [f"{face.score:.2f}"]
        )
        colour = identity_colour(face.id if isinstance(face, Track) else 1)[::-1]
        x, y, w, h = face.box
        cv2.rectangle(image, _fixed(x, y), _fixed(x + w, y + h), colour, thickness, cv2.LINE_AA, _SHIFT)
        for eye in face.eyes or ():
            cv2.circle(image, _fixed(*eye), thickness << _SHIFT, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)

        widths = [cv2.getTextSize((0, 0), text, (0, 0), _font(), size, _FONT_WEIGHT)[2] for text in texts]
        sizes = [(text_width + 2 * margin, size + margin) for text_width in widths]
        others = obstacles[:position] + obstacles[position + 1 :]
        choice, plate = place_label(face.box, sizes, others, Box(0, 0, width, height))
        obstacles.append(plate)
        left, top, plate_width, plate_height = map(round, plate)
        cv2.rectangle(image, (left, top, plate_width, plate_height), colour, cv2.FILLED)
        cv2.putText(
            image, texts[choice], (left + margin, top + size), _TEXT_COLOUR, _font(), size, _FONT_WEIGHT
        )


def place_label(
    box: Box, sizes: Sequence[tuple[float, float]], obstacles: Sequence[Box], area: Box
) -> tuple[int, Box]:
    """Find the place for a box's label, within an area, that covers least of the other faces and labels.

    `sizes` has the width and height of each wording of the label, best first. Returns the position of the
    chosen one, and its rectangle. Above the box is better than below it, and that is better than inside it.
    """
    plates = [
        (
            choice,
            Box(max(min(x, area.x + area.w - w), area.x), max(min(y, area.y + area.h - h), area.y), w, h),
        )
        for inside in (False, True)
        for choice, (w, h) in enumerate(sizes)
        for y in ((box.y,) if inside else (box.y - h, box.y + box.h))
        for x in (box.x, box.x + box.w - w)
    ]
    return plates[int(iou([plate for _, plate in plates], obstacles).sum(axis=1).argmin())]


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
