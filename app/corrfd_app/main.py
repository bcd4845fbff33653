"""Starting the application."""

import gc
import signal
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING

from corrfd.cli.status import INTERRUPTED
from corrfd.settings import Settings
from corrfd_app.system import check_system

if TYPE_CHECKING:
    from corrfd_app.window import Window

_SWITCH_SECONDS = 0.001
"""How long one of the engine's threads may keep Python's lock from the interface."""


def run(
    source: str | None, settings: Settings, typed: Collection[str] = (), size: tuple[int, int] | None = None
) -> int:
    """Show the window until it is closed, and give the exit status.

    `typed` names the fields of `settings` that the user gave. The others are as the window was left.
    `size` is the width and height in pixels to ask of a camera.
    """
    check_system()
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from corrfd_app.look.icons import application_icon
    from corrfd_app.models.preferences import Preferences
    from corrfd_app.window import Window

    application = QApplication(sys.argv[:1])
    application.setApplicationName("corrfd")
    application.setWindowIcon(application_icon())
    store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "corrfd", "corrfd")
    preferences = Preferences(store)
    window = Window(preferences.settings(settings, typed), preferences)
    keep_interface_prompt(window)

    def interrupt(*_: object) -> None:
        """Ctrl-C asks about drawn boxes as closing does. With a dialog open, it just ends."""
        if application.activeModalWidget() or window.saving.may_leave():
            application.exit(INTERRUPTED)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, lambda *_: application.exit(128 + signal.SIGTERM))
    try:
        window.show()
        QTimer.singleShot(0, lambda: window.opening.start(source, size))
        return application.exec()
    finally:
        window.shut_down()


def keep_interface_prompt(window: "Window") -> None:
    import cv2

    sys.setswitchinterval(_SWITCH_SECONDS)
    cv2.setNumThreads(1)  # its workers spin between calls, on cores that the window's own threads need

    def freeze() -> None:
        """A full collection that walked all of Qt's and Numba's objects would stop every thread."""
        if window.session.moment and window.session.moment.tracks:
            window.session.ticked.disconnect(freeze)
            gc.freeze()

    window.session.ticked.connect(freeze)
