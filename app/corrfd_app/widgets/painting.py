"""Small things that several widgets paint."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from corrfd.boxes import Box
from corrfd.export import colourise, identity_colour

Align = Qt.AlignmentFlag
INK = QColor("#0b0c10")
SHADE = QColor(11, 12, 16, 185)
WHITE = QColor("#ffffff")


def to_image(pixels: np.ndarray) -> QImage:
    """Grey or BGR pixels in the format that Qt scales fastest."""
    image = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_BGR2BGRA, pixels_of(image))
    return image


def pixels_of(image: QImage) -> np.ndarray:
    """The BGRA memory of a 32-bit image, which has to outlive it."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


def surface_image(values: np.ndarray, value_range: tuple[float, float] | None, colour_map: str) -> QImage:
    return to_image(colourise(values, value_range, colour_map))


def block_maxima(values: np.ndarray, step: int) -> np.ndarray:
    """A surface made `step` times smaller, with no peak lost between the samples."""
    if step <= 1:
        return values
    return cv2.dilate(values, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]


def draw_picture(painter: QPainter, target: QRectF, image: QImage, mirrored: bool = False) -> None:
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(target, image.flipped(Qt.Orientation.Horizontal) if mirrored else image)


def fitted(area: QRectF, width: float, height: float) -> QRectF:
    """The largest rectangle of a shape in the middle of an area."""
    scale = min(area.width() / width, area.height() / height)
    return QRectF(*Box.around(area.center().x(), area.center().y(), width * scale, height * scale))


def track_colour(id: int) -> QColor:
    return QColor(*identity_colour(id))


def scaled_font(font: QFont, factor: float, *, bold: bool = False) -> QFont:
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * factor)
    font.setBold(bold)
    return font


def outline(
    painter: QPainter,
    rectangle: QRectF,
    colour: QColor,
    width: float,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    """A rectangle with a dark rim, which shows on any picture."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(0, 0, 0, 110), width + 2))
    painter.drawRoundedRect(rectangle, 2, 2)
    painter.setPen(QPen(colour, width, style))
    painter.drawRoundedRect(rectangle, 2, 2)


def tag(
    painter: QPainter,
    corner: QPointF,
    text: str,
    fill: QColor = SHADE,
    *,
    anchor: tuple[float, float] = (0, 0),
    within: QRectF | None = None,
) -> QRectF:
    """Text on a rounded plate. `anchor` is the plate's point that lies on `corner`, from (0, 0) to (1, 1)."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 0.7 * metrics.height(), 1.25 * metrics.height()
    x, y = corner.x() - anchor[0] * width, corner.y() - anchor[1] * height
    if within:
        x = max(min(x, within.right() - width), within.left())
        y = max(min(y, within.bottom() - height), within.top())
    plate = QRectF(x, y, width, height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(plate, 3, 3)
    painter.setPen(INK if 2 * fill.red() + 5 * fill.green() + fill.blue() > 8 * 115 else WHITE)
    painter.drawText(plate, Align.AlignCenter, text)
    return plate
