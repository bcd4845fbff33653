"""The model's filters, as pictures and as spectra."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from corrfd.detection.model import Model
from corrfd_app import engine
from corrfd_app.models.display import Display
from corrfd_app.models.filter_pictures import as_grey, portrait, spectrum
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import Align, draw_picture, fitted, scaled_font, surface_image, to_image
from corrfd_app.widgets.panel import Panel, scrolling

_GAP = 6


class FiltersPanel(Panel):
    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.channel = QComboBox()
        self.channel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.channel.addItem("All channels")
        self.channel.hide()
        self.channel.activated.connect(self.refresh)
        self.gallery = Gallery()
        self._model: Model | None = None
        self._drawn: tuple[int, str] | None = None
        layout = QVBoxLayout(self)
        layout.addWidget(self.channel)
        layout.addWidget(scrolling(self.gallery), 1)

    def refresh(self) -> None:
        detector = self.session.desk.detector
        choice = self.channel.currentIndex(), self.display.options.colour_map
        if detector and (detector.model is not self._model or choice != self._drawn):
            self._model, self._drawn = detector.model, choice
            filters = detector.model.filters()
            many = all(len(each) == len(engine.NAMES) for each in filters.values())
            if self.channel.count() == 1:
                self.channel.addItems([f"Channel: {name}" for name in engine.NAMES])
            self.channel.setVisible(many)
            if many and choice[0]:
                filters = {name: each[choice[0] - 1 : choice[0]] for name, each in filters.items()}
            self.gallery.show_filters(filters, choice[1])


class Gallery(QWidget):
    """A model may have hundreds of filters, so each is drawn only once it scrolls into view."""

    def __init__(self) -> None:
        super().__init__()
        self.filters: dict[str, np.ndarray] = {}
        self._pictures: dict[str, tuple[QImage, QImage]] = {}
        self._colour_map = ""

    def show_filters(self, filters: dict[str, np.ndarray], colour_map: str) -> None:
        self.filters, self._colour_map, self._pictures = filters, colour_map, {}
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(scaled_font(self.font(), 0.9))
            for position, (name, filter) in enumerate(self.filters.items()):
                tile = self._tile(position)
                if not tile.intersects(event.rect()):
                    continue
                if name not in self._pictures:
                    grey = as_grey(portrait(filter))
                    self._pictures[name] = (
                        to_image(grey),
                        surface_image(spectrum(filter), (0, 1), self._colour_map),
                    )
                side = tile.width() / 2
                for column, picture in enumerate(self._pictures[name]):
                    square = QRectF(tile.left() + column * side, tile.top(), side - 1, side - 1)
                    draw_picture(painter, fitted(square, picture.width(), picture.height()), picture)
                text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(tile.width()))
                painter.drawText(tile, Align.AlignHCenter | Align.AlignBottom, text)

    @property
    def _columns(self) -> int:
        line = self.fontMetrics().height()
        return max(self.width() // (line * (8 if len(self.filters) > 4 else 14)), 1)

    def _tile(self, position: int) -> QRectF:
        row, column = divmod(position, self._columns)
        width = (self.width() + _GAP) / self._columns - _GAP
        height = width / 2 + 1.2 * self.fontMetrics().height()
        return QRectF(column * (width + _GAP), row * (height + _GAP), width, height)

    def _fit(self) -> None:
        self.setMinimumHeight(math.ceil(self._tile(max(len(self.filters) - 1, 0)).bottom()))
