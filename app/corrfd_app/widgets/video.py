"""The widget that shows the video, and handles the mouse on it."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.mending.edits import EditError
from corrfd.settings import SMALLEST_FACE
from corrfd_app.look.theme import BAD, VIDEO_BACKGROUND, WARNING
from corrfd_app.models.badges import Badge, current_badges
from corrfd_app.models.box_drag import MOVING, Grip, grip_at
from corrfd_app.models.display import Display
from corrfd_app.models.mending import Mending
from corrfd_app.models.point_report import track_at
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.frame_crop import FrameCrop
from corrfd_app.widgets.overlay import Overlay
from corrfd_app.widgets.painting import CENTRED, DASHED, SHADE, WHITE, draw_outline, draw_tag, scaled_font

_MIN_DRAG_PIXELS = 6
"""A press that moves less than this is a click."""
_GRIP_PIXELS = 7
"""A press this near to an edge of the selected box takes hold of it."""

GESTURES = {
    "Click": "Select a track, and ask why there is a face here or why not",
    "Ctrl+click": "Select a second track, to merge or swap",
    "Drag": "Track any object, or move or resize the selected box",
    "Shift+drag": "Search only this region",
    "Wheel": "Zoom",
    "Right click": "Edit a track",
    "Right drag": "Pan",
}


class VideoView(QWidget):
    """Shows the session's frame with its overlay. `GESTURES` lists what the mouse does."""

    probed = Signal()
    """The user has clicked on a point of the frame, to ask about it."""
    menu_wanted = Signal()
    """The user has clicked with the right button."""
    painted = Signal()
    """A frame has been painted."""

    def __init__(self, session: Session, display: Display, transport: Transport, mending: Mending) -> None:
        super().__init__()
        self._transport = transport
        self._mending = mending
        self._session = session
        self._display = display
        self._viewport = Viewport()
        self._crop = FrameCrop()
        self._drag_start: QPointF | None = None
        self._pan_start: QPointF | None = None
        self._held: tuple[Box, Grip] | None = None  # The selected box in the widget, while it is dragged.
        self._pointer: QPointF | None = None
        self._painted_badges: list[Badge] = []
        self.setMinimumSize(320, 180)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAccessibleName("Video")
        for signal in (session.frame_changed, session.changed, session.editor.edited, display.changed):
            signal.connect(self.update)
        session.ticked.connect(self._check_badges)
        session.opened.connect(self.fit)

    @property
    def viewport(self) -> Viewport:
        """The mapping between the current frame and this widget."""
        result, viewport = self._session.result, self._viewport
        viewport.frame_size = result.size if result else (1, 1)
        viewport.widget_size = self.width(), self.height()
        viewport.mirrored = self._display.options.mirrored
        return viewport

    def fit(self) -> None:
        """Show the whole frame."""
        self._viewport = Viewport()
        self.update()

    def zoom(self, factor: float) -> None:
        """Zoom around the point that the user asked about, or else around the middle."""
        probe = self._display.selection.probe
        self.viewport.zoom_by(factor, self.viewport.to_widget(*probe) if probe else _xy(self.rect().center()))
        self.update()

    def badges(self) -> list[Badge]:
        """The badges that apply now."""
        return current_badges(self._session, self._display.selection, self._viewport.zoom)

    def snapshot(self) -> QImage:
        """The whole frame at its own size, with the overlay."""
        result = self._session.result
        assert result is not None
        image = QImage(*result.size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.setFont(self.font())
            viewport = Viewport(result.size, result.size, self._display.options.mirrored)
            self._paint_frame(painter, viewport, result)
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the frame, the badges and the pointer's read-out, or say why there is no frame."""
        result = self._session.result
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), VIDEO_BACKGROUND)
            if result is None:
                painter.setPen(WHITE)
                painter.setFont(scaled_font(self.font(), 1.2))
                painter.drawText(self.rect(), CENTRED, self._waiting_text())
                return
            self._paint_frame(painter, self.viewport, result)
            self._paint_badges(painter)
            self._paint_pointer(painter)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a click, a drag or a pan."""
        self._pointer = event.position()
        self._drag_start = self._pointer if event.button() == Qt.MouseButton.LeftButton else None
        self._pan_start = self._pointer if event.button() == Qt.MouseButton.RightButton else None
        self._held = self._grip(event) if self._drag_start is not None else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Follow the pointer, and pan while the right or the middle button is down."""
        panning = event.buttons() & (Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton)
        if panning and self._pointer is not None:
            self.viewport.pan(*_xy(event.position() - self._pointer))
        if self._held and self._session.state.playing:
            self._transport.pause()
        held = self._held or (None if event.buttons() else self._grip(event))
        self.setCursor(_cursor_for(held[1]) if held else Qt.CursorShape.CrossCursor)
        self._pointer = event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Finish a click or a drag."""
        self._pointer, result = event.position(), self._session.result
        start = self._pan_start if self._drag_start is None else self._drag_start
        dragged = self._dragged_box()
        self._drag_start = self._pan_start = None
        held, self._held = self._held, None
        self.update()
        if start is None or result is None:
            return
        if max(map(abs, _xy(self._pointer - start))) < (_MIN_DRAG_PIXELS / 2 if held else _MIN_DRAG_PIXELS):
            self._click(event, result)
        elif dragged:
            box = self.viewport.box_to_frame(dragged).clipped(*result.size)
            box = Box(*(float(round(value)) for value in box)).clipped(*result.size)
            try:
                self._use_box(box, event, is_correction=held is not None)
            except EditError as error:
                self._session.report_error(error)

    def _click(self, event: QMouseEvent, result: FrameResult) -> None:
        """Select the track under the pointer, and then ask about the point, or ask for the menu."""
        point, display = self._in_frame(event.position()), self._display
        track = track_at(result.tracks or (), point) if point else None
        second = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if event.button() == Qt.MouseButton.RightButton:
            if track and track.id not in (display.selection.track, display.selection.second):
                display.pick_track(track.id)
            self.menu_wanted.emit()
        elif point:
            display.pick_track(track.id if track else None, second=second)
            if not second:
                display.select(probe=point)
                self.probed.emit()

    def _use_box(self, box: Box, event: QMouseEvent, *, is_correction: bool) -> None:
        selection = self._display.selection
        if min(box.w, box.h) < SMALLEST_FACE:
            self._session.notify(f"Drag a box of at least {SMALLEST_FACE}×{SMALLEST_FACE} video pixels.")
        elif is_correction:
            self._mending.set_box(self._mending.selected(), box)
        elif selection.drawing_ignored:
            self._mending.ignore(box)
            self._display.select(drawing_ignored=False)
        elif selection.drawing_region or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._session.configure(region=box)
            self._display.select(drawing_region=False)
        else:
            self._mending.draw(box)

    def _grip(self, event: QMouseEvent) -> tuple[Box, Grip] | None:
        """The selected track's box in the widget, and the part of it that a press here takes hold of."""
        session, selection = self._session, self._display.selection
        if event.modifiers() or selection.drawing_region or selection.drawing_ignored or not session.can_edit:
            return None
        for track in (session.result and session.result.tracks) or ():
            box = self.viewport.box_to_widget(track.box)
            if track.id == selection.track and (grip := grip_at(box, _xy(event.position()), _GRIP_PIXELS)):
                return box, grip
        return None

    def _dragged_box(self) -> Box | None:
        """The box in the widget that the left button is drawing, moving or resizing."""
        if self._drag_start is None or self._pointer is None:
            return None
        box, grip = self._held or (Box(*_xy(self._drag_start), 0, 0), Grip(False, False, True, True))
        return grip.dragged(box, *_xy(self._pointer - self._drag_start))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom around the pointer."""
        self.viewport.zoom_by(1.25 ** (event.angleDelta().y() / 120), _xy(event.position()))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        """Hide the pointer's read-out."""
        self._pointer = None
        self.update()

    def _paint_frame(self, painter: QPainter, viewport: Viewport, result: FrameResult) -> None:
        analysis, paused = self._session.status.analysis, not self._session.state.playing
        overlay = Overlay(painter, viewport, result, self._display)
        still = analysis is not None and analysis.last == 0
        overlay.paint(self._crop, self._session.editor.tracks, still=still, paused=paused)

    def _in_frame(self, position: QPointF) -> Point | None:
        """The point of the frame at a position in the widget, or None outside the frame."""
        viewport = self.viewport
        x, y = viewport.to_frame(*_xy(position))
        return (x, y) if 0 <= x < viewport.frame_size[0] and 0 <= y < viewport.frame_size[1] else None

    def _waiting_text(self) -> str:
        session = self._session
        if session.pending_request:
            return session.pending_request.waiting_text
        if not session.state.needs_reopening:
            return (
                "Preparing the filters…\n\nThe very first run compiles the engine, which can take a minute."
            )
        return "Open a video, an image, a folder or a camera, or drop a file here."

    def _check_badges(self) -> None:
        """Repaint if a badge has changed without a signal, as the time of a recording does."""
        if self.badges() != self._painted_badges:
            self.update()

    def _paint_badges(self, painter: QPainter) -> None:
        self._painted_badges, top = self.badges(), 8.0
        for text, tone in self._painted_badges:
            fill = {"plain": SHADE, "warning": WARNING, "recording": BAD}[tone]
            top = draw_tag(painter, QPointF(8, top), text, fill).bottom() + 4

    def _paint_pointer(self, painter: QPainter) -> None:
        """Paint the box that is being dragged, or else the position and the response under the pointer."""
        if self._pointer is None:
            return
        if dragged := self._dragged_box():
            draw_outline(painter, QRectF(*dragged), WHITE, 1.5, DASHED)
        elif point := self._in_frame(self._pointer):
            surface = self._display.heat_map
            value = surface.value_at(*point) if surface else None
            text = f"x {int(point[0])}  y {int(point[1])}"
            if value is not None:
                text += f"  response {value:.2f}"
            draw_tag(painter, QPointF(8, self.height() - 8), text, anchor=(0, 1))


def _cursor_for(grip: Grip) -> Qt.CursorShape:
    shape = Qt.CursorShape
    if grip == MOVING:
        return shape.SizeAllCursor
    if sum(grip) == 1:
        return shape.SizeHorCursor if grip.left or grip.right else shape.SizeVerCursor
    return shape.SizeFDiagCursor if grip.left == grip.top else shape.SizeBDiagCursor


def _xy(point: QPointF | QPoint) -> Point:
    return point.x(), point.y()
