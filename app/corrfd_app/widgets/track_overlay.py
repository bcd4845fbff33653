"""Painting the tracks over a frame: boxes, labels, losses, ignored areas and the tracks being compared."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box, iou
from corrfd.export.overlay import place_label
from corrfd.mending.track_set import TrackSet
from corrfd.tracking.results import Track, track_label
from corrfd_app.models.display import Selection
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.painting import (
    DASHED,
    DOTTED,
    SHADE,
    WHITE,
    draw_outline,
    draw_tag,
    scaled_font,
    track_colour,
)

_CROWDED_TRACKS = 8
"""More tracks than this get smaller labels."""
_MAX_FACES = 100
"""Labels also keep off this many of the best detections, where those have no track."""
_TRACKED_IOU = 0.3


class TrackOverlay:
    """Paints the tracks of one frame, once. `area` is the part of the widget that the frame covers."""

    def __init__(self, painter: QPainter, viewport: Viewport, area: QRectF, scale: float) -> None:
        self._painter, self._viewport, self._area, self._scale = painter, viewport, area, scale
        self._obstacles: list[Box] = []  # What a label should not cover.

    def paint(self, result: FrameResult, tracks: TrackSet, selection: Selection, *, paused: bool) -> None:
        """Paint the result's tracks or, ahead of the analysis, those that the user has drawn."""
        painter, scale, index = self._painter, self._scale, result.frame.index
        shown = tracks.tracks_at(index) if result.tracks is None else result.tracks
        shown = [track for track in shown if self._rectangle(track.box).intersects(self._area)]
        compared = selection.compared.tracks_at(index) if selection.compared is not None else []
        crowded = len(shown) > _CROWDED_TRACKS
        boxes, faces = [track.box for track in shown], [face.box for face in result.faces[:_MAX_FACES]]
        overlaps = iou(faces, boxes).max(axis=1, initial=0)
        boxes += [face for face, overlap in zip(faces, overlaps, strict=True) if overlap < _TRACKED_IOU]
        self._obstacles = [self._viewport.box_to_widget(box) for box in boxes]
        painter.setFont(scaled_font(painter.font(), scale * (0.75 if crowded else 1), bold=True))
        for area in tracks.ignored_areas:
            painter.fillRect(self._rectangle(area), QColor(0, 0, 0, 90))
            draw_outline(painter, self._rectangle(area), WHITE, scale, DOTTED)
            draw_tag(painter, self._rectangle(area).topLeft(), "ignored", within=self._area)
        for track in compared:
            draw_outline(painter, self._rectangle(track.box), WHITE, 1.2 * scale, DASHED)
        for track in shown:
            self._paint_box(track, selection)
        for track in shown:
            texts = [f"{track.label}  tracker PSR {track.psr:.0f}"] if track.psr and not crowded else []
            self._paint_label(track.box, [*texts, track.label], track_colour(track.id))
        for track in compared:
            self._paint_label(track.box, [track.label], SHADE)
        if paused:
            self._paint_losses(result, tracks)

    def _rectangle(self, box: Box) -> QRectF:
        return QRectF(*self._viewport.box_to_widget(box))

    def _paint_box(self, track: Track, selection: Selection) -> None:
        """A selected box has a white rim, and the first of two has handles too."""
        box, scale = self._rectangle(track.box), self._scale
        if track.id in (selection.track, selection.second):
            draw_outline(self._painter, box, WHITE, 5 * scale)
        draw_outline(self._painter, box, track_colour(track.id), 2.2 * scale)
        if track.id == selection.track:
            for corner in (box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()):
                self._painter.fillRect(
                    QRectF(*Box.around(corner.x(), corner.y(), 9 * scale, 9 * scale)), WHITE
                )

    def _paint_losses(self, result: FrameResult, tracks: TrackSet) -> None:
        """Show where each track that is lost or ends in this frame was last seen."""
        for event in result.events:
            if event.kind in ("lost", "end"):
                colour = track_colour(event.id)
                draw_outline(self._painter, self._rectangle(event.box), colour, 1.5 * self._scale, DOTTED)
                label = track_label(event.id, tracks[event.id].name if event.id in tracks else "")
                text = f"{label} {'lost' if event.kind == 'lost' else 'ends'}"
                self._paint_label(
                    event.box, [f"{text}: {event.reason}" if event.reason else text, text], colour
                )

    def _paint_label(self, box: Box, texts: list[str], colour: QColor) -> None:
        """Paint the first wording of a label that finds room, where it covers least of the other faces."""
        metrics, own = self._painter.fontMetrics(), self._viewport.box_to_widget(box)
        sizes = [
            (metrics.horizontalAdvance(text) + 0.7 * metrics.height(), 1.25 * metrics.height())
            for text in texts
        ]
        others = [obstacle for obstacle in self._obstacles if obstacle != own]
        area = Box(self._area.x(), self._area.y(), self._area.width(), self._area.height())
        choice, plate = place_label(own, sizes, others, area)
        self._obstacles.append(plate)
        draw_tag(self._painter, QPointF(plate.x, plate.y), texts[choice], colour)
