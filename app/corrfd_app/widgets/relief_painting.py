"""Painting a surface in relief, with its three axes."""

import itertools
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.plots import Plot, Viewpoint, ticks
from corrfd_app.widgets.images import draw_picture, pixels_of
from corrfd_app.widgets.painting import draw_label, faded
from corrfd_app.widgets.plotting import number

_MAX_WIDTH = 1000
"""A wider relief is rendered at this many pixels and stretched, which keeps it quick."""


class ReliefPainter:
    """Paints one plot into an area, once. Text takes the painter's font, and its pen's colour."""

    def __init__(
        self, painter: QPainter, area: QRectF, plot: Plot, viewpoint: Viewpoint, *, axes: bool = True
    ) -> None:
        self._painter, self._area, self._plot, self._viewpoint = painter, area, plot, viewpoint
        self._axes = axes
        self._line = line = painter.fontMetrics().height()
        self._halves = [side / 2 for side in plot.floor_sides]
        self._corners = list(itertools.product(*((-half, half) for half in self._halves)))
        xs, ys = zip(
            *(viewpoint.project(x, y, share) for x, y in self._corners for share in (0, 1)), strict=True
        )
        room = area.adjusted(2.6 * line, 0.5 * line, -2.6 * line, -2 * line) if axes else area
        fit = min(room.width() / (max(xs) - min(xs)), room.height() / (max(ys) - min(ys)))
        self._scale = max(fit, 1) * viewpoint.zoom
        self._origin = room.center() - QPointF(0, (max(ys) + min(ys)) / 2 * self._scale)

    def paint(self, options: DisplayOptions) -> None:
        """Paint the walls, the surface in front of them, and the floor's axes."""
        from corrfd_app.models.relief import render_relief

        painter, area = self._painter, self._area
        painter.save()
        painter.setClipRect(area)
        if self._axes:
            self._paint_walls()
        ratio = min(painter.device().devicePixelRatioF(), _MAX_WIDTH / max(area.width(), 1))
        size = (area.size() * ratio).toSize()
        if not size.isEmpty():
            image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            image.fill(Qt.GlobalColor.transparent)
            origin = (self._origin - area.topLeft()) * ratio
            placement = origin.x(), origin.y(), self._scale * ratio
            plot = replace(self._plot, values=self._plot.values[:, :: -1 if options.mirrored else 1])
            render_relief(plot, options.colour_map, self._viewpoint, placement, pixels_of(image))
            draw_picture(painter, area, image)
        for axis in (0, 1) if self._axes else ():
            self._paint_floor_axis(axis, reverse=options.mirrored and axis == 0)
        painter.restore()

    def _at(self, x: float, y: float, share: float = 0) -> QPointF:
        return self._origin + QPointF(*self._viewpoint.project(x, y, share)) * self._scale

    def _paint_walls(self) -> None:
        """Paint a line along the two far walls for each tick of the height, and label it on the left."""
        painter, ink = self._painter, self._painter.pen().color()
        x, y = min(self._corners, key=lambda corner: self._at(*corner).y())
        left, right = sorted([(-x, y), (x, -y)], key=lambda corner: self._at(*corner).x())
        low, high = self._plot.shown_range
        height = (self._at(*left) - self._at(*left, 1)).y()
        for value in ticks(low, high, min(int(height / self._line / 1.3), 5)):
            points = [self._at(*corner, (value - low) / (high - low)) for corner in (left, (x, y), right)]
            painter.setPen(faded(ink, 0.3))
            painter.drawPolyline(points)
            painter.setPen(ink)
            if value > low:  # The floor's axis begins at the lowest.
                draw_label(painter, points[0] - QPointF(0.3 * self._line, 0), number(value), (1, 0.5))
        painter.drawLine(self._at(*left), self._at(*left, 1))

    def _paint_floor_axis(self, axis: int, reverse: bool) -> None:
        """Paint the ticks of x (0) or y (1) along the nearer of the floor's two edges."""
        painter, line, half = self._painter, self._line, self._halves[axis]
        near = max(self._corners, key=lambda corner: self._at(*corner).y())[1 - axis]

        def at(along: float, out: float = near) -> QPointF:
            return self._at(*((along, out), (out, along))[axis])

        outward = at(0) - at(0, 0)
        outward /= max((outward.x() ** 2 + outward.y() ** 2) ** 0.5, 1e-9)
        anchor = 0.5 - outward.x() / 2, 0.5 - outward.y() / 2
        start, length, edge = self._plot.extent[axis], self._plot.extent[axis + 2], at(half) - at(-half)
        room = max(abs(edge.x()) / line / 3.6, abs(edge.y()) / line / 1.6)
        painter.drawLine(at(-half), at(half))
        for value in ticks(start, start + length, min(int(room), 6)):
            point = at((2 * (value - start) / length - 1) * (-half if reverse else half))
            painter.drawLine(point, point + outward * 0.3 * line)
            draw_label(painter, point + outward * 0.4 * line, number(value), anchor)
        name = f"{'xy'[axis]} ({self._plot.unit})"
        point, width = (
            at(0) + QPointF(2.6 * outward.x(), 1.5 * outward.y()) * line,
            painter.fontMetrics().horizontalAdvance(name),
        )
        # A name that would leave the area at a side is left out, and the ticks speak for themselves.
        if self._area.left() <= point.x() - anchor[0] * width <= self._area.right() - width:
            draw_label(painter, point, name, anchor)
