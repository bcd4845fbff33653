"""Converting NumPy pixels and surfaces to Qt's images, and drawing those."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QTransform

from corrfd.export import colour_table
from corrfd_app.models.plots import Plot


def to_image(pixels: np.ndarray) -> QImage:
    """Copy grey or BGR pixels into the image format that Qt scales fastest."""
    image = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_BGR2BGRA, pixels_of(image))
    return image


def pixels_of(image: QImage) -> np.ndarray:
    """A view of a 32-bit image's memory as BGRA pixels. It is valid only while the image exists."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


def plot_image(plot: Plot, colour_map: str, side: int) -> QImage:
    """A plot's colours, with about `side` pixels along its longer side. Shrinking it loses no peak."""
    if plot.is_surface and (step := max(plot.values.shape) // max(2 * side, 1)) > 1:
        maxima = cv2.dilate(plot.values, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
        plot = replace(plot, values=maxima)
    levels = plot.levels(side)
    image = QImage(levels.shape[1], levels.shape[0], QImage.Format.Format_RGB32)
    table = _opaque_colours(colour_map if plot.is_surface else "grey")
    table.take(levels, axis=0, out=pixels_of(image), mode="clip")
    return image


@cache
def _opaque_colours(colour_map: str) -> np.ndarray:
    return cv2.cvtColor(colour_table(colour_map)[None], cv2.COLOR_RGB2BGRA)[0]


def draw_picture(painter: QPainter, target: QRectF, image: QImage, mirrored: bool = False) -> None:
    """Stretch an image smoothly over a rectangle."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(target, image.transformed(QTransform.fromScale(-1, 1)) if mirrored else image)
