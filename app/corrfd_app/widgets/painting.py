"""Colours, fonts, outlines and labels that several widgets paint."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen

from corrfd.boxes import Box
from corrfd.export import identity_colour

Align = Qt.AlignmentFlag
CENTRED = Align.AlignCenter | Qt.TextFlag.TextWordWrap
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
INK = QColor("#0b0c10")
SHADE = QColor(11, 12, 16, 185)
WHITE = QColor("#ffffff")


def fit_inside(area: QRectF, width: float, height: float) -> QRectF:
    """The largest rectangle with the proportions of `width` and `height`, centred in an area."""
    scale = min(area.width() / width, area.height() / height)
    return QRectF(*Box.around(area.center().x(), area.center().y(), width * scale, height * scale))


def track_colour(id: int) -> QColor:
    """The colour of the track with this identity, the same as in exported video."""
    return QColor(*identity_colour(id))


def scaled_font(font: QFont, factor: float, *, bold: bool = False) -> QFont:
    """A copy of a font at `factor` times its size."""
    font = QFont(font)
    font.setPointSizeF(font.pointSizeF() * factor)
    font.setBold(bold)
    return font


def draw_text(painter: QPainter, area: QRect | QRectF, flags: int, text: str, brush: QBrush) -> None:
    """Draw text in the colour of one of the palette's brushes. `flags` are Qt's, for alignment."""
    painter.setPen(brush.color())
    painter.drawText(area, flags, text)


def draw_label(painter: QPainter, point: QPointF, text: str, anchor: tuple[float, float]) -> None:
    """Draw a line of text, placed on a point by an `anchor` as in `draw_tag`."""
    metrics = painter.fontMetrics()
    offset = QPointF(
        anchor[0] * metrics.horizontalAdvance(text), anchor[1] * metrics.height() - metrics.ascent()
    )
    painter.drawText(point - offset, text)


def faded(colour: QColor, opacity: float) -> QColor:
    """A colour with an opacity from 0 to 1."""
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * opacity))


def draw_outline(
    painter: QPainter, rectangle: QRectF, colour: QColor, width: float, style: Qt.PenStyle = SOLID
) -> None:
    """Draw a rectangle with a dark rim, which makes it visible on any picture."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(0, 0, 0, 110), width + 2))
    painter.drawRoundedRect(rectangle, 2, 2)
    painter.setPen(QPen(colour, width, style))
    painter.drawRoundedRect(rectangle, 2, 2)


def draw_tag(
    painter: QPainter,
    corner: QPointF,
    text: str,
    fill: QColor = SHADE,
    *,
    anchor: tuple[float, float] = (0, 0),
    within: QRectF | None = None,
) -> QRectF:
    """Draw text on a rounded plate, and return the plate's rectangle.

    `anchor` is the point of the plate that lies on `corner`, from (0, 0) for its top left to (1, 1) for its
    bottom right. The plate is moved, if need be, to stay inside `within`.
    """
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
    brightness = (2 * fill.red() + 5 * fill.green() + fill.blue()) / 8
    painter.setPen(INK if brightness > 115 else WHITE)
    painter.drawText(plate, Align.AlignCenter, text)
    return plate
