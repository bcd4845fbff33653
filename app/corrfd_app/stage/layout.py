"""Dividing the stage into parts, and writing on it. All sizes follow from the painter's font."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from corrfd_app.look.theme import THEMES
from corrfd_app.widgets.painting import CENTRED, draw_label

TEXT, MUTED = QColor(THEMES["dark"].text), QColor("#aab3c5")
HEADING = 1.25
"""The height of a heading, in lines."""


def columns(area: QRectF, gap: float, *shares: float) -> list[QRectF]:
    """Cut an area into columns with widths in proportion to `shares`, and `gap` between them."""
    unit, left, parts = (area.width() - gap * (len(shares) - 1)) / sum(shares), area.left(), []
    for share in shares:
        parts.append(QRectF(left, area.top(), share * unit, area.height()))
        left += share * unit + gap
    return parts


def rows(area: QRectF, gap: float, *shares: float) -> list[QRectF]:
    """The same as `columns`, from top to bottom."""
    turned = columns(QRectF(area.y(), area.x(), area.height(), area.width()), gap, *shares)
    return [QRectF(part.y(), part.x(), part.height(), part.width()) for part in turned]


def centred(area: QRectF, height: float) -> QRectF:
    """The middle of an area, at most this high."""
    spare = max(area.height() - height, 0) / 2
    return area.adjusted(0, spare, 0, -spare)


def scale_font(painter: QPainter, factor: float, *, bold: bool = False) -> None:
    """Change the size of the painter's font, which is in pixels."""
    font = painter.font()
    font.setBold(bold)
    font.setPixelSize(max(int(font.pixelSize() * factor), 1))
    painter.setFont(font)


def use_small_print(painter: QPainter) -> None:
    """Change to the font and the colour of axes and labels."""
    scale_font(painter, 0.8)
    painter.setPen(MUTED)
    painter.setBrush(Qt.BrushStyle.NoBrush)


def write(
    painter: QPainter,
    point: QPointF,
    text: str,
    anchor: tuple[float, float] = (0.5, 0),
    *,
    size: float = 1,
    colour: QColor = TEXT,
    bold: bool = False,
    width: float = 1e6,
) -> None:
    """Write a line at `size` times the painter's font, or as much smaller as it takes to fit `width`."""
    painter.save()
    scale_font(painter, size, bold=bold)
    if (needed := painter.fontMetrics().horizontalAdvance(text)) > max(width, 1):
        scale_font(painter, width / needed, bold=bold)
    painter.setPen(colour)
    draw_label(painter, point, text, anchor)
    painter.restore()


def headed(painter: QPainter, area: QRectF, heading: str) -> QRectF:
    """Write a heading at the top of an area, and return the rest."""
    write(painter, QPointF(area.center().x(), area.top()), heading, bold=True, width=area.width())
    return area.adjusted(0, HEADING * painter.fontMetrics().height(), 0, 0)


def paint_message(painter: QPainter, area: QRectF, text: str) -> None:
    """Write a few muted words in the middle of an area."""
    painter.save()
    painter.setPen(MUTED)
    painter.drawText(area, CENTRED, text)
    painter.restore()
