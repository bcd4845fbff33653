"""Painting the part of the timeline that does not move: the ruler, the tracks' rows and the PSR curves."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPalette, QPen, QPolygonF

from corrfd.analysis.log import KINDS
from corrfd_app.look.theme import BAD, GOOD
from corrfd_app.models.timeline_summary import TrackLane
from corrfd_app.widgets.painting import DOTTED, Align, draw_text, track_colour

# Each kind of event has a shape of its own, so that colour is not all that tells them apart.
_MARKS: dict[str, list[tuple[float, float]]] = {
    "begin": [(-0.5, -1), (1.1, 0), (-0.5, 1)],
    "lost": [(-1, -0.8), (1, -0.8), (0, 1)],
    "recovered": [(-1, 0.8), (1, 0.8), (0, -1)],
    "end": [(-0.7, -0.7), (0.7, -0.7), (0.7, 0.7), (-0.7, 0.7)],
}

_RIGHT = Align.AlignRight | Align.AlignVCenter
_Position = TypeVar("_Position", float, np.ndarray)


@dataclass(frozen=True)
class ChartLayout:
    """The layout of a timeline that shows the frames from `start` up to `stop`.

    Frame n covers the positions from n to n + 1. All lengths are in the widget's pixels.
    """

    width: float
    height: float
    line: float
    """The height of a line of text."""
    start: int
    stop: int

    @cached_property
    def ruler(self) -> QRectF:
        """The area of the frame numbers."""
        return QRectF(3.2 * self.line, 0, max(self.width - 4.2 * self.line, 1), 1.5 * self.line)

    @property
    def rows(self) -> QRectF:
        """The area of the tracks' rows."""
        ruler = self.ruler
        height = max(int(0.62 * (self.height - ruler.bottom()) / self.line), 1) * self.line
        return QRectF(ruler.left(), ruler.bottom() + 2, ruler.width(), height)

    @property
    def curves(self) -> QRectF:
        """The area of the PSR curves."""
        return QRectF(self.rows.bottomLeft() + QPointF(0, 4), QPointF(self.ruler.right(), self.height - 4))

    @property
    def row_count(self) -> int:
        """How many tracks fit."""
        return round(self.rows.height() / self.line)

    def x(self, position: _Position) -> _Position:
        """The x coordinate of a position, or of an array of positions."""
        return self.ruler.left() + (position - self.start) * self.ruler.width() / (self.stop - self.start)

    def frame_at(self, x: float) -> int:
        """The number of the frame nearest to an x coordinate."""
        fraction = (x - self.ruler.left()) / self.ruler.width()
        return min(max(self.start + int(fraction * (self.stop - self.start)), self.start), self.stop - 1)


def paint_chart(
    painter: QPainter,
    palette: QPalette,
    chart: ChartLayout,
    lanes: list[TrackLane],
    log_stop: int,
    max_psr: float,
) -> None:
    """Paint the chart. The frames from `log_stop` on have no results yet, and are hatched."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    edge = chart.x(min(max(log_stop, chart.start), chart.stop))
    for area in (chart.rows, chart.curves):
        painter.fillRect(area, palette.base())
        waiting = QRectF(QPointF(edge, area.top()), area.bottomRight())
        painter.fillRect(waiting, QBrush(palette.mid().color(), Qt.BrushStyle.BDiagPattern))
    _paint_ruler(painter, palette, chart)
    top = 10 * math.ceil(max(max_psr, 1) / 10)
    gutter = QRectF(0, chart.curves.top(), chart.curves.left() - 5, chart.curves.height())
    painter.drawText(gutter, _RIGHT, f"PSR\n0–{top}")
    for row, lane in enumerate(lanes):
        _paint_lane(painter, palette, chart, lane, chart.rows.top() + (row + 0.5) * chart.line)
        painter.setPen(QPen(track_colour(lane.id), 1))
        bottom, height = chart.curves.bottom(), chart.curves.height()
        for part in lane.curve:
            heights = bottom - height * (part[:, 1] / top).clip(0, 1)
            painter.drawPolyline(list(map(QPointF, chart.x(part[:, 0]).tolist(), heights.tolist())))


def _paint_ruler(painter: QPainter, palette: QPalette, chart: ChartLayout) -> None:
    """Number the frames in steps of 1, 2 or 5 times a power of ten."""
    ruler = chart.ruler
    min_step = max((chart.stop - chart.start) * 5.5 * chart.line / ruler.width(), 1)
    power = 10 ** int(math.log10(min_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)
    painter.setPen(palette.placeholderText().color())
    painter.drawText(QRectF(0, 0, ruler.left() - 5, ruler.height()), _RIGHT, "frame")
    for index in range(-(-chart.start // step) * step, chart.stop, step):
        x = chart.x(index + 0.5)
        painter.drawLine(QPointF(x, ruler.bottom() - 6), QPointF(x, ruler.bottom()))
        text = QRectF(x + 4, 0, ruler.right() - x + chart.line, ruler.height())
        if painter.fontMetrics().horizontalAdvance(f"{index:,}") < text.width() - 4:
            painter.drawText(text, Align.AlignVCenter, f"{index:,}")


def _paint_lane(painter: QPainter, palette: QPalette, chart: ChartLayout, lane: TrackLane, y: float) -> None:
    """Paint one track's row, centred on `y`: a bar for each run of frames, and a mark for each event."""
    colour, half = track_colour(lane.id), 0.24 * chart.line
    name = QRectF(0, y - chart.line / 2, chart.rows.left() - 8, chart.line)
    draw_text(painter, name, _RIGHT, f"#{lane.id}", palette.text())
    if len(lane.runs):
        painter.setPen(QPen(colour, 1, DOTTED))
        painter.drawLine(QPointF(chart.x(lane.runs[0, 0]), y), QPointF(chart.x(lane.runs[-1, 1]), y))
    for start, stop in lane.runs.tolist():
        corners = QPointF(chart.x(start), y - half), QPointF(chart.x(min(stop, chart.stop)), y + half)
        painter.fillRect(QRectF(*corners), colour)
    painter.setPen(QPen(palette.base().color(), 1))
    size = 0.42 * chart.line
    for position, number in lane.marks:
        kind, x = KINDS[number], chart.x(position)
        painter.setBrush({"lost": BAD, "recovered": GOOD}.get(kind, palette.text().color()))
        painter.drawPolygon(QPolygonF([QPointF(x + size * dx, y + size * dy) for dx, dy in _MARKS[kind]]))
