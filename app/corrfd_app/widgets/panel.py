"""The base class of the panels beside the video, and small widgets that they share."""

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLabel, QScrollArea, QToolButton, QWidget

from corrfd_app.models.display import Display, FrameDetail
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import CENTRED, draw_text

_REFRESH_DELAY_MILLISECONDS = 18
"""Long enough for the video to be painted first, and for a burst of changes to cause one refresh."""


class Panel(QWidget):
    """A view of the session and the display that is refreshed only while it is on screen."""

    needs: ClassVar[FrameDetail | None] = None
    """The detail of each frame that the player must compute while this panel is on screen."""
    scrolls: ClassVar[bool] = True
    """True if its dock wraps it in a scroll area."""

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__()
        self.session = session
        self.display = display
        self.on_screen = False
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_DELAY_MILLISECONDS)
        self._timer.timeout.connect(self.refresh)
        for signal in (session.frame_changed, session.changed, display.changed):
            signal.connect(self.schedule_refresh)

    def set_on_screen(self, on_screen: bool) -> None:
        """Note that the panel has been shown or hidden."""
        self.on_screen = on_screen
        self.display.set_panel_need(type(self).__name__, self.needs if on_screen else None)

    def refresh(self) -> None:
        """Bring the panel up to date with the models."""
        self.update()

    def paint_hint(self, painter: QPainter, text: str) -> None:
        """Paint muted text in the middle of the panel, in place of its content."""
        area = self.rect().adjusted(20, 0, -20, 0)
        draw_text(painter, area, CENTRED, text, self.palette().placeholderText())

    def schedule_refresh(self) -> None:
        """Have `refresh` called shortly, if the panel is on screen."""
        if self.on_screen and not self._timer.isActive():
            self._timer.start()


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never interprets its text as markup. `role` picks a style of the theme."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def close_button(tip: str, close: Callable[[], object]) -> QToolButton:
    """A small ✕ button that calls `close`."""
    button = QToolButton()
    button.setText("✕")
    button.setToolTip(tip)
    button.setProperty("role", "close")
    button.clicked.connect(close)
    return button


def scroll_area(widget: QWidget) -> QScrollArea:
    """Wrap a widget so that it scrolls vertically."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # The content's height grows with its width. At some sizes, a bar that came and went would never settle.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda low, high: bar.setEnabled(high > low))
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area
