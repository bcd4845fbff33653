"""Painting the part of the timeline that does not move: the ruler, the tracks' lanes and one PSR curve."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QPainter, QPalette, QPen, QPolygonF

from corrfd.analysis.log import KINDS
from corrfd.mending.track_set import Trajectory
from corrfd_app.look.theme import BAD, GOOD
from corrfd_app.models.timeline_summary import TimelineSummary
from corrfd_app.widgets.painting import DASHED, INK, Align, draw_text, scaled_font, track_colour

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
        """The area of the tracks' lanes."""
        ruler = self.ruler
        height = max(0.7 * (self.height - ruler.bottom()), self.line)
        return QRectF(ruler.left(), ruler.bottom() + 2, ruler.width(), height)

    @property
    def curves(self) -> QRectF:
        """The area of the selected track's PSR curve."""
        return QRectF(self.rows.bottomLeft() + QPointF(0, 4), QPointF(self.ruler.right(), self.height - 4))

    def lane_height(self, lane_count: int) -> float:
        """The height of each of some lanes. They shrink until all of them fit."""
        return min(self.rows.height() / max(lane_count, 1), 1.4 * self.line)

    def lane_at(self, y: float, lane_count: int) -> int:
        """The number of the lane at a y coordinate. Outside the lanes it is out of range."""
        return math.floor((y - self.rows.top()) / self.lane_height(lane_count))

    def x(self, position: _Position) -> _Position:
        """The x coordinate of a position, or of an array of positions."""
        return self.ruler.left() + (position - self.start) * self.ruler.width() / (self.stop - self.start)

    def frame_at(self, x: float) -> int:
        """The number of the frame nearest to an x coordinate."""
        fraction = (x - self.ruler.left()) / self.ruler.width()
        return min(max(self.start + int(fraction * (self.stop - self.start)), self.start), self.stop - 1)


class ChartPainter:
    """Paints a summary of the tracks in a layout."""

    def __init__(
        self, painter: QPainter, palette: QPalette, chart: ChartLayout, summary: TimelineSummary
    ) -> None:
        self._painter, self._palette, self._chart, self._summary = painter, palette, chart, summary
        self._lane_height = chart.lane_height(summary.lane_count)

    def paint_tracks(self, log_stop: int, selected: tuple[int | None, ...]) -> None:
        """Paint the ruler, the cuts and all tracks. The frames from `log_stop` on are hatched."""
        painter, palette, chart = self._painter, self._palette, self._chart
        edge = chart.x(min(max(log_stop, chart.start), chart.stop))
        for area in (chart.rows, chart.curves):
            painter.fillRect(area, palette.base())
            waiting = QRectF(QPointF(edge, area.top()), area.bottomRight())
            painter.fillRect(waiting, QBrush(palette.mid().color(), Qt.BrushStyle.BDiagPattern))
        _paint_ruler(painter, palette, chart)
        painter.drawText(QRectF(0, chart.rows.top(), chart.rows.left() - 5, chart.line), _RIGHT, "tracks")
        painter.setPen(QPen(palette.placeholderText().color(), 1, DASHED))
        for x in {round(chart.x(cut)) for cut in self._summary.cuts}:
            painter.drawLine(QPointF(x, chart.rows.top()), QPointF(x, chart.curves.bottom()))
        self._paint_bars(selected)

    def paint_selected(self, track: Trajectory, events: np.ndarray, needed_psr: float) -> None:
        """Paint a track's events, and its PSR against the least with which its filter holds it."""
        painter, chart, area = self._painter, self._chart, self._chart.curves
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        curve = self._summary.curve(track)
        top = 10 * math.ceil(max([needed_psr, *(np.percentile(part[:, 1], 99) for part in curve)]) / 10)
        gutter = QRectF(0, area.top(), area.left() - 5, area.height())
        draw_text(painter, gutter, _RIGHT, f"PSR\n0–{top}", self._palette.placeholderText())
        y = area.bottom() - area.height() * needed_psr / top
        painter.drawText(
            area.adjusted(4, 0, -4, y - area.bottom()), Align.AlignBottom, f"needs {needed_psr:.1f}"
        )
        painter.setPen(QPen(BAD, 1, DASHED))
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(QPen(track_colour(track.id), 1.5))
        for part in curve:
            heights = area.bottom() - area.height() * (part[:, 1] / top).clip(0, 1)
            painter.drawPolyline(list(map(QPointF, chart.x(part[:, 0]).tolist(), heights.tolist())))
        painter.setPen(QPen(self._palette.base().color(), 1))
        y, size = area.top() + 0.3 * chart.line, 0.36 * chart.line
        for position, number in self._summary.marks(events):
            kind, x = KINDS[number], chart.x(position)
            painter.setBrush({"lost": BAD, "recovered": GOOD}.get(kind, self._palette.text().color()))
            painter.drawPolygon(QPolygonF([QPointF(x + size * dx, y + size * dy) for dx, dy in _MARKS[kind]]))

    def paint_hint(self) -> None:
        """Say what the empty space under the lanes is for."""
        hint = "Select a track to see its events and its PSR"
        if self._chart.curves.height() < self._painter.fontMetrics().height():
            return
        draw_text(self._painter, self._chart.curves, Align.AlignCenter, hint, self._palette.placeholderText())

    def _paint_bars(self, selected: tuple[int | None, ...]) -> None:
        """Paint a thin line from each track's first box to its last, and a bar wherever it has boxes."""
        painter, chart, summary = self._painter, self._chart, self._summary
        colours = {track.id: track_colour(track.id) for track in summary.tracks}
        widest: dict[int, QRectF] = {}
        for id, start, stop in summary.bars():
            bar = self._bar(id, start, stop)
            painter.fillRect(bar, colours[id])
            if bar.width() > (widest[id].width() if id in widest else chart.line):
                widest[id] = bar
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.save()
        painter.setFont(scaled_font(painter.font(), min(self._lane_height / chart.line, 1)))
        for track in summary.tracks:
            if len(track.runs) > 1 or track.id in selected:
                span = self._bar(track.id, max(track.first, chart.start), min(track.last + 1, chart.stop))
                painter.fillRect(QRectF(span.left(), span.center().y(), span.width(), 1), colours[track.id])
                if track.id in selected:
                    painter.setPen(QPen(self._palette.text().color(), 2))
                    painter.drawRect(span)
            if track.id in widest and self._lane_height > 0.7 * chart.line:
                bar = widest[track.id]
                painter.setPen(INK)
                text = painter.fontMetrics().elidedText(
                    track.label, Qt.TextElideMode.ElideRight, int(bar.width() - 3)
                )
                painter.drawText(bar.adjusted(3, -3, 0, 3), Align.AlignVCenter, text)
        painter.restore()

    def _bar(self, id: int, start: int, stop: int) -> QRectF:
        left, height = self._chart.x(start), self._lane_height
        top = self._chart.rows.top() + (self._summary.lanes[id] + 0.08) * height
        return QRectF(left, top, max(self._chart.x(stop) - left, 1.5), max(0.84 * height, 1))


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
