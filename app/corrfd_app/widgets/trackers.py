"""The panel that shows each tracker's patch, filter and surface."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea

from corrfd.tracking.results import View
from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import view_plots
from corrfd_app.models.plots import Plot
from corrfd_app.models.session import Session
from corrfd_app.widgets.images import draw_picture, plot_image
from corrfd_app.widgets.painting import Align, draw_outline, draw_tag, scaled_font, track_colour
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.tiles import Tile, Tiles

_MARGIN, _GAP = 10, 4
_COLUMNS = {"Patch": ("patch",), "Filter": ("filter",), "Surface": ("surface", "tracker PSR")}
"""The headings, each with the terms that its tooltip explains."""


class TrackersPanel(Panel):
    """One row of three pictures for each tracker."""

    needs = "views"

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.views: dict[int, View] | None = None
        """The views that are shown, by identity. None if they have not been computed for this frame."""
        self.tiles = Tiles(self, display)
        self._drawn_ids: set[int] = set()
        self._selected: int | None = None

    def refresh(self) -> None:
        """Take the current frame's views, and scroll to the tracker that was just selected or drawn."""
        result = self.session.result
        # When playback skips frames, only some have views. Keeping the last ones avoids a flicker.
        skipped = result and result.views is None and result.tracks is not None and self.session.state.playing
        if not skipped:
            self.views = result.views if result else {}
        self._fit_height()
        self.update()
        drawn = {track.id for track in result.tracks or () if track.origin == "drawn"} if result else set()
        if self.views and (new := (drawn - self._drawn_ids) & self.views.keys()):
            self._scroll_to_row(list(self.views).index(max(new)))
        self._drawn_ids = drawn if self.views is not None else self._drawn_ids
        if (
            self.views
            and (selected := self.display.selection.track) != self._selected
            and selected in self.views
        ):
            self._selected = selected
            self._scroll_to_row(list(self.views).index(selected))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Take the height that the rows need at the new width."""
        self._fit_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the visible rows, or say why there are none."""
        self.tiles.painted = []
        with QPainter(self) as painter:
            if not self.views:
                waiting = "The trackers' working appears once they have been run up to this frame."
                empty = "Nothing is being tracked.\n\nDrag a box on the video to track any object."
                return self.paint_hint(painter, waiting if self.views is None else empty)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.palette().placeholderText().color())
            for column, title in enumerate(_COLUMNS):
                painter.drawText(self._cell(column, 0, self._heading_height), Align.AlignCenter, title)
            for row, (id, view) in enumerate(self.views.items()):
                top = self._heading_height + row * self._row_height
                for column, terms in enumerate(_COLUMNS.values()):
                    cell = self._cell(column, top, self._tile_side)
                    self.tiles.painted.append(Tile(cell, partial(self._plot, id, column), terms))
                if top < event.rect().bottom() and top + self._row_height > event.rect().top():
                    self._paint_row(painter, top, id, view)

    @property
    def _heading_height(self) -> float:
        return 1.5 * self.fontMetrics().height()

    @property
    def _tile_side(self) -> float:
        return (self.width() - 2 * _MARGIN - 2 * _GAP) / 3

    @property
    def _row_height(self) -> float:
        return self._tile_side + 2 * _GAP

    def _cell(self, column: int, top: float, height: float) -> QRectF:
        return QRectF(_MARGIN + column * (self._tile_side + _GAP), top, self._tile_side, height)

    def _scroll_to_row(self, row: int) -> None:
        y = self._heading_height + (row + 0.5) * self._row_height
        viewport = self.parentWidget()
        if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
            self.resize(self.width(), max(self.height(), self.minimumHeight()))
            area.ensureVisible(0, int(y), 0, int(self._row_height / 2))

    def _fit_height(self) -> None:
        self.setMinimumHeight(int(self._heading_height + len(self.views or ()) * self._row_height))

    def _plot(self, id: int, column: int) -> Plot | None:
        result = self.session.result
        view = result.views.get(id) if result and result.views else None
        return view_plots(f"Tracker #{id}", view)[column] if view else None

    def _paint_row(self, painter: QPainter, top: float, id: int, view: View) -> None:
        options = self.display.options
        cells = [self._cell(column, top, self._tile_side) for column in range(3)]
        painter.setOpacity(0.45 if view.lost else 1)
        for cell, plot in zip(cells, view_plots("", view), strict=True):
            draw_picture(painter, cell, plot_image(plot, options.colour_map, 100), options.mirrored)
        painter.setOpacity(1)
        painter.setFont(scaled_font(self.font(), 0.9, bold=True))
        if id == self.display.selection.track:
            draw_outline(painter, cells[0].united(cells[2]), self.palette().text().color(), 2)
        track = self.session.editor.tracks.get(id)
        name = (track.label if track else f"#{id}") + " lost" * view.lost
        draw_tag(painter, cells[0].topLeft() + QPointF(3, 3), name, track_colour(id))
        painter.setFont(scaled_font(self.font(), 0.9))
        if view.reason:
            reason = view.reason if view.lost else f"in doubt: {view.reason}"
            draw_tag(painter, cells[0].bottomLeft() + QPointF(3, -3), reason, anchor=(0, 1))
        draw_tag(painter, cells[2].bottomRight() - QPointF(3, 3), f"PSR {view.psr:.1f}", anchor=(1, 1))
