"""Starting the application."""

import signal
import sys

from corrfd.cli.status import INTERRUPTED
from corrfd.settings import Settings
from corrfd_app.system import check_system

SWITCH_SECONDS = 0.001
"""How long one of the engine's threads may keep Python's lock from the interface."""


def run(source: str | None, settings: Settings) -> int:
    """Show the window until it is closed, and give the exit status."""
    check_system()
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from corrfd_app.look.icons import application_icon
    from corrfd_app.models.preferences import Preferences
    from corrfd_app.window import Window

    application = QApplication(sys.argv[:1])
    application.setApplicationName("corrfd")
    application.setWindowIcon(application_icon())
    sys.setswitchinterval(SWITCH_SECONDS)
    store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "corrfd", "corrfd")
    preferences = Preferences(store)
    window = Window(preferences.settings(settings), preferences)
    signal.signal(signal.SIGINT, lambda *_: application.exit(INTERRUPTED))
    signal.signal(signal.SIGTERM, lambda *_: application.exit(128 + signal.SIGTERM))
    try:
        window.show()
        QTimer.singleShot(0, lambda: window.opening.start(source))
        return application.exec()
    finally:
        window.shut_down()
