"""The main toolbar above the video, and the transport bar under it."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from corrfd_app.models.session import Session
from corrfd_app.models.transport import SPEEDS, clock_text
from corrfd_app.widgets.inputs import ValueComboBox
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import label

SEPARATOR, STRETCH = "|", " "
_MAIN_ITEMS = (
    *("open", "cameras", "demo", SEPARATOR, "heat", "mirrored", "region", SEPARATOR),
    *("record", "snapshot", "export", STRETCH, "full_screen", "keys"),
)
_TRANSPORT_ITEMS = (
    *("first", "back", "play", "forward", "last", SEPARATOR),
    *("previous", "next", SEPARATOR, "loop"),
)


def _fill(bar: QToolBar, names: tuple[str, ...], actions: Mapping[str, QAction]) -> None:
    """Add the named actions, separators and stretches to a toolbar."""
    side = round(1.15 * bar.fontMetrics().height())
    bar.setIconSize(QSize(side, side))
    bar.setMovable(False)
    for name in names:
        if name == SEPARATOR:
            bar.addSeparator()
        elif name == STRETCH:
            expanding = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            bar.addWidget(QWidget(sizePolicy=expanding))
        else:
            bar.addAction(actions[name])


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


class TransportBar(QToolBar):
    """The playback buttons, the speed, and the position in the source."""

    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        _fill(self, _TRANSPORT_ITEMS, actions)
        self.speed = ValueComboBox()
        self.speed.setMinimumContentsLength(4)
        self.speed.setToolTip("Speed ([ and ])")
        self.speed.chosen.connect(lambda speed: session.set_intent(speed=speed))
        self.addWidget(self.speed)
        self.position = label()
        self.position.setAlignment(Align.AlignRight | Align.AlignVCenter)
        self.position.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.position.setMinimumWidth(1)
        self.addWidget(self.position)
        self.addAction(actions["go_to"])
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
        if not session.is_live:
            text = f"frame {frame.index:,} of {span.last:,}  ·  {clock_text(frame.time)}"
        elif session.state.playing or not len(span.log.frames):
            text = f"live  ·  {clock_text(frame.time, 0)}"
        else:
            text = f"frame {frame.index:,}  ·  {clock_text(frame.time)}"
        self.position.setText(f"{text}  ")
