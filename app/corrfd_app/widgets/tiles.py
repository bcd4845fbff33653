"""Pictures in a widget that enlarge on a click, and explain themselves in a tooltip."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip, QWidget

from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import PlotSource
from corrfd_app.models.glossary import tooltip


class Tile(NamedTuple):
    """Where a picture is, how to get its latest version, and the terms of the glossary that explain it."""

    area: QRectF
    source: PlotSource
    terms: tuple[str, ...] = ()


class Tiles(QObject):
    """Watches the mouse over a widget. The widget fills `painted` each time that it paints."""

    def __init__(self, widget: QWidget, display: Display) -> None:
        super().__init__(widget)
        self.painted: list[Tile] = []
        self._display = display
        widget.setMouseTracking(True)
        widget.installEventFilter(self)

    def at(self, point: QPointF) -> Tile | None:
        """The tile at a point of the widget, if there is one."""
        return next((tile for tile in self.painted if tile.area.contains(point)), None)

    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        """Handle clicks, tooltips and the cursor. The widget gets its mouse events too."""
        assert isinstance(widget, QWidget)
        if isinstance(event, QHelpEvent) and (tile := self.at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), f"{tooltip(*tile.terms)}<p>Click to enlarge it.</p>", widget)
            return True
        if isinstance(event, QMouseEvent):
            tile = self.at(event.position())
            widget.setCursor(Qt.CursorShape.PointingHandCursor if tile else Qt.CursorShape.ArrowCursor)
            released = event.type() == QEvent.Type.MouseButtonRelease
            if tile and released and event.button() == Qt.MouseButton.LeftButton:
                self._display.enlarge_requested.emit(tile.source)
        return False
