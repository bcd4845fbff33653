"""The bar of tools over the video, and the transport bar under it."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from corrfd_app.models.session import Session
from corrfd_app.models.transport import SPEEDS, Transport, clock_text
from corrfd_app.widgets.controls import Choice
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import label

SEPARATOR, STRETCH = "|", " "
_MAIN = (
    *("open", "cameras", "demo", SEPARATOR, "heat", "mirror", "region", SEPARATOR),
    *("record", "snapshot", "export", STRETCH, "full_screen", "keys"),
)
_TRANSPORT = (
    "first",
    "back",
    "play",
    "forward",
    "last",
    SEPARATOR,
    "previous",
    "next",
    SEPARATOR,
    "loop",
)


def _fill(bar: QToolBar, names: tuple[str, ...], actions: Mapping[str, QAction]) -> None:
    side = round(1.15 * bar.fontMetrics().height())
    bar.setIconSize(QSize(side, side))
    bar.setMovable(False)
    for name in names:
        if name == SEPARATOR:
            bar.addSeparator()
        elif name == STRETCH:
            bar.addWidget(
                QWidget(sizePolicy=QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed))
            )
        else:
            bar.addAction(actions[name])


class MainBar(QToolBar):
    def __init__(self, actions: Mapping[str, QAction], cameras: QMenu) -> None:
        super().__init__("Toolbar")
        self.setObjectName("main")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        _fill(self, _MAIN, {**actions, "cameras": cameras.menuAction()})
        button = self.widgetForAction(cameras.menuAction())
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)


class TransportBar(QToolBar):
    def __init__(self, session: Session, transport: Transport, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._transport = transport
        _fill(self, _TRANSPORT, actions)
        self.speed = Choice()
        self.speed.setMinimumContentsLength(4)
        self.speed.setToolTip("Speed ([ and ])")
        self.speed.chosen.connect(lambda speed: session.desk.ask(speed=speed))
        self.addWidget(self.speed)
        self.place = label()
        self.place.setAlignment(Align.AlignRight | Align.AlignVCenter)
        self.place.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.place.setMinimumWidth(1)
        self.addWidget(self.place)
        self.addAction(actions["go_to"])
        session.frame_changed.connect(self._show_place)
        session.ticked.connect(self._show_place)
        session.changed.connect(self._show_speed)
        self._show_speed()

    def _show_speed(self) -> None:
        self.speed.show_value([(f"{speed:g}×", speed) for speed in SPEEDS], self._session.wish.speed)
        self.speed.setEnabled(not self._session.live)

    def _show_place(self) -> None:
        session, moment = self._session, self._session.moment
        if moment is None:
            self.place.clear()
            return
        frame, span = moment.frame, self._transport.span
        if not session.live:
            text = f"frame {frame.index:,} of {span.last:,}  ·  {clock_text(frame.time)}"
        elif session.wish.playing or not len(span.log.frames):
            text = f"live  ·  {clock_text(frame.time, 0)}"
        else:
            text = f"frame {frame.index:,}  ·  {clock_text(frame.time)}"
        self.place.setText(f"{text}  ")
