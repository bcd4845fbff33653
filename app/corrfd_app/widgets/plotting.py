"""Painting plots and curves with their axes. Text takes the painter's font, and its pen's colour."""

import itertools
import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from corrfd.export import colour_table
from corrfd_app.look.theme import ACCENT, WARNING
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.plots import Curve, Plot, ticks
from corrfd_app.widgets.images import draw_picture, plot_image, to_image
from corrfd_app.widgets.painting import DASHED, Align, draw_label, faded, fit_inside

_MAX_SMOOTH_SIDE = 400
_LOG_TICKS = 1, 3, 10, 30, 100, 300, 1000


def number(value: float) -> str:
    """A number for an axis, with a true minus sign."""
    return f"{value + 0:.4g}".replace("-", "−")


def paint_picture(
    painter: QPainter, area: QRectF, plot: Plot, options: DisplayOptions, *, framed: bool = False
) -> QRectF:
    """Paint a plot's samples alone, as large as they fit an area, and return their rectangle.

    A faint frame in the pen's colour shows the edge of a black surface on a black page.
    """
    target = fit_inside(area, plot.extent.w, plot.extent.h)
    side = min(round(max(target.width(), target.height()) / 2), _MAX_SMOOTH_SIDE)
    draw_picture(painter, target, plot_image(plot, options.colour_map, side), options.mirrored)
    if framed:
        ink = painter.pen()
        painter.setPen(faded(ink.color(), 0.35))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(target)
        painter.setPen(ink)
    return target


def paint_flat(painter: QPainter, area: QRectF, plot: Plot, options: DisplayOptions) -> None:
    """Paint a plot from above, with its axes and its colour bar."""
    line, (x, y, w, h) = painter.fontMetrics().height(), plot.extent
    target = paint_picture(
        painter, area.adjusted(3.6 * line, 0.6 * line, -5 * line, -2.6 * line), plot, options
    )
    across = (x + w, x) if options.mirrored else (x, x + w)
    _paint_axes(painter, target, across, (y + h, y), f"x ({plot.unit})", f"y ({plot.unit})")
    bar = QRectF(target.right() + 0.7 * line, target.top(), 0.7 * line, target.height())
    ramp = colour_table(options.colour_map if plot.is_surface else "grey")[::-1, None, ::-1]
    painter.drawImage(bar, to_image(np.ascontiguousarray(ramp)))
    low, high = plot.shown_range
    for value in ticks(low, high, min(int(bar.height() / line / 2), 5)):
        at = QPointF(bar.right() + 0.3 * line, bar.bottom() - (value - low) / (high - low) * bar.height())
        draw_label(painter, at, number(value), (0, 0.5))
    _paint_upright(painter, QPointF(bar.right() + 3 * line, bar.center().y()), plot.shown_quantity)


def paint_colour_bar(painter: QPainter, area: QRectF, plot: Plot, colour_map: str) -> None:
    """Paint a level colour bar along the top of an area, with its ends and its quantity written under it."""
    bar = QRectF(area.left(), area.top(), area.width(), 0.4 * painter.fontMetrics().height())
    painter.drawImage(bar, to_image(np.ascontiguousarray(colour_table(colour_map)[None, :, ::-1])))
    low, high = (f"{end:.2g}" for end in plot.shown_range)
    for share, text in ((0, low), (0.5, plot.shown_quantity), (1, high)):
        draw_label(painter, QPointF(bar.left() + share * bar.width(), bar.bottom() + 2), text, (share, 0))


def paint_curve(painter: QPainter, area: QRectF, curve: Curve) -> None:
    """Paint a curve with its axes, its reference lines and its shaded parts."""
    line = painter.fontMetrics().height()
    target = area.adjusted(3.6 * line, 0.5 * line, -0.6 * line, -2.5 * line)
    (left, right), (bottom, top) = curve.x_range, curve.y_range

    def warp(y: float) -> float:
        return math.log(max(y, bottom)) if curve.log_y else y

    low, high = warp(bottom), warp(top)

    def at(x: float, y: float) -> QPointF:
        across, up = (x - left) / (right - left), (warp(y) - low) / (high - low)
        return QPointF(target.left() + across * target.width(), target.bottom() - up * target.height())

    ink = painter.pen().color()
    marks = {warp(y): float(y) for y in _LOG_TICKS if bottom <= y <= top} if curve.log_y else None
    _paint_axes(painter, target, curve.x_range, (low, high), curve.x_name, curve.y_name, marks)
    painter.save()
    painter.setClipRect(target)
    for start, end in curve.spans:
        span = QRectF(at(start, top), at(end, bottom))
        painter.fillRect(span, faded(ink, 0.22))
        if span.width() > painter.fontMetrics().horizontalAdvance(curve.span_name):
            painter.drawText(span, Align.AlignHCenter | Align.AlignTop, curve.span_name)
    if curve.band:
        painter.fillRect(QRectF(at(left, curve.band[1]), at(right, curve.band[0])), faded(WARNING, 0.35))
    points = [at(x, y) for x, y in zip(curve.x.tolist(), curve.y.tolist(), strict=True)]
    painter.setPen(QPen(ACCENT, max(line / 7, 1.5), c=Qt.PenCapStyle.RoundCap))
    painter.drawLines([QLineF(*pair) for pair in itertools.pairwise(points)])  # A polyline is slow.
    for name, height in curve.lines.items():
        painter.setPen(QPen(WARNING, max(line / 14, 1), DASHED))
        painter.drawLine(at(left, height), at(right, height))
        above = max(height, 2 * curve.band[1] - height) if curve.band else height
        draw_label(painter, at(left, above) + QPointF(0.3 * line, -0.35 * line), name, (0, 1))
    painter.restore()


def _paint_axes(
    painter: QPainter,
    target: QRectF,
    xs: tuple[float, float],
    ys: tuple[float, float],
    x_name: str,
    y_name: str,
    y_marks: dict[float, float] | None = None,
) -> None:
    """Paint axes along a rectangle. `xs` are the values at its left and right, `ys` at its bottom and top.

    `y_marks` replaces the usual ticks: it has the number to write at each of some values.
    """
    line = painter.fontMetrics().height()
    painter.drawPolyline(QPolygonF([target.topLeft(), target.bottomLeft(), target.bottomRight()]))
    for value in ticks(min(xs), max(xs), min(int(target.width() / line / 3.5), 10)):
        at = QPointF(target.left() + (value - xs[0]) / (xs[1] - xs[0]) * target.width(), target.bottom())
        painter.drawLine(at, at + QPointF(0, 0.25 * line))
        draw_label(painter, at + QPointF(0, 0.3 * line), number(value), (0.5, 0))
    usual = ticks(min(ys), max(ys), min(int(target.height() / line / 1.4), 6))
    for value, written in (y_marks or {each: each for each in usual}).items():
        at = QPointF(target.left(), target.bottom() - (value - ys[0]) / (ys[1] - ys[0]) * target.height())
        painter.drawLine(at, at - QPointF(0.25 * line, 0))
        draw_label(painter, at - QPointF(0.4 * line, 0), number(written), (1, 0.5))
    draw_label(painter, QPointF(target.center().x(), target.bottom() + 1.35 * line), x_name, (0.5, 0))
    _paint_upright(painter, QPointF(target.left() - 3 * line, target.center().y()), y_name)


def _paint_upright(painter: QPainter, centre: QPointF, text: str) -> None:
    painter.save()
    painter.translate(centre)
    painter.rotate(-90)
    draw_label(painter, QPointF(), text, (0.5, 0.5))
    painter.restore()
