"""Opening the stage, moving it to another screen, and closing it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QScreen
from PySide6.QtWidgets import QMainWindow

from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.stage.presenter_bar import PresenterBar
from corrfd_app.stage.scene import Figures, Option
from corrfd_app.stage.screen import CLICKER_STEPS, StageScreen
from corrfd_app.stage.show import Show

_SHARED_ACTIONS = ("play", "mirrored", "verify", "first", "rewind", "skip", "slower", "faster", "quit")
"""The main window's actions whose keys work on the stage too."""


class StageController(QObject):
    """It opens on another screen than the main window's, if there is one. `save` saves a figure."""

    def __init__(
        self, window: QMainWindow, session: Session, display: Display, save: Callable[[Figures], None]
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._save = window, session, save
        self.show = Show(session, display)
        self.screen = StageScreen(session, self.show, self._extras)
        self.bar = PresenterBar(window, self.show, self._extras)
        self.bar.hide()
        self._started_loop = False
        self.screen.closed.connect(self._stop)
        session.opened.connect(self._keep_playing)

    def toggle(self, actions: Mapping[str, QAction]) -> None:
        """Open the stage, or close it. `actions` are the main window's."""
        if self.show.running:
            self.screen.close()
            return
        self.screen.addActions([actions[name] for name in _SHARED_ACTIONS])
        self._window.addToolBarBreak()
        self._window.addToolBar(self.bar)
        self.show.set_running(True)
        self._keep_playing()
        for watched in (self._window, self.screen):
            watched.installEventFilter(self)
        self._fill(_after(self._window.screen()))

    def close(self) -> None:
        """Close the stage, and end its threads."""
        self.screen.close()
        self.show.close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Give a clicker's keys to the stage, and save the time of painting a main window that it covers."""
        if watched is self.screen and event.type() == QEvent.Type.ActivationChange:
            covered = self.screen.isActiveWindow() and self.screen.screen() is self._window.screen()
            self._window.setUpdatesEnabled(not covered)
        elif watched is self._window and isinstance(event, QKeyEvent) and event.key() in CLICKER_STEPS:
            if event.type() == QEvent.Type.KeyPress:
                self.screen.keyPressEvent(event)
            event.accept()  # Accepting the shortcut's override keeps the key from the main window's actions.
            return True
        return False

    def _extras(self) -> list[Option]:
        move = Option("O", "Other screen", lambda: self._fill(_after(self.screen.screen())))
        return [
            Option("Shift+S", "Save", self._save_figure),
            *([move] if len(QGuiApplication.screens()) > 1 else []),
            Option("Esc", "Leave", self.screen.close),
        ]

    def _fill(self, screen: QScreen) -> None:
        self.screen.hide()  # A window manager does not move a window while it fills a screen.
        self.screen.setScreen(screen)
        self.screen.setGeometry(screen.geometry())
        self.screen.showFullScreen()
        self.screen.activateWindow()

    def _keep_playing(self) -> None:
        """Loop a video while the stage is open, so that it does not end in the middle of a talk."""
        session = self._session
        if self.show.running and session.status.source and not session.is_live:
            self._started_loop = session.intent.loop is None and session.status.source.frame_count != 1
            if self._started_loop:
                Transport(session).toggle_loop()

    def _stop(self) -> None:
        if not self.show.running:
            return
        self.show.set_running(False)
        for watched in (self._window, self.screen):
            watched.removeEventFilter(self)
        self._window.removeToolBarBreak(self.bar)
        self._window.removeToolBar(self.bar)
        self._window.setUpdatesEnabled(True)
        if self._started_loop:
            self._started_loop = False
            self._session.set_intent(loop=None)
        self._window.activateWindow()

    def _save_figure(self) -> None:
        if not self.show.message:
            self._save(self.show.scene.figures(self.show.state))


def _after(screen: QScreen) -> QScreen:
    """The next of the computer's screens, or the same if it has only one."""
    screens = QGuiApplication.screens()
    return screens[(screens.index(screen) + 1) % len(screens)]
