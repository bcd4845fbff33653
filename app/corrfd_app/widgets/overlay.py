"""Painting a frame with its heat map, boxes and labels."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box, iou
from corrfd.detection.results import Point, Trace
from corrfd.export import colour_table
from corrfd_app.look.theme import BAD, GOOD, WARNING
from corrfd_app.models.display import Display, Options
from corrfd_app.models.surfaces import Surface
from corrfd_app.models.verdict import verdict_at
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.painting import (
    SHADE,
    WHITE,
    Align,
    draw_picture,
    outline,
    pixels_of,
    scaled_font,
    tag,
    to_image,
    track_colour,
)
from corrfd_app.widgets.picture import Picture

_FAINT = QColor(255, 255, 255, 110)
_CROWD = 8  # more tracks than this get smaller labels
_MOST_MARKS = 400  # of peaks, best first: more would be neither readable nor quick


@lru_cache(1)
def _heat_table(colour_map: str, opacity: float) -> np.ndarray:
    """Premultiplied BGRA for 256 values. Short of full opacity, the video shows best through low ones."""
    alpha = opacity ** np.interp(np.arange(256), [60, 170], [3, 0.5])[:, None]
    return np.hstack([colour_table(colour_map)[:, ::-1] * alpha, 255 * alpha]).astype(np.uint8)


def _heat_image(surface: Surface, options: Options) -> QImage:
    low, high = surface.value_range
    steps = ((surface.values - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)
    image = QImage(steps.shape[1], steps.shape[0], QImage.Format.Format_ARGB32_Premultiplied)
    _heat_table(options.colour_map, options.opacity).take(steps, axis=0, out=pixels_of(image), mode="clip")
    return image


class Overlay:
    """One painting of one frame. Text and lines grow with the picture, so that they carry to a back row."""

    def __init__(self, painter: QPainter, viewport: Viewport, moment: FrameResult, display: Display) -> None:
        self._painter = painter
        self._viewport = viewport
        self._moment = moment
        self._display = display
        self._frame = self._place(Box(0, 0, *moment.size))
        self.area = self._frame.intersected(QRectF(0, 0, *viewport.widget))
        """Where the picture shows."""
        self._unit = max(1.0, min(viewport.widget[0] / 900, viewport.widget[1] / 560))

    def paint(self, picture: Picture, *, still: bool, paused: bool) -> None:
        """`still` is for a source of one image, whose faces no second frame can confirm."""
        painter, moment, options = self._painter, self._moment, self._display.options
        surface = self._display.overlaid
        painter.setClipRect(self.area)
        self._stretch(*picture.cut(moment.frame, self._viewport, painter.device().devicePixelRatioF()))
        if surface:
            self._stretch(_heat_image(surface, options), surface.level.extent)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        painter.setFont(scaled_font(font, 0.9 * self._unit))
        if region := moment.plan.settings.region:
            self._paint_region(self._place(region))
        if moment.trace and options.peaks:
            self._paint_peaks(moment.trace)
        if surface:
            self._paint_summit(surface)
        if still or moment.tracks is None or not moment.plan.settings.verify:
            self._paint_detections()
        if moment.tracks is None:
            self._paint_seeds()
        if moment.trace and self._display.focus.probe:
            self._paint_probe(self._display.focus.probe)
        crowded = len(moment.tracks or ()) > _CROWD
        painter.setFont(scaled_font(font, self._unit * (0.75 if crowded else 1), bold=True))
        if paused:
            self._paint_losses()
        self._paint_tracks(crowded)
        painter.setClipping(False)
        painter.setFont(scaled_font(font, 0.9 * self._unit))
        if surface:
            self._paint_colour_bar(surface)

    def _place(self, box: Box) -> QRectF:
        return QRectF(*self._viewport.box_to_widget(box))

    def _stretch(self, image: QImage, extent: Box) -> None:
        draw_picture(self._painter, self._place(extent), image, self._viewport.mirrored)

    def _paint_region(self, region: QRectF) -> None:
        frame, region = self._frame, region.intersected(self._frame)
        for left, top, right, bottom in (
            (frame.left(), frame.top(), frame.right(), region.top()),
            (frame.left(), region.bottom(), frame.right(), frame.bottom()),
            (frame.left(), region.top(), region.left(), region.bottom()),
            (region.right(), region.top(), frame.right(), region.bottom()),
        ):
            corners = QPointF(round(left), round(top)), QPointF(round(right), round(bottom))
            self._painter.fillRect(QRectF(*corners), QColor(0, 0, 0, 140))
        outline(self._painter, region, WHITE, self._unit, Qt.PenStyle.DashLine)
        tag(self._painter, region.bottomLeft(), "search region", anchor=(0, 1), within=self.area)

    def _paint_peaks(self, trace: Trace) -> None:
        """Green for a face, orange for a peak that passed the first stage, and white for the rest."""
        painter = self._painter
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for peak in sorted(trace.peaks, key=lambda peak: peak.value)[-_MOST_MARKS:]:
            colour = GOOD if peak.rejected_by is None else WARNING if len(peak.scores) > 1 else _FAINT
            radius = 0.08 * trace.levels[peak.level].face_height * self._viewport.scale
            painter.setPen(QPen(colour, 1.3 * self._unit))
            painter.drawEllipse(QPointF(*self._viewport.to_widget(*peak.position)), radius, radius)

    def _paint_summit(self, surface: Surface) -> None:
        summit, reach = surface.summit, 4 * self._unit
        outline(self._painter, self._place(summit.window), WHITE, self._unit, Qt.PenStyle.DotLine)
        self._paint_cross(summit.position, reach)

    def _paint_cross(self, position: Point, reach: float) -> None:
        x, y = self._viewport.to_widget(*position)
        for colour, width in ((SHADE, 3.5), (WHITE, 1.5)):
            self._painter.setPen(QPen(colour, width * self._unit))
            self._painter.drawLine(QPointF(x - reach, y), QPointF(x + reach, y))
            self._painter.drawLine(QPointF(x, y - reach), QPointF(x, y + reach))

    def _paint_detections(self) -> None:
        moment = self._moment
        faces = moment.faces[:_MOST_MARKS]
        overlaps = iou([face.box for face in faces], [track.box for track in moment.tracks or ()])
        for face, overlap in zip(faces, overlaps.max(axis=1, initial=0), strict=True):
            if overlap < 0.5:
                box = self._place(face.box)
                outline(self._painter, box, WHITE, 1.2 * self._unit, Qt.PenStyle.DashLine)
                tag(self._painter, box.topLeft(), f"{face.score:.2f}", anchor=(0, 1), within=self.area)

    def _paint_seeds(self) -> None:
        """The boxes drawn on a frame that the analysis has yet to reach."""
        for seed in self._moment.plan.seeds:
            if seed.frame == self._moment.frame.index:
                box = self._place(seed.box)
                outline(self._painter, box, WARNING, 2 * self._unit, Qt.PenStyle.DashLine)
                tag(self._painter, box.topLeft(), "drawn", WARNING, anchor=(0, 1), within=self.area)

    def _paint_probe(self, probe: Point) -> None:
        verdict = verdict_at(self._moment, probe)
        if verdict.box:
            box, colour = self._place(verdict.box), GOOD if verdict.face else BAD
            outline(self._painter, box.adjusted(-3, -3, 3, 3), colour, 2 * self._unit, Qt.PenStyle.DashLine)
            corner = QPointF(box.center().x(), box.bottom() + 6)
            tag(self._painter, corner, verdict.headline, colour, anchor=(0.5, 0), within=self.area)
        self._paint_cross(probe, 9 * self._unit)

    def _paint_losses(self) -> None:
        """Where a track was last seen, on the frame in which it is lost or ends."""
        for event in self._moment.events:
            if event.kind in ("lost", "end"):
                box, colour = self._place(event.box), track_colour(event.id)
                outline(self._painter, box, colour, 1.5 * self._unit, Qt.PenStyle.DotLine)
                text = f"#{event.id} {'lost' if event.kind == 'lost' else 'ends'} here"
                tag(self._painter, box.bottomLeft() + QPointF(0, 2), text, colour, within=self.area)

    def _paint_tracks(self, crowded: bool) -> None:
        painter, width = self._painter, 2.2 * self._unit
        for track in self._moment.tracks or ():
            box, colour = self._place(track.box), track_colour(track.id)
            if box.intersects(self.area):
                outline(painter, box, colour, width)
                roomy = box.width() > 80 * self._unit or not crowded
                text = f"#{track.id}  PSR {track.psr:.0f}" if roomy else f"#{track.id}"
                corner = box.topLeft() - QPointF(width / 2, 0)
                tag(painter, corner, text, colour, anchor=(0, 1), within=self.area)

    def _paint_colour_bar(self, surface: Surface) -> None:
        painter, summit = self._painter, surface.summit
        line, margin = painter.fontMetrics().height(), 8 * self._unit
        width = max(painter.fontMetrics().horizontalAdvance(surface.title), 15 * line) + 2 * margin
        fits = self.area.width() > 2 * width and self._viewport.widget[1] - self.area.bottom() < 4 * line
        corner = (self.area.bottomRight() if fits else QPointF(*self._viewport.widget)) - QPointF(
            margin, margin
        )
        plate = QRectF(corner - QPointF(width, 2.7 * line + margin), corner)
        inner = plate.adjusted(margin, margin / 2, -margin, -margin / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(SHADE)
        painter.drawRoundedRect(plate, 5, 5)
        ramp = np.ascontiguousarray(colour_table(self._display.options.colour_map)[None, :, ::-1])
        painter.drawImage(
            QRectF(inner.left(), inner.top() + 1.1 * line, inner.width(), 0.5 * line), to_image(ramp)
        )
        painter.setPen(WHITE)
        painter.drawText(inner, Align.AlignLeft | Align.AlignTop, surface.title)
        for align, text in (
            (Align.AlignLeft, f"{surface.value_range[0]:.2g}"),
            (Align.AlignHCenter, f"+ peak {summit.value:#.3g}, PSR {summit.psr:.1f}"),
            (Align.AlignRight, f"{surface.value_range[1]:.2g}"),
        ):
            painter.drawText(inner, align | Align.AlignBottom, text)
