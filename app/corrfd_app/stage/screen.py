"""The stage's own window, which fills a screen and answers a presenter's clicker."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from corrfd_app.look.theme import ACCENT, THEMES, VIDEO_BACKGROUND, WARNING
from corrfd_app.models.notices import Notice
from corrfd_app.models.session import Session
from corrfd_app.stage.layout import MUTED, TEXT, paint_message, scale_font, write
from corrfd_app.stage.scene import Option
from corrfd_app.stage.show import Show
from corrfd_app.widgets.painting import draw_tag

CLICKER_STEPS: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
"""The keys of most clickers. They work in the main window too, while the stage is open."""
_STEPS = CLICKER_STEPS | {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}
_BLANK_KEYS = Qt.Key.Key_B, Qt.Key.Key_Period
_EMS_DOWN, _EMS_ACROSS = 31, 52  # The font is the largest of which this many ems fit the screen.
_NOTICE_MILLISECONDS = 6000


class StageScreen(QWidget):
    """Paints the scene that is on, between its title and its keys. `extras` are options of every scene."""

    closed = Signal()
    painted = Signal()
    """A scene has been painted."""

    def __init__(self, session: Session, show: Show, extras: Callable[[], Sequence[Option]]) -> None:
        super().__init__()
        self.setWindowTitle("corrfd stage")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.blank = False
        self._session, self._show, self._extras = session, show, extras
        self._buttons: list[tuple[QRectF, Callable[[], object]]] = []
        self._notice, self._pointer = "", QPointF()
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        for signal in (show.changed, show.updated, session.changed, self._notice_timer.timeout):
            signal.connect(self.update)
        session.noticed.connect(self._take_notice)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Say that the stage has closed."""
        self.blank = False
        self.closed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Step through the scenes, blank the screen, or use an option. Any key ends a blank screen."""
        key, show, was_blank = event.key(), self._show, self.blank
        self.blank = key in _BLANK_KEYS and not was_blank
        self.update()
        if was_blank:
            return
        show.go_to(show.number + _STEPS[key] if key in _STEPS else key - Qt.Key.Key_1)
        for option in [*show.scene.options(), *self._extras()]:
            if QKeySequence(option.key) == QKeySequence(event.keyCombination()):
                show.use(option)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Press a button, or start a drag."""
        self._pointer = event.position()
        for area, run in list(self._buttons):
            if area.contains(self._pointer):
                run()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pass a drag to the scene."""
        moved, self._pointer = event.position() - self._pointer, event.position()
        self._show.scene.drag(moved)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the title, the scene and the keys. All sizes follow from the size of the screen."""
        show, self._buttons = self._show, []
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), VIDEO_BACKGROUND)
            if self.blank:
                return
            font = self.font()
            font.setPixelSize(max(round(min(self.height() / _EMS_DOWN, self.width() / _EMS_ACROSS)), 6))
            painter.setFont(font)
            painter.setPen(TEXT)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            line = painter.fontMetrics().height()
            page = QRectF(self.rect()).adjusted(line, 0.5 * line, -line, -0.35 * line)
            self._paint_header(painter, page)
            self._paint_keys(painter, page)
            body = page.adjusted(0, 3.15 * line, 0, -1.35 * line)
            if show.message:
                return paint_message(painter, body, show.message)
            show.scene.paint(painter, body, show.state)
        self.painted.emit()

    def _take_notice(self, notice: Notice) -> None:
        self._notice = notice.text
        self._notice_timer.start()
        self.update()

    def _status(self) -> str:
        """What the main window says now, which the stage may be covering."""
        if self._notice_timer.isActive():
            return self._notice
        if request := self._session.pending_request:
            return request.waiting_text
        result = self._session.result
        return "Not analysed yet: this frame has no tracks." if result and result.tracks is None else ""

    def _paint_header(self, painter: QPainter, page: QRectF) -> None:
        show, line, status = self._show, painter.fontMetrics().height(), self._status()
        write(painter, page.topLeft(), show.scene.title, (0, 0), size=1.4, bold=True)
        sentence, colour = (status, WARNING) if status else (show.scene.sentence, MUTED)
        under = page.topLeft() + QPointF(0, 1.55 * line)
        write(painter, under, sentence, (0, 0), size=1.1, colour=colour, width=page.width())
        side = 0.9 * line
        first = QRectF(page.right() - len(show.scenes) * side, page.top() + 0.25 * line, side, side)
        for number in range(len(show.scenes)):
            button = first.translated(number * side, 0)
            colour = ACCENT if number == show.number else QColor(THEMES["dark"].line)
            write(painter, button.center(), "●", (0.5, 0.5), size=0.75, colour=colour)
            self._buttons.append((button, partial(show.go_to, number)))
        if self._session.result and not self._session.state.playing:
            write(painter, first.center() - QPointF(side, 0), "Paused", (1, 0.5), size=0.8, colour=WARNING)

    def _paint_keys(self, painter: QPainter, page: QRectF) -> None:
        """Paint a button for each option. They are for the presenter, so they are small."""
        painter.save()
        scale_font(painter, 0.62)
        gap = painter.fontMetrics().height() / 2
        for options, side in ((self._show.scene.options(), 0), (self._extras()[::-1], 1)):
            corner = page.bottomRight() if side else page.bottomLeft()
            for option in options:
                fill = ACCENT if option.on else QColor(THEMES["dark"].window)
                plate = draw_tag(painter, corner, f"{option.key}  {option.text}", fill, anchor=(side, 1))
                self._buttons.append((plate, partial(self._show.use, option)))
                corner += QPointF((plate.width() + gap) * (1 - 2 * side), 0)
        painter.restore()
