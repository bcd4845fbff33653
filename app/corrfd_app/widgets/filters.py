"""The panel that shows the model's filters: each as a picture, beside its channels and its spectrum."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent

from corrfd.detection.model import Model
from corrfd_app.models.display import Display, DisplayOptions
from corrfd_app.models.frame_plots import FilterPlots, model_filter_plots
from corrfd_app.models.plots import Plot
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import Align, scaled_font
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.plotting import paint_picture
from corrfd_app.widgets.tiles import Tile, Tiles

_MARGIN, _GAP = 8, 2
_CHANNEL_ROWS = 3
_SMALLEST_PICTURE = 7  # in lines of text. Rather than go below it, the panel scrolls.


class FiltersPanel(Panel):
    """A card for each filter, as large as the panel allows."""

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.tiles = Tiles(self, display)
        self.plots: dict[str, FilterPlots | None] = {}
        """By the filter's name. A model may have hundreds, so each is made when it is first seen."""
        self._model: Model | None = None
        self._options = display.options

    def refresh(self) -> None:
        """Paint again if the model or the options have changed."""
        model = self.session.status.model
        if model is self._model and self._options == self.display.options:
            return
        if model is not self._model:
            self.plots = dict.fromkeys(model.filters()) if model else {}
        self._model, self._options = model, self.display.options
        self._fit_height()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Take the height that the cards need at the new width."""
        self._fit_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cards that are in sight."""
        self.tiles.painted, visible = [], QRectF(self.visibleRegion().boundingRect().united(event.rect()))
        with QPainter(self) as painter:
            for name, card in zip(self.plots, self._cards(), strict=True):
                if card.intersects(visible):
                    self._paint_card(painter, card, name)

    def _plots_of(self, name: str) -> FilterPlots:
        assert self._model is not None
        plots = self.plots[name] = self.plots[name] or model_filter_plots(self._model, name)
        return plots

    def _cards(self) -> list[QRectF]:
        """Each card's rectangle, in the fewest columns that show them all, unless they would be tiny."""
        if not self.plots:
            return []
        line, count = self.fontMetrics().height(), len(self.plots)
        channels = len(self._plots_of(next(iter(self.plots))).channels)
        aspect = 1 + (math.ceil((channels + 1) / _CHANNEL_ROWS) / _CHANNEL_ROWS if channels else 1)
        room = self.width() - _MARGIN, (self.parentWidget() or self).height()
        most = max(int(room[0] / (aspect * _SMALLEST_PICTURE * line * (1 if channels else 0.6))), 1)
        for columns in range(1, min(most, count) + 1):
            width = room[0] / columns - _MARGIN
            height = width / aspect + 1.4 * line
            if math.ceil(count / columns) * (height + _GAP) <= room[1]:
                break
        places = (divmod(n, columns) for n in range(count))
        return [
            QRectF(_MARGIN + x * (width + _MARGIN), y * (height + _GAP), width, height) for y, x in places
        ]

    def _fit_height(self) -> None:
        self.setMinimumHeight(math.ceil(max((card.bottom() for card in self._cards()), default=0)))

    def _paint_card(self, painter: QPainter, card: QRectF, name: str) -> None:
        plots, heading = self._plots_of(name), 1.4 * self.fontMetrics().height()
        painter.setFont(self.font())
        painter.setPen(self.palette().text().color())
        text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(card.width()))
        painter.drawText(QRectF(card.left(), card.top(), card.width(), heading), Align.AlignVCenter, text)
        side = card.height() - heading
        picture = QRectF(card.left(), card.top() + heading, side, side)
        self._paint_tile(
            painter, picture, plots.picture, "filter" if plots.picture.unit == "cells" else "mean face"
        )
        if not plots.channels:
            return self._paint_tile(painter, picture.translated(side, 0), plots.spectrum, "spectrum")
        painter.setFont(scaled_font(self.font(), 0.72))
        painter.setPen(self.palette().placeholderText().color())
        step, line = side / _CHANNEL_ROWS, painter.fontMetrics().height()
        columns = round((card.width() - side) / step)
        for n, (caption, plot) in enumerate([*plots.channels.items(), ("spectrum", plots.spectrum)]):
            cell = QRectF(n % columns * step, n // columns * step, step, step).translated(picture.topRight())
            term = "spectrum" if plot is plots.spectrum else "channels"
            self._paint_tile(painter, cell.adjusted(0, 0, 0, _GAP - line), plot, term)
            for text in (caption, caption.split()[-1]):  # "learned 12" is shortened to "12".
                if painter.fontMetrics().horizontalAdvance(text) <= step:
                    painter.drawText(cell, Align.AlignHCenter | Align.AlignBottom, text)
                    break

    def _paint_tile(self, painter: QPainter, area: QRectF, plot: Plot, term: str) -> None:
        unmirrored = DisplayOptions(colour_map=self._options.colour_map)
        painted = paint_picture(painter, area.adjusted(0, 0, -_GAP, -_GAP), plot, unmirrored)
        self.tiles.painted.append(Tile(painted, lambda: plot, (term,)))
