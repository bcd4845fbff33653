"""Painting a whole frame into a part of a widget, with boxes and a heat map over it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from corrfd.boxes import Box
from corrfd.sources import Frame
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.plots import Plot
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.frame_crop import FrameCrop
from corrfd_app.widgets.heat_map import heat_image
from corrfd_app.widgets.images import draw_picture
from corrfd_app.widgets.painting import SOLID, draw_outline, draw_tag, fit_inside


class FramePane:
    """Keep one between paints, so that a frame is converted once. Call `paint_frame` before the rest."""

    def __init__(self) -> None:
        self.area = QRectF()
        """The rectangle that the last frame filled."""
        self._crop, self._viewport = FrameCrop(), Viewport()

    def paint_frame(self, painter: QPainter, area: QRectF, frame: Frame, mirrored: bool) -> None:
        """Paint a frame, as large as it fits an area."""
        height, width = frame.image.shape[:2]
        self.area = fit_inside(area, width, height)
        size = max(round(self.area.width()), 1), max(round(self.area.height()), 1)
        self._viewport = Viewport((width, height), size, mirrored)
        image, extent = self._crop.crop(frame, self._viewport, painter.device().devicePixelRatioF())
        draw_picture(painter, self.to_widget(extent), image, mirrored)

    def paint_heat(self, painter: QPainter, plot: Plot, options: DisplayOptions) -> None:
        """Lay a surface over the frame."""
        draw_picture(painter, self.to_widget(plot.extent), heat_image(plot, options), self._viewport.mirrored)

    def paint_box(
        self, painter: QPainter, box: Box, colour: QColor, text: str = "", style: Qt.PenStyle = SOLID
    ) -> None:
        """Outline a box of the frame, with a label above it. The line grows with the painter's font."""
        outline, width = self.to_widget(box), max(painter.fontMetrics().height() / 7, 1.5)
        painter.save()
        painter.setClipRect(self.area)
        draw_outline(painter, outline, colour, width, style)
        if text:
            draw_tag(
                painter,
                outline.topLeft() - QPointF(width / 2, 0),
                text,
                colour,
                anchor=(0, 1),
                within=self.area,
            )
        painter.restore()

    def to_widget(self, box: Box) -> QRectF:
        """Where a box of the frame is in the widget."""
        return QRectF(*self._viewport.box_to_widget(box)).translated(self.area.topLeft())

    def to_frame(self, rectangle: QRectF) -> Box:
        """The part of the frame that a rectangle of the widget covers."""
        inside = rectangle.translated(-self.area.topLeft())
        box = self._viewport.box_to_frame(Box(inside.x(), inside.y(), inside.width(), inside.height()))
        return box.clipped(*self._viewport.frame_size)
