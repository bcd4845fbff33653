"""Each tracker's patch, filter and surface."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea

from corrfd.tracking.results import View
from corrfd_app.models.display import Display
from corrfd_app.models.filter_pictures import as_grey, portrait
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import (
    Align,
    draw_picture,
    scaled_font,
    surface_image,
    tag,
    to_image,
    track_colour,
)
from corrfd_app.widgets.panel import Panel

_MARGIN, _GAP = 10, 4
_COLUMNS = ("Patch", "Filter", "Surface")


class TrackersPanel(Panel):
    needs = "views"

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.views: dict[int, View] | None = None
        self._drawn: set[int] = set()

    def refresh(self) -> None:
        moment = self.session.moment
        # Playback that skips frames has the working of only some, which is better than a flicker.
        skipped = moment and moment.views is None and moment.tracks is not None and self.session.wish.playing
        if not skipped:
            self.views = moment.views if moment else {}
        self._fit()
        self.update()
        drawn = {track.id for track in moment.tracks or () if track.origin == "drawn"} if moment else set()
        if self.views and (new := (drawn - self._drawn) & self.views.keys()):
            self._scroll_to(self._line + (list(self.views).index(max(new)) + 0.5) * self._row_height)
        self._drawn = drawn if self.views is not None else self._drawn

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.views:
                waiting = "The trackers' working appears once they have been run up to this frame."
                empty = "Nothing is being tracked.\n\nDrag a box on the video to track any object."
                return self.paint_hint(painter, waiting if self.views is None else empty)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.palette().placeholderText().color())
            for column, title in enumerate(_COLUMNS):
                painter.drawText(self._cell(column, 0, self._line), Align.AlignCenter, title)
            for row, (id, view) in enumerate(self.views.items()):
                top = self._line + row * self._row_height
                if top < event.rect().bottom() and top + self._row_height > event.rect().top():
                    self._paint_row(painter, top, id, view)

    @property
    def _line(self) -> float:
        return 1.5 * self.fontMetrics().height()

    @property
    def _side(self) -> float:
        return (self.width() - 2 * _MARGIN - 2 * _GAP) / 3

    @property
    def _row_height(self) -> float:
        return self._side + 2 * _GAP

    def _cell(self, column: int, top: float, height: float) -> QRectF:
        return QRectF(_MARGIN + column * (self._side + _GAP), top, self._side, height)

    def _scroll_to(self, y: float) -> None:
        """Bring a box that has just been drawn into view."""
        viewport = self.parentWidget()
        if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
            self.resize(self.width(), max(self.height(), self.minimumHeight()))
            area.ensureVisible(0, int(y), 0, int(self._row_height / 2))

    def _fit(self) -> None:
        self.setMinimumHeight(int(self._line + len(self.views or ()) * self._row_height))

    def _paint_row(self, painter: QPainter, top: float, id: int, view: View) -> None:
        options = self.display.options
        cells = [self._cell(column, top, self._side) for column in range(3)]
        pictures = (
            to_image(view.patch),
            to_image(as_grey(portrait(view.filter))),
            surface_image(view.surface, (0, 1), options.colour_map),
        )
        painter.setOpacity(0.45 if view.lost else 1)
        for cell, picture in zip(cells, pictures, strict=True):
            draw_picture(painter, cell, picture, options.mirrored)
        painter.setOpacity(1)
        painter.setFont(scaled_font(self.font(), 0.9, bold=True))
        tag(
            painter,
            cells[0].topLeft() + QPointF(3, 3),
            f"#{id} lost" if view.lost else f"#{id}",
            track_colour(id),
        )
        painter.setFont(scaled_font(self.font(), 0.9))
        tag(painter, cells[2].bottomRight() - QPointF(3, 3), f"PSR {view.psr:.1f}", anchor=(1, 1))
