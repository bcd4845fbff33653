"""The main toolbar above the video, and the transport bar under it."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from corrfd_app.models.session import Session
from corrfd_app.models.transport import SPEEDS, clock_text
from corrfd_app.widgets.inputs import ValueComboBox
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import label

SEPARATOR, STRETCH = "|", " "
_MAIN_ITEMS = (
    *("open", "cameras", "demo", SEPARATOR, "heat", "mirrored", "region", SEPARATOR),
    *("record", "snapshot", "export", STRETCH, "workbench", "stage", "full_screen", "keys"),
)
_TRANSPORT_ITEMS = (
    *("first", "back", "play", "forward", "last", SEPARATOR),
    *("previous", "next", "loop"),
)
_OPTIONAL_ITEMS = ("first", "last", "previous", "next")
_ROOMY_LINES = 40


def _fill(
    bar: QToolBar, names: tuple[str, ...], actions: Mapping[str, QAction], optional: tuple[str, ...] = ()
) -> list[QAction]:
    """Add the named actions, separators and stretches to a toolbar.

    Returns a stand-in for each `optional` action. Hiding it hides the button, but leaves the action's key.
    """
    stand_ins = []
    side = round(1.15 * bar.fontMetrics().height())
    bar.setIconSize(QSize(side, side))
    bar.setMovable(False)
    for name in names:
        if name == SEPARATOR:
            bar.addSeparator()
        elif name == STRETCH:
            expanding = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            bar.addWidget(QWidget(sizePolicy=expanding))
        elif name in optional:
            button = QToolButton()
            button.setIconSize(bar.iconSize())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setDefaultAction(actions[name])
            stand_ins.append(bar.addWidget(button))
        else:
            bar.addAction(actions[name])
    return stand_ins


class MainBar(QToolBar):
    """Buttons for the most common actions."""

    def __init__(self, actions: Mapping[str, QAction], cameras: QMenu) -> None:
        super().__init__("Toolbar")
        self.setObjectName("main")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        _fill(self, _MAIN_ITEMS, {**actions, "cameras": cameras.menuAction()})
        button = self.widgetForAction(cameras.menuAction())
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._labelled_width = 0

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window, drop the buttons' labels rather than the buttons."""
        self._labelled_width = max(self._labelled_width, self.sizeHint().width())
        styles = Qt.ToolButtonStyle
        fits = self.width() >= self._labelled_width
        self.setToolButtonStyle(styles.ToolButtonTextBesideIcon if fits else styles.ToolButtonIconOnly)
        super().resizeEvent(event)


class TransportBar(QToolBar):
    """The playback buttons, the speed, and the position in the source."""

    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._optional = _fill(self, _TRANSPORT_ITEMS, actions, _OPTIONAL_ITEMS)
        self.speed = ValueComboBox()
        self.speed.setMinimumContentsLength(4)
        self.speed.setToolTip("Speed ([ and ])")
        self.speed.chosen.connect(lambda speed: session.set_intent(speed=speed))
        self.addWidget(self.speed)
        self.position = label()
        self.position.setAlignment(Align.AlignRight | Align.AlignVCenter)
        self.position.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.position.setMinimumWidth(3 * self.fontMetrics().height())
        self.addWidget(self.position)
        self._optional += _fill(self, ("go_to",), actions, ("go_to",))
        session.frame_changed.connect(self._show_position)
        session.ticked.connect(self._show_position)
        session.changed.connect(self._show_speed)
        self._show_speed()

    def _show_speed(self) -> None:
        self.speed.show_value([(f"{speed:g}×", speed) for speed in SPEEDS], self._session.intent.speed)
        self.speed.setEnabled(not self._session.is_live)

    def _show_position(self) -> None:
        session, result = self._session, self._session.result
        if result is None:
            self.position.clear()
            return
        frame, span = result.frame, session.status.span
        number, time = f"{frame.index:,}", clock_text(frame.time)
        if not session.is_live:
            texts = [f"frame {number} of {span.last:,}  ·  {time}", f"{number}  ·  {time}", number]
        elif session.state.playing or not len(span.log.frames):
            texts = [f"live  ·  {clock_text(frame.time, 0)}", "live"]
        else:
            texts = [f"frame {number}  ·  {time}", number]
        room, measure = self.position.width(), self.position.fontMetrics().horizontalAdvance
        self.position.setText(next((text for text in texts if measure(text) <= room), texts[-1]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow bar, drop the buttons that are used least, to keep the frame's number in sight."""
        roomy = self.width() > _ROOMY_LINES * self.fontMetrics().height()
        for stand_in in self._optional:
            stand_in.setVisible(roomy)
        super().resizeEvent(event)
