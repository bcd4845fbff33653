"""The whole bank at once: a surface for each scale and filter."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from corrfd.detection.results import Trace
from corrfd_app.look.theme import WARNING
from corrfd_app.models.surfaces import find_summit
from corrfd_app.widgets.painting import (
    Align,
    block_maxima,
    draw_picture,
    fitted,
    outline,
    scaled_font,
    surface_image,
)
from corrfd_app.widgets.panel import Panel

_MARGIN, _GAP = 8, 3


class BankPanel(Panel):
    """A click puts one surface over the video; a second click goes back to the best response."""

    needs = "trace"
    scrolls = False

    def cell(self, trace: Trace, level: int, filter: int) -> QRectF:
        """Where a surface is drawn. The whole grid fits the panel."""
        line, extent = self.fontMetrics().height(), trace.levels[0].extent
        left, top = _MARGIN + 2.2 * line, 3.8 * line
        width = (self.width() - left - _MARGIN) / len(trace.filter_names)
        height = min(width * extent.h / extent.w, (self.height() - top - _MARGIN) / len(trace.levels))
        room = QRectF(
            left + filter * width, top + level * height, max(width - _GAP, 1), max(height - _GAP, 1)
        )
        return fitted(room, extent.w, extent.h)

    def paintEvent(self, event: QPaintEvent) -> None:
        trace, focus = self._trace(), self.display.focus
        with QPainter(self) as painter:
            if trace is None:
                return self.paint_hint(painter, "The bank's surfaces appear here.")
            self._paint_names(painter, trace)
            line, free = painter.fontMetrics().height(), 0.0
            for index, level in enumerate(trace.levels):
                first = self.cell(trace, index, 0)
                margin = QRectF(0, first.center().y() - line / 2, first.left() - 5, line)
                if margin.top() >= free:
                    painter.drawText(margin, Align.AlignRight, f"{level.face_height:.0f}")
                    free = margin.bottom() - 2
                for k, values in enumerate(level.surfaces):
                    self._paint_surface(painter, self.cell(trace, index, k), values, trace)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            winner = find_summit(trace)
            outline(painter, self.cell(trace, winner.level, winner.filter), WARNING, 2.5)
            row, column = focus.level, focus.filter  # they may have been chosen under another model
            rows, columns = len(trace.levels), len(trace.filter_names)
            if row is not None and column is not None and row < rows and column < columns:
                chosen = self.cell(trace, row, column).adjusted(-1, -1, 1, 1)
                outline(painter, chosen, self.palette().highlight().color(), 2, Qt.PenStyle.DashLine)
            name, height = trace.filter_names[winner.filter], trace.levels[winner.level].face_height
            painter.setFont(self.font())
            painter.setPen(self.palette().text().color())
            text = f"Winner: {name}, {height:.0f} px, peak {winner.value:.3g}"
            painter.drawText(self.rect().adjusted(_MARGIN, 4, 0, 0), Align.AlignLeft | Align.AlignTop, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        trace, focus = self._trace(), self.display.focus
        if trace is None:
            return
        for level, k in np.ndindex(len(trace.levels), len(trace.filter_names)):
            if self.cell(trace, level, k).contains(event.position()):
                again = (focus.level, focus.filter) == (level, k)
                self.display.pick(level=None if again else level, filter=None if again else k)
                self.display.set(heat=True)

    def _trace(self) -> Trace | None:
        moment = self.session.moment
        return moment.trace if moment and moment.trace and moment.trace.levels else None

    def _paint_names(self, painter: QPainter, trace: Trace) -> None:
        painter.setFont(scaled_font(self.font(), 0.85))
        painter.setPen(self.palette().placeholderText().color())
        height = 2 * painter.fontMetrics().height()
        for k, name in enumerate(trace.filter_names):
            cell, width = self.cell(trace, 0, k), 0.76 * self.width() / len(trace.filter_names)
            above = QRectF(cell.center().x() - width / 2, cell.top() - height - 3, width, height)
            painter.drawText(above, Align.AlignHCenter | Align.AlignBottom | Qt.TextFlag.TextWordWrap, name)
        corner = QRectF(0, above.top(), self.cell(trace, 0, 0).left() - 5, height)
        painter.drawText(corner, Align.AlignRight | Align.AlignBottom, "face\npx")

    def _paint_surface(self, painter: QPainter, cell: QRectF, values: np.ndarray, trace: Trace) -> None:
        values = block_maxima(values, int(values.shape[1] / max(cell.width() * self.devicePixelRatioF(), 1)))
        options = self.display.options
        draw_picture(
            painter, cell, surface_image(values, trace.value_range, options.colour_map), options.mirrored
        )
