"""Painting a frame with its heat map, boxes and labels."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box, iou
from corrfd.detection.results import Point, Trace
from corrfd.mending.track_set import TrackSet
from corrfd_app.look.theme import BAD, GOOD, WARNING
from corrfd_app.models.display import Display
from corrfd_app.models.point_report import is_face, report_at
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.frame_crop import FrameCrop
from corrfd_app.widgets.heat_map import heat_image, paint_legend, paint_peak_mark
from corrfd_app.widgets.images import draw_picture
from corrfd_app.widgets.painting import (
    DASHED,
    SHADE,
    WHITE,
    draw_outline,
    draw_tag,
    scaled_font,
)
from corrfd_app.widgets.track_overlay import TrackOverlay

_FAINT = QColor(255, 255, 255, 110)
_MAX_MARKS = 400
"""Only this many of the best peaks are marked. More would be neither readable nor quick to paint."""


class Overlay:
    """Paints one frame, once. Text and lines grow with the widget, so that they can be read from afar."""

    def __init__(self, painter: QPainter, viewport: Viewport, result: FrameResult, display: Display) -> None:
        self._painter = painter
        self._viewport = viewport
        self._result = result
        self._display = display
        self._frame_area = self._to_widget(Box(0, 0, *result.size))
        self.area = self._frame_area.intersected(QRectF(0, 0, *viewport.widget_size))
        """The part of the widget that the frame covers."""
        self._scale = max(1.0, min(viewport.widget_size[0] / 900, viewport.widget_size[1] / 560))

    def paint(self, crop: FrameCrop, tracks: TrackSet, *, still: bool, paused: bool) -> None:
        """Paint the frame and all that lies over it.

        `still` is true for a source of one image, whose detections are shown as well as its tracks.
        """
        painter, result, options = self._painter, self._result, self._display.options
        surface = self._display.heat_map
        painter.setClipRect(self.area)
        self._paint_image(*crop.crop(result.frame, self._viewport, painter.device().devicePixelRatioF()))
        if surface:
            self._paint_image(heat_image(surface.plot, options), surface.level.extent)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        painter.setFont(scaled_font(font, 0.9 * self._scale))
        if region := result.plan.settings.region:
            self._paint_region(self._to_widget(region))
        if result.trace and options.peaks:
            self._paint_peaks(result.trace)
        if surface:
            paint_peak_mark(painter, self._viewport, surface, self._scale)
        if still or result.tracks is None or not result.plan.settings.verify:
            self._paint_detections()
        if result.trace and self._display.selection.probe:
            self._paint_probe(self._display.selection.probe)
        painter.setFont(font)
        track_overlay = TrackOverlay(painter, self._viewport, self.area, self._scale)
        track_overlay.paint(result, tracks, self._display.selection, paused=paused)
        painter.setClipping(False)
        painter.setFont(scaled_font(font, 0.9 * self._scale))
        if surface:
            paint_legend(painter, self._viewport, self.area, surface, options)

    def _to_widget(self, box: Box) -> QRectF:
        return QRectF(*self._viewport.box_to_widget(box))

    def _paint_image(self, image: QImage, extent: Box) -> None:
        draw_picture(self._painter, self._to_widget(extent), image, self._viewport.mirrored)

    def _paint_region(self, region: QRectF) -> None:
        """Darken the frame outside the search region."""
        frame, region = self._frame_area, region.intersected(self._frame_area)
        for left, top, right, bottom in (
            (frame.left(), frame.top(), frame.right(), region.top()),
            (frame.left(), region.bottom(), frame.right(), frame.bottom()),
            (frame.left(), region.top(), region.left(), region.bottom()),
            (region.right(), region.top(), frame.right(), region.bottom()),
        ):
            corners = QPointF(round(left), round(top)), QPointF(round(right), round(bottom))
            self._painter.fillRect(QRectF(*corners), QColor(0, 0, 0, 140))
        draw_outline(self._painter, region, WHITE, self._scale, DASHED)
        draw_tag(self._painter, region.bottomLeft(), "search region", anchor=(0, 1), within=self.area)

    def _paint_peaks(self, trace: Trace) -> None:
        """Mark a face green, any other peak that passed the first stage orange, and the rest white."""
        painter, threshold = self._painter, self._result.plan.settings.threshold
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for peak in sorted(trace.peaks, key=lambda peak: peak.value)[-_MAX_MARKS:]:
            passed_a_stage = peak.rejected_by is None or len(peak.scores) > 1
            colour = GOOD if is_face(peak, threshold) else WARNING if passed_a_stage else _FAINT
            radius = 0.08 * trace.levels[peak.level].face_height * self._viewport.scale
            painter.setPen(QPen(colour, 1.3 * self._scale))
            painter.drawEllipse(QPointF(*self._viewport.to_widget(*peak.position)), radius, radius)

    def _paint_cross(self, position: Point, reach: float) -> None:
        x, y = self._viewport.to_widget(*position)
        for colour, width in ((SHADE, 3.5), (WHITE, 1.5)):
            self._painter.setPen(QPen(colour, width * self._scale))
            self._painter.drawLine(QPointF(x - reach, y), QPointF(x + reach, y))
            self._painter.drawLine(QPointF(x, y - reach), QPointF(x, y + reach))

    def _paint_detections(self) -> None:
        """Outline the detections that no track covers."""
        result = self._result
        faces = result.faces[:_MAX_MARKS]
        overlaps = iou([face.box for face in faces], [track.box for track in result.tracks or ()])
        for face, overlap in zip(faces, overlaps.max(axis=1, initial=0), strict=True):
            if overlap < 0.5:
                box = self._to_widget(face.box)
                draw_outline(self._painter, box, WHITE, 1.2 * self._scale, DASHED)
                draw_tag(self._painter, box.topLeft(), f"{face.score:.2f}", anchor=(0, 1), within=self.area)

    def _paint_probe(self, probe: Point) -> None:
        """Mark the point that the user asked about, and the peak that answers the question."""
        report = report_at(self._result, probe)
        if report.peak:
            box, colour = self._to_widget(report.peak.box), GOOD if report.is_face else BAD
            draw_outline(self._painter, box.adjusted(-3, -3, 3, 3), colour, 2 * self._scale, DASHED)
            corner = QPointF(box.center().x(), box.bottom() + 6)
            draw_tag(self._painter, corner, report.headline, colour, anchor=(0.5, 0), within=self.area)
        self._paint_cross(probe, 9 * self._scale)
