"""The panel that shows the whole filter bank: one surface for each scale and filter."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from corrfd.detection.results import Trace
from corrfd_app.look.theme import WARNING
from corrfd_app.models.surfaces import highest_peak
from corrfd_app.widgets.images import block_maxima, draw_picture, surface_image
from corrfd_app.widgets.painting import DASHED, Align, draw_outline, draw_text, fit_inside, scaled_font
from corrfd_app.widgets.panel import Panel

_MARGIN, _GAP = 8, 3


class BankPanel(Panel):
    """A grid of surfaces, with a row for each pyramid level and a column for each filter."""

    needs = "trace"
    scrolls = False

    def cell(self, trace: Trace, level: int, filter: int) -> QRectF:
        """The rectangle in which a surface is drawn. The whole grid fits the panel."""
        line, extent = self.fontMetrics().height(), trace.levels[0].extent
        left, top = _MARGIN + 2.2 * line, 3.8 * line
        width = (self.width() - left - _MARGIN) / len(trace.filter_names)
        height = min(width * extent.h / extent.w, (self.height() - top - _MARGIN) / len(trace.levels))
        room = QRectF(0, 0, max(width - _GAP, 1), max(height - _GAP, 1))
        return fit_inside(room.translated(left + filter * width, top + level * height), extent.w, extent.h)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the grid, and outline the surface with the highest peak and the selected one."""
        trace, selection = self._trace(), self.display.selection
        with QPainter(self) as painter:
            if trace is None:
                return self.paint_hint(painter, "The bank's surfaces appear here.")
            self._paint_names(painter, trace)
            self._paint_levels(painter, trace)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            winner = highest_peak(trace)
            draw_outline(painter, self.cell(trace, winner.level, winner.filter), WARNING, 2.5)
            row, column = selection.level, selection.filter  # They may have been chosen under another model.
            rows, columns = len(trace.levels), len(trace.filter_names)
            if row is not None and column is not None and row < rows and column < columns:
                chosen = self.cell(trace, row, column).adjusted(-1, -1, 1, 1)
                draw_outline(painter, chosen, self.palette().highlight().color(), 2, DASHED)
            name, height = trace.filter_names[winner.filter], trace.levels[winner.level].face_height
            painter.setFont(self.font())
            text = f"Winner: {name}, {height:.0f} px, peak {winner.value:.3g}"
            area = self.rect().translated(_MARGIN, 4)
            draw_text(painter, area, Align.AlignTop, text, self.palette().text())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Lay the clicked surface over the video. A second click goes back to the best response."""
        trace, selection = self._trace(), self.display.selection
        if trace is None:
            return
        for level, filter in np.ndindex(len(trace.levels), len(trace.filter_names)):
            if self.cell(trace, level, filter).contains(event.position()):
                again = (selection.level, selection.filter) == (level, filter)
                self.display.select(level=None if again else level, filter=None if again else filter)
                self.display.set_options(heat=True)

    def _trace(self) -> Trace | None:
        result = self.session.result
        return result.trace if result and result.trace and result.trace.levels else None

    def _paint_names(self, painter: QPainter, trace: Trace) -> None:
        """Paint the heading of each column."""
        painter.setFont(scaled_font(self.font(), 0.85))
        painter.setPen(self.palette().placeholderText().color())
        height = 2 * painter.fontMetrics().height()
        for filter, name in enumerate(trace.filter_names):
            cell, width = self.cell(trace, 0, filter), 0.76 * self.width() / len(trace.filter_names)
            above = QRectF(cell.center().x() - width / 2, cell.top() - height - 3, width, height)
            painter.drawText(above, Align.AlignHCenter | Align.AlignBottom | Qt.TextFlag.TextWordWrap, name)
        corner = QRectF(0, above.top(), self.cell(trace, 0, 0).left() - 5, height)
        painter.drawText(corner, Align.AlignRight | Align.AlignBottom, "face\npx")

    def _paint_levels(self, painter: QPainter, trace: Trace) -> None:
        """Paint a row of surfaces for each level, labelled with its face height."""
        line, label_bottom = painter.fontMetrics().height(), 0.0
        for index, level in enumerate(trace.levels):
            first = self.cell(trace, index, 0)
            label_area = QRectF(0, first.center().y() - line / 2, first.left() - 5, line)
            if label_area.top() >= label_bottom:  # Labels that would overlap are left out.
                painter.drawText(label_area, Align.AlignRight, f"{level.face_height:.0f}")
                label_bottom = label_area.bottom() - 2
            for filter, values in enumerate(level.surfaces):
                self._paint_surface(painter, self.cell(trace, index, filter), values, trace)

    def _paint_surface(self, painter: QPainter, cell: QRectF, values: np.ndarray, trace: Trace) -> None:
        values = block_maxima(values, int(values.shape[1] / max(cell.width() * self.devicePixelRatioF(), 1)))
        options = self.display.options
        image = surface_image(values, trace.value_range, options.colour_map)
        draw_picture(painter, cell, image, options.mirrored)
