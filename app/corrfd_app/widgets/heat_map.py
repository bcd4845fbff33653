"""Painting a surface over the video, with a mark on its highest peak and a legend."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from corrfd.export import colour_table
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.plots import Plot
from corrfd_app.models.surfaces import ChosenSurface
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.images import pixels_of
from corrfd_app.widgets.painting import SHADE, WHITE, Align

_SMOOTH_SIDE = 256
"""A coarser surface is interpolated to about this many samples before it is coloured, to round its peaks."""
_SURFACE_ALONE = 0.8
"""From this opacity on, the surface's low values begin to cover the video too."""


def _fade(log_odds: bool) -> tuple[float, float]:
    """The shares of the colour bar at which the heat map begins to show, and at which it is full."""
    return (0.08, 0.4) if log_odds else (0.28, 0.65)


@lru_cache(4)
def _heat_table(colour_map: str, opacity: float, log_odds: bool) -> np.ndarray:
    """The premultiplied BGRA colour of each of 256 levels. Low levels are transparent."""
    floor = max(opacity - _SURFACE_ALONE, 0) / (1 - _SURFACE_ALONE)
    alpha = opacity * np.interp(np.linspace(0, 1, 256), _fade(log_odds), [floor, 1])[:, None]
    return np.hstack([colour_table(colour_map)[:, ::-1] * alpha, 255 * alpha]).round().astype(np.uint8)


def _coloured(levels: np.ndarray, options: DisplayOptions, log_odds: bool) -> QImage:
    image = QImage(levels.shape[1], levels.shape[0], QImage.Format.Format_ARGB32_Premultiplied)
    table = _heat_table(options.colour_map, options.opacity, log_odds)
    table.take(levels, axis=0, out=pixels_of(image), mode="clip")
    return image


def heat_image(plot: Plot, options: DisplayOptions) -> QImage:
    """A surface as a translucent image, to be stretched over its extent."""
    return _coloured(plot.levels(_SMOOTH_SIDE), options, plot.log_odds)


def paint_peak_mark(painter: QPainter, viewport: Viewport, surface: ChosenSurface, scale: float) -> None:
    """Paint cross hairs around the highest peak, unless it is too low to show in the heat map."""
    if surface.plot.shares().max() <= _fade(surface.log_odds)[0]:
        return
    centre = QPointF(*viewport.to_widget(*surface.peak.position))
    directions = [QPointF(x, y) * scale for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    for colour, width in ((SHADE, 3), (WHITE, 1.2)):
        painter.setPen(QPen(colour, width * scale))
        painter.drawLines([QLineF(centre + each * 7, centre + each * 12) for each in directions])


def paint_legend(
    painter: QPainter, viewport: Viewport, area: QRectF, surface: ChosenSurface, options: DisplayOptions
) -> None:
    """Paint the legend in the corner of the frame's `area` or, if there is more room, of the widget."""
    plot, peak, metrics = surface.plot, surface.peak, painter.fontMetrics()
    line, margin = metrics.height(), metrics.height() / 2
    heading = f"{surface.title}\npeak {peak.value:#.3g}, detector PSR {peak.psr:.1f}"
    width = max(*map(metrics.horizontalAdvance, heading.splitlines()), 15 * line) + 2 * margin
    fits = area.width() > 2 * width and viewport.widget_size[1] - area.bottom() < 5 * line
    corner = area.bottomRight() if fits else QPointF(*viewport.widget_size)
    plate = QRectF(corner - QPointF(width, 3.7 * line + margin), corner).translated(-margin, -margin)
    inner = plate.adjusted(margin, margin / 2, -margin, -margin / 2)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(plate, 5, 5)
    bar = QRectF(inner.left(), inner.top() + 2.1 * line, inner.width(), 0.5 * line)
    painter.fillRect(bar, WHITE.darker(280))  # This grey stands for the video, where it shows through.
    painter.drawImage(bar, _coloured(np.arange(256, dtype=np.uint8)[None], options, plot.log_odds))
    painter.setPen(WHITE)
    painter.drawText(inner, Align.AlignLeft | Align.AlignTop, heading)
    for align, text in (
        (Align.AlignLeft, f"{plot.shown_range[0]:.2g}"),
        (Align.AlignHCenter, plot.shown_quantity),
        (Align.AlignRight, f"{plot.shown_range[1]:.2g}"),
    ):
        painter.drawText(inner, align | Align.AlignBottom, text)
