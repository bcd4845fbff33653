"""A widget that shows one plot with its axes, flat or in relief."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from corrfd_app.models.display import Display
from corrfd_app.models.plots import Plot, Viewpoint
from corrfd_app.widgets.painting import CENTRED, draw_text
from corrfd_app.widgets.plotting import paint_flat
from corrfd_app.widgets.relief_painting import ReliefPainter


class PlotView(QWidget):
    """In relief, a drag turns the surface and the wheel zooms."""

    def __init__(self, display: Display, *, relief: bool = False) -> None:
        super().__init__()
        self.plot: Plot | None = None
        self.relief = relief
        self.viewpoint = Viewpoint()
        self._display = display
        self._pointer = QPointF()
        self.setMinimumSize(160, 120)

    @property
    def in_relief(self) -> bool:
        """True if relief is asked for, and the plot is a surface."""
        return self.relief and self.plot is not None and self.plot.is_surface

    def show_plot(self, plot: Plot | None) -> None:
        """Show another plot, from the same viewpoint."""
        self.plot = plot
        self.setCursor(Qt.CursorShape.OpenHandCursor if self.in_relief else Qt.CursorShape.ArrowCursor)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the plot, or say that there is none."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.palette().placeholderText().color())
            if self.plot is None:
                text = "This frame has no such picture."
                draw_text(painter, self.rect(), CENTRED, text, self.palette().placeholderText())
            elif self.in_relief:
                ReliefPainter(painter, QRectF(self.rect()), self.plot, self.viewpoint).paint(
                    self._display.options
                )
            else:
                paint_flat(painter, QRectF(self.rect()), self.plot, self._display.options)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start to turn the surface."""
        self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Turn the surface."""
        moved, self._pointer = event.position() - self._pointer, event.position()
        self.viewpoint = self.viewpoint.turned(-moved.x() / 2, moved.y() / 2)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom."""
        self.viewpoint = self.viewpoint.zoomed(1.1 ** (event.angleDelta().y() / 120))
        self.update()
