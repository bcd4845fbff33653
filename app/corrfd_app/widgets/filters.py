"""The panel that shows the model's filters, as pictures and as spectra."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

from corrfd.detection.model import Model
from corrfd_app.models.display import Display
from corrfd_app.models.filter_pictures import as_grey, filter_picture, spectrum
from corrfd_app.models.session import Session
from corrfd_app.widgets.images import draw_picture, surface_image, to_image
from corrfd_app.widgets.painting import Align, fit_inside, scaled_font
from corrfd_app.widgets.panel import Panel, scroll_area

_GAP = 6


class FiltersPanel(Panel):
    """A gallery of the filters, and a list from which to pick one of their channels."""

    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.channel = QComboBox()
        self.channel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.channel.addItem("All channels")
        self.channel.hide()
        self.channel.activated.connect(self.refresh)
        self.gallery = FilterGallery()
        self._model: Model | None = None
        self._drawn: tuple[int, str] | None = None
        layout = QVBoxLayout(self)
        layout.addWidget(self.channel)
        layout.addWidget(scroll_area(self.gallery), 1)

    def refresh(self) -> None:
        """Fill the gallery again if the model, the channel or the colour map has changed."""
        model = self.session.status.model
        entry, colour_map = self.channel.currentIndex(), self.display.options.colour_map
        if model is None or (model is self._model and (entry, colour_map) == self._drawn):
            return
        from corrfd.features.channels import NAMES

        self._model, self._drawn, filters = model, (entry, colour_map), model.filters()
        has_channels = all(len(each) == len(NAMES) for each in filters.values())
        if self.channel.count() == 1:
            self.channel.addItems([f"Channel: {name}" for name in NAMES])
        self.channel.setVisible(has_channels)
        if has_channels and entry:  # Entry 0 is all channels.
            filters = {name: each[entry - 1 : entry] for name, each in filters.items()}
        self.gallery.show_filters(filters, colour_map)


class FilterGallery(QWidget):
    """A grid of filters, each beside its spectrum."""

    def __init__(self) -> None:
        super().__init__()
        self.filters: dict[str, np.ndarray] = {}
        self._pictures: dict[str, tuple[QImage, QImage]] = {}
        self._colour_map = ""

    def show_filters(self, filters: dict[str, np.ndarray], colour_map: str) -> None:
        """Show other filters, given by name."""
        self.filters, self._colour_map, self._pictures = filters, colour_map, {}
        self._fit_height()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Take the height that the grid needs at the new width."""
        self._fit_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the visible tiles. A model may have hundreds, so each is made when it is first seen."""
        with QPainter(self) as painter:
            painter.setFont(scaled_font(self.font(), 0.9))
            for position, (name, filter) in enumerate(self.filters.items()):
                tile = self._tile(position)
                if not tile.intersects(event.rect()):
                    continue
                if name not in self._pictures:
                    power = surface_image(spectrum(filter), (0, 1), self._colour_map)
                    self._pictures[name] = to_image(as_grey(filter_picture(filter))), power
                side = tile.width() / 2
                for column, picture in enumerate(self._pictures[name]):
                    square = QRectF(tile.left() + column * side, tile.top(), side - 1, side - 1)
                    draw_picture(painter, fit_inside(square, picture.width(), picture.height()), picture)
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

    def _fit_height(self) -> None:
        self.setMinimumHeight(math.ceil(self._tile(max(len(self.filters) - 1, 0)).bottom()))
