"""Converting NumPy pixels and surfaces to Qt's images, and drawing those."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from corrfd.export import colourise


def to_image(pixels: np.ndarray) -> QImage:
    """Copy grey or BGR pixels into the image format that Qt scales fastest."""
    image = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_BGR2BGRA, pixels_of(image))
    return image


def pixels_of(image: QImage) -> np.ndarray:
    """A view of a 32-bit image's memory as BGRA pixels. It is valid only while the image exists."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


def surface_image(values: np.ndarray, value_range: tuple[float, float] | None, colour_map: str) -> QImage:
    """A surface in false colours. A `value_range` of None takes the surface's own range."""
    return to_image(colourise(values, value_range, colour_map))


def block_maxima(values: np.ndarray, step: int) -> np.ndarray:
    """Shrink a surface `step` times by taking the maximum of each block, so that no peak is lost."""
    if step <= 1:
        return values
    return cv2.dilate(values, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]


def draw_picture(painter: QPainter, target: QRectF, image: QImage, mirrored: bool = False) -> None:
    """Stretch an image smoothly over a rectangle."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(target, image.transformed(QTransform.fromScale(-1, 1)) if mirrored else image)
