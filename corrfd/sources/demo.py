"""A synthetic scene whose faces are known: photographs that drift over a backdrop."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import corrfd_assets
from corrfd.boxes import Box
from corrfd.sources.base import Frame, SeekableSource
from corrfd.sources.image_files import read_image

WIDTH, HEIGHT, FRAMES = 960, 540, 360

_PICTURES = Path(corrfd_assets.__file__).with_name("demo")
_PHOTO, _BORDER, _CAPTION, _SHADOW = 220, 10, 38, 24  # the parts of a card, in its own pixels
_CARD = Box(_SHADOW, _SHADOW, _PHOTO + 2 * _BORDER, _PHOTO + _BORDER + _CAPTION)


@dataclass(frozen=True)
class _Card:
    """A photograph with a border and a caption."""

    file: str
    caption: str
    face: Box | None
    """The box of the face, in fractions of the photograph's side."""
    pose: Callable[[float], tuple[float, float, float, float]]
    """From the phase of the loop, in radians, to the centre's x and y, the scale and the tilt in degrees."""

    def placement(self, index: int) -> np.ndarray:
        """The (2, 3) map from the card's pixels to the frame's."""
        x, y, scale, tilt = self.pose(2 * math.pi * index / FRAMES)
        matrix = cv2.getRotationMatrix2D(_CARD.centre, tilt, scale)
        matrix[:, 2] += np.subtract((x, y), _CARD.centre)
        return matrix


def _separation(phase: float) -> float:
    """How far apart the portraits pass: 1 at the first crossing, and 0 at the second, which hides one."""
    return max(math.sin(phase), 0) ** 2


# From the back to the front. The portraits' identities count from the front.
_CARDS = (
    _Card("coffee.jpg", "Not a face", None, lambda p: (850 + 14 * math.sin(p), 430, 0.56, 6 * math.cos(p))),
    _Card(
        "hopper.jpg",
        "Grace Hopper",
        Box(0.305, 0.235, 0.385, 0.455),
        lambda p: (
            470 + 215 * math.cos(p),
            240 - 100 * _separation(p) + 12 * math.sin(3 * p),
            1.0 - 0.18 * _separation(p) + 0.06 * math.sin(2 * p),
            -5 * math.cos(2 * p),
        ),
    ),
    _Card(
        "collins.jpg",
        "Eileen Collins",
        Box(0.335, 0.215, 0.33, 0.405),
        lambda p: (
            470 - 245 * math.cos(p),
            265 + 95 * _separation(p) + 14 * math.sin(2 * p),
            1.02 + 0.1 * math.cos(2 * p),
            7 * math.cos(3 * p),
        ),
    ),
)


class Demo(SeekableSource):
    """Twelve seconds that loop smoothly. Two portraits cross twice; the second time, one hides the other."""

    NAME = "demo"

    def __init__(self) -> None:
        super().__init__(self.NAME)

    @property
    def frame_count(self) -> int:
        return FRAMES

    def read(self, index: int) -> Frame:
        if not 0 <= index < FRAMES:
            raise self._no_such_frame(index)
        image = _backdrop().copy()
        for card in _CARDS:
            _paste(image, _sprite(card), card.placement(index))
        return Frame(image, index, index / self.fps)

    def boxes(self, index: int) -> dict[int, Box]:
        """The true box of each face whose centre is in sight, by identity: 1 for Collins, 2 for Hopper."""
        boxes = {}
        in_front: list[np.ndarray] = []
        for identity, card in enumerate(reversed(_CARDS), 1):
            matrix = card.placement(index)
            if card.face:
                x, y = matrix @ (*(_SHADOW + _BORDER + _PHOTO * np.array(card.face.centre)), 1)
                size = _PHOTO * math.hypot(*matrix[0, :2])
                if all(
                    (abs(inverse @ (x, y, 1) - _CARD.centre) * 2 > _CARD[2:]).any() for inverse in in_front
                ):
                    boxes[identity] = Box.around(float(x), float(y), size * card.face.w, size * card.face.h)
            in_front.append(cv2.invertAffineTransform(matrix))
        return boxes


@cache
def _backdrop() -> np.ndarray:
    image = cv2.resize(
        read_image(_PICTURES / "launch-pad.jpg"), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    image = cv2.GaussianBlur(image, (0, 0), 1.2)
    cv2.putText(image, "Synthetic demo scene", (20, 34), (235, 225, 215), cv2.FontFace("sans"), 18)
    return image


@cache
def _sprite(card: _Card) -> tuple[np.ndarray, np.ndarray]:
    """Two BGR images: the card on black, and the transparency of the card and its shadow."""
    x, y, w, h = map(int, _CARD)
    colour = np.zeros((h + 2 * y, w + 2 * x, 3), np.uint8)
    clear: np.ndarray = np.full_like(colour, 255)
    clear[y + 6 : y + h + 6, x + 2 : x + w + 2] = 90
    clear = cv2.GaussianBlur(clear, (0, 0), 6)
    clear[y : y + h, x : x + w] = 0
    colour[y : y + h, x : x + w] = 240, 245, 247
    photo = cv2.resize(read_image(_PICTURES / card.file), (_PHOTO, _PHOTO), interpolation=cv2.INTER_AREA)
    colour[y + _BORDER :, x + _BORDER :][:_PHOTO, :_PHOTO] = photo
    cv2.putText(colour, card.caption, (x + _BORDER + 2, y + h - 13), (70, 55, 45), cv2.FontFace("sans"), 18)
    return colour, clear


def _paste(image: np.ndarray, sprite: tuple[np.ndarray, np.ndarray], matrix: np.ndarray) -> None:
    """Blend a sprite into the image, at the place that the (2, 3) affine `matrix` gives it."""
    colour, clear = sprite
    h, w, _ = colour.shape
    corners = matrix @ np.array([(0, w, 0, w), (0, 0, h, h), (1, 1, 1, 1)])
    left, top = np.maximum(corners.min(axis=1), 0).astype(int)
    right, bottom = corners.max(axis=1).astype(int)
    area: np.ndarray = image[top:bottom, left:right]
    local, size = matrix - ((0, 0, left), (0, 0, top)), area.shape[1::-1]
    through = cv2.multiply(area, cv2.warpAffine(clear, local, size, borderValue=(255,) * 3), scale=1 / 255)
    np.copyto(area, cv2.add(through, cv2.warpAffine(colour, local, size)))
