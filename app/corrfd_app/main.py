"""Starting the application, and ending it on a signal."""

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
"""The longest time for which another thread may hold Python's global lock while the interface waits."""


def run(
    source: str | None,
    settings: Settings,
    typed: Collection[str] = (),
    size: tuple[int, int] | None = None,
    *,
    stage: bool = False,
) -> int:
    """Show the window until it is closed, and return the exit status.

    `source` is what to open. None opens a camera, or else the demo. `typed` names the fields of `settings`
    that the user gave; the others are as the window was left. `size` is the width and height in pixels to
    ask of a camera. With `stage`, the stage opens too.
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
    keep_interface_responsive(window)

    def interrupt(*_: object) -> None:
        """Handle Ctrl-C: ask about unsaved edits as closing does, or just end if a dialog is open."""
        if application.activeModalWidget() or window.saving.may_leave():
            application.exit(INTERRUPTED)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, lambda *_: application.exit(128 + signal.SIGTERM))
    try:
        window.show()
        QTimer.singleShot(0, lambda: window.opening.start(source, size))
        if stage:
            QTimer.singleShot(0, window.action_set["stage"].trigger)
        return application.exec()
    finally:
        window.shut_down()


def keep_interface_responsive(window: "Window") -> None:
    """Tune the whole process so that the engine's threads do not make the interface stutter."""
    import cv2

    sys.setswitchinterval(_SWITCH_SECONDS)
    cv2.setNumThreads(1)  # OpenCV's workers spin between calls, on cores that the window's threads need.

    def freeze_objects() -> None:
        """Once the engine is loaded, hide its objects from the garbage collector, which stops all threads."""
        if window.session.result and window.session.result.tracks:
            window.session.ticked.disconnect(freeze_objects)
            gc.freeze()

    window.session.ticked.connect(freeze_objects)
