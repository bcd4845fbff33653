"""The video, and what the mouse does on it."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.detection.results import Point
from corrfd.settings import SMALLEST_FACE
from corrfd_app.look.theme import BAD, STAGE, WARNING
from corrfd_app.models.badges import Badge, badges
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.overlay import Overlay
from corrfd_app.widgets.painting import SHADE, WHITE, Align, outline, scaled_font, tag
from corrfd_app.widgets.picture import Picture

_CLICK = 6  # a press that moves less than this many pixels is no drag


class VideoView(QWidget):
    """A click asks why, a drag tracks, Shift+drag sets the region, the wheel zooms, other buttons pan."""

    probed = Signal()
    painted = Signal()

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__()
        self._session = session
        self._display = display
        self._viewport = Viewport()
        self._picture = Picture()
        self._pressed: QPointF | None = None
        self._pointer: QPointF | None = None
        self._badges: list[Badge] = []
        self.setMinimumSize(320, 180)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Video")
        for signal in (session.frame_changed, session.changed, display.changed):
            signal.connect(self.update)
        session.ticked.connect(self._check_badges)
        session.opened.connect(self.fit)

    @property
    def viewport(self) -> Viewport:
        moment, viewport = self._session.moment, self._viewport
        viewport.frame = moment.size if moment else (1, 1)
        viewport.widget = self.width(), self.height()
        viewport.mirrored = self._display.options.mirrored
        return viewport

    def fit(self) -> None:
        self._viewport = Viewport()
        self.update()

    def zoom(self, factor: float) -> None:
        """About the point that was asked about, or else the middle."""
        probe = self._display.focus.probe
        self.viewport.zoom_by(factor, self.viewport.to_widget(*probe) if probe else _xy(self.rect().center()))
        self.update()

    def badges(self) -> list[Badge]:
        return badges(self._session, self._display.focus, self._viewport.zoom)

    def snapshot(self) -> QImage:
        """The whole frame at its own size, as it is shown."""
        moment = self._session.moment
        assert moment is not None
        image = QImage(*moment.size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.setFont(self.font())
            viewport = Viewport(moment.size, moment.size, self._display.options.mirrored)
            self._paint_frame(painter, viewport, moment)
        return image

    def paintEvent(self, event: QPaintEvent) -> None:
        moment = self._session.moment
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), STAGE)
            if moment is None:
                painter.setPen(WHITE)
                painter.setFont(scaled_font(self.font(), 1.2))
                painter.drawText(
                    self.rect(), Align.AlignCenter | Qt.TextFlag.TextWordWrap, self._waiting_text()
                )
                return
            self._paint_frame(painter, self.viewport, moment)
            self._paint_badges(painter)
            self._paint_pointer(painter)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self._pressed = self._pointer if event.button() == Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pointer is not None and event.buttons() & (
            Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton
        ):
            self.viewport.pan(*_xy(event.position() - self._pointer))
        self._pointer = event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed, moment = self._pressed, None, self._session.moment
        self.update()
        if start is None or moment is None:
            return
        drag = QRectF(start, event.position()).normalized()
        if max(drag.width(), drag.height()) < _CLICK:
            if point := self._in_frame(event.position()):
                self._display.pick(probe=point)
                self.probed.emit()
            return
        box = self.viewport.box_to_frame(Box(drag.x(), drag.y(), drag.width(), drag.height()))
        box = Box(*(float(round(value)) for value in box.clipped(*moment.size))).clipped(*moment.size)
        if min(box.w, box.h) < SMALLEST_FACE:
            self._session.say(f"Drag a box of at least {SMALLEST_FACE}×{SMALLEST_FACE} pixels of the video.")
        elif self._display.focus.drawing_region or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._session.configure(region=box)
            self._display.pick(drawing_region=False)
        else:
            self._session.draw(box, moment.frame.index)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.viewport.zoom_by(1.25 ** (event.angleDelta().y() / 120), _xy(event.position()))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def _paint_frame(self, painter: QPainter, viewport: Viewport, moment: FrameResult) -> None:
        analysis, paused = self._session.desk.analysis, not self._session.wish.playing
        overlay = Overlay(painter, viewport, moment, self._display)
        overlay.paint(self._picture, still=analysis is not None and analysis.last == 0, paused=paused)

    def _in_frame(self, position: QPointF) -> Point | None:
        viewport = self.viewport
        x, y = viewport.to_frame(*_xy(position))
        return (x, y) if 0 <= x < viewport.frame[0] and 0 <= y < viewport.frame[1] else None

    def _waiting_text(self) -> str:
        session = self._session
        if session.opening:
            return f"Opening {session.opening.name}…"
        if session.request and not session.desk.ended and (session.wish.playing or session.request.saved):
            return (
                "Preparing the filters…\n\nThe very first run compiles the engine, which can take a minute."
            )
        return "Open a video, an image, a folder or a camera, or drop a file here."

    def _check_badges(self) -> None:
        if self.badges() != self._badges:
            self.update()

    def _paint_badges(self, painter: QPainter) -> None:
        self._badges, top = self.badges(), 8.0
        for text, tone in self._badges:
            fill = {"plain": SHADE, "warning": WARNING, "recording": BAD}[tone]
            top = tag(painter, QPointF(8, top), text, fill).bottom() + 4

    def _paint_pointer(self, painter: QPainter) -> None:
        if self._pointer is None:
            return
        if self._pressed is not None:
            outline(
                painter, QRectF(self._pressed, self._pointer).normalized(), WHITE, 1.5, Qt.PenStyle.DashLine
            )
        elif point := self._in_frame(self._pointer):
            surface = self._display.overlaid
            value = surface.value_at(*point) if surface else None
            text = f"x {int(point[0])}  y {int(point[1])}"
            if value is not None:
                text += f"  response {value:.2f}"
            tag(painter, QPointF(8, self.height() - 8), text, anchor=(0, 1))


def _xy(point: QPointF | QPoint) -> Point:
    return point.x(), point.y()
