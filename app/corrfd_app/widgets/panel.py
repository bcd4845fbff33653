"""What the panels beside the video have in common."""

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLabel, QScrollArea, QToolButton, QWidget

from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import Align


class Panel(QWidget):
    """It is refreshed while it is on screen, once for a burst of changes, and after the video's paint."""

    needs: ClassVar[str] = ""
    """The working that it shows: "trace", "views" or none."""
    scrolls: ClassVar[bool] = True

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__()
        self.session = session
        self.display = display
        self.on_screen = False
        self._timer = QTimer(self, singleShot=True, interval=18)
        self._timer.timeout.connect(self.refresh)
        for signal in (session.frame_changed, session.changed, display.changed):
            signal.connect(self._schedule)

    def set_on_screen(self, on_screen: bool) -> None:
        self.on_screen = on_screen
        self.display.watch(type(self).__name__, self.needs, on_screen)

    def refresh(self) -> None:
        self.update()

    def paint_hint(self, painter: QPainter, text: str) -> None:
        painter.setPen(self.palette().placeholderText().color())
        painter.drawText(
            self.rect().adjusted(20, 0, -20, 0), Align.AlignCenter | Qt.TextFlag.TextWordWrap, text
        )

    def _schedule(self) -> None:
        if self.on_screen and not self._timer.isActive():
            self._timer.start()


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes its text for markup. `role` picks a style of the theme."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def close_button(tip: str, close: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText("✕")
    button.setToolTip(tip)
    button.setProperty("role", "close")
    button.clicked.connect(close)
    return button


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # Content grows with the width, so a bar that came and went would resize it for ever at some heights.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda low, high: bar.setEnabled(high > low))
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area
