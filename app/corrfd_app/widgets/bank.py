"""The panel that shows the whole filter bank: one surface for each scale and filter."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from corrfd.detection.results import Trace
from corrfd_app.look.theme import WARNING
from corrfd_app.models.display import Display, DisplayOptions
from corrfd_app.models.frame_plots import bank_plot, level_name
from corrfd_app.models.plots import Plot
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import highest_peak
from corrfd_app.widgets.painting import DASHED, WHITE, Align, draw_label, draw_outline, faded, scaled_font
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.plotting import paint_picture
from corrfd_app.widgets.tiles import Tile, Tiles

_MARGIN, _GAP = 8, 2


class BankTable:
    """Lays a trace's surfaces out in an area. Filters are rows or columns, whichever makes them larger."""

    def __init__(self, trace: Trace, area: QRectF, line: float) -> None:
        self._trace = trace
        _, _, w, h = trace.levels[0].extent
        levels, filters = len(trace.levels), len(trace.filter_names)
        across, down = (
            min(area.width() / columns, (area.height() - heading) / rows * w / h)
            for rows, columns, heading in ((levels, filters, 2 * line), (filters, levels, line))
        )
        self._filters_across = across > down
        self._width = max(across, down, _GAP + 1)
        self._height = self._width * h / w
        self._heading = line * (1 + self._filters_across)
        spare = area.width() - self._width * (filters if self._filters_across else levels)
        self._corner = area.topLeft() + QPointF(spare / 2, self._heading)

    def cell(self, level: int, filter: int) -> QRectF:
        """The rectangle of one surface."""
        row, column = (level, filter) if self._filters_across else (filter, level)
        size = max(self._width - _GAP, 1), max(self._height - _GAP, 1)
        return QRectF(column * self._width, row * self._height, *size).translated(self._corner)

    def paint(self, painter: QPainter, options: DisplayOptions) -> None:
        """Paint the surfaces, their headings in the pen's colour, and an outline on the highest peak's."""
        trace = self._trace
        for level, filter in np.ndindex(len(trace.levels), len(trace.filter_names)):
            if plot := bank_plot(trace, level, filter):
                paint_picture(painter, self.cell(level, filter), plot, options)
        levels = [(self.cell(n, 0), level_name(level)) for n, level in enumerate(trace.levels)]
        filters = [(self.cell(0, n), name) for n, name in enumerate(trace.filter_names)]
        columns, rows = (filters, levels) if self._filters_across else (levels, filters)
        metrics, flags = (
            painter.fontMetrics(),
            Align.AlignHCenter | Align.AlignBottom | Qt.TextFlag.TextWordWrap,
        )
        widest = max(metrics.horizontalAdvance(word) for _, name in columns for word in name.split() or [""])
        every = int(widest / self._width) + 1  # Headings that would overlap are left out.
        for cell, name in columns[::every]:
            above = QRectF(cell.left(), cell.top() - self._heading, self._width * every, self._heading - 2)
            fits = self._filters_across or metrics.horizontalAdvance(name) <= above.width()
            painter.drawText(above, flags, name if fits else name.replace(" px", ""))
        painter.save()
        painter.setPen(faded(WHITE, 0.8))
        for cell, name in rows[:: int(metrics.height() / self._height) + 1]:
            draw_label(painter, cell.topLeft() + QPointF(3, 0), name, (0, 0))
        winner = highest_peak(trace)
        draw_outline(painter, self.cell(winner.level, winner.filter), WARNING, 2)
        painter.restore()


class BankPanel(Panel):
    """A table of surfaces, by pyramid level and filter. A click enlarges one, and lays it over the video."""

    needs = "trace"
    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.tiles = Tiles(self, display)

    def cell(self, trace: Trace, level: int, filter: int) -> QRectF:
        """The rectangle in which a surface is drawn."""
        return self._table(trace).cell(level, filter)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the table, name the winner, and outline the selected surface."""
        trace, selection = self._trace(), self.display.selection
        self.tiles.painted = []
        with QPainter(self) as painter:
            if trace is None:
                return self.paint_hint(painter, "The bank's surfaces appear here.")
            winner, table = highest_peak(trace), self._table(trace)
            name, level = trace.filter_names[winner.filter], level_name(trace.levels[winner.level])
            text = f"Winner: {name}, {level}, peak {winner.value:.3g}"
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - _MARGIN)
            draw_label(painter, QPointF(_MARGIN, 4), text, (0, 0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(scaled_font(self.font(), 0.85))
            painter.setPen(self.palette().placeholderText().color())
            table.paint(painter, self.display.options)
            for place in np.ndindex(len(trace.levels), len(trace.filter_names)):
                self.tiles.painted.append(
                    Tile(table.cell(*place), partial(self._plot, *place), ("bank", "surface"))
                )
                if list(place) == [selection.level, selection.filter]:
                    draw_outline(painter, table.cell(*place), self.palette().highlight().color(), 2, DASHED)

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

    def _table(self, trace: Trace) -> BankTable:
        line = self.fontMetrics().height()
        return BankTable(trace, QRectF(self.rect()).adjusted(_MARGIN, 1.4 * line, -_MARGIN, -_MARGIN), line)

    def _trace(self) -> Trace | None:
        result = self.session.result
        return result.trace if result and result.trace and result.trace.levels else None

    def _plot(self, level: int, filter: int) -> Plot | None:
        return bank_plot(self._trace(), level, filter)
