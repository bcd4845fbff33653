"""A list whose rows have two lines of text beside one or two pictures from the video."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QListView

from corrfd.mending.edits import Anchor
from corrfd_app.models.thumbnails import Thumbnails
from corrfd_app.widgets.images import draw_picture, to_image
from corrfd_app.widgets.painting import track_colour

_Index = QModelIndex | QPersistentModelIndex


class ListEntry(NamedTuple):
    """What one row shows. Each picture is underlined in the colour of its track."""

    text: str
    pictures: tuple[Anchor, ...]


class _Entries(QAbstractListModel):
    """Makes an entry only when its row is painted, so that a thousand tracks cost no more than ten."""

    def __init__(self, view: QListView, thumbnails: Thumbnails) -> None:
        super().__init__(view)
        self.count = 0
        self.entry: Callable[[int], ListEntry] = lambda row: ListEntry("", ())
        self._view, self._thumbnails = view, thumbnails

    def rowCount(self, parent: _Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.entry(index.row()).text
        return self._pixmap(self.entry(index.row())) if role == Qt.ItemDataRole.DecorationRole else None

    def _pixmap(self, entry: ListEntry) -> QPixmap:
        size, ratio = self._view.iconSize(), self._view.devicePixelRatioF()
        pixmap, side = QPixmap(size * ratio), size.height()
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            for position, anchor in enumerate(entry.pictures):
                cell = QRectF(position * side, 1, side - 2, side - 2)
                if (picture := self._thumbnails.get(anchor)) is not None:
                    draw_picture(painter, cell, to_image(picture))
                painter.fillRect(cell.adjusted(0, side - 5, 0, 0), track_colour(anchor.id))
        return pixmap


class PictureList(QListView):
    """Emits `chosen` with the row that the user presses. It takes no keys, which are the window's."""

    chosen = Signal(int)

    def __init__(self, thumbnails: Thumbnails, name: str, pictures_per_row: int) -> None:
        super().__init__(uniformItemSizes=True)
        side = round(2.7 * self.fontMetrics().height())
        self._entries = _Entries(self, thumbnails)
        self._current: object = None
        self.setModel(self._entries)
        self.setIconSize(QSize(pictures_per_row * side, side))
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.pressed.connect(lambda index: self.chosen.emit(index.row()))
        thumbnails.changed.connect(self.viewport().update)

    def show_entries(self, count: int, entry: Callable[[int], ListEntry], current: int | None) -> None:
        """Show `count` rows, which `entry` makes, and mark one. The list scrolls if the mark has moved."""
        entries, scrolled = self._entries, self.verticalScrollBar().value()
        entries.beginResetModel()
        entries.count, entries.entry = count, entry
        entries.endResetModel()
        self.doItemsLayout()
        if current is not None:
            self.setCurrentIndex(entries.index(current))
        self.verticalScrollBar().setValue(scrolled)
        if current not in (None, self._current):
            self.scrollTo(self.currentIndex())
        self._current = current
