"""Make the pictures of the window in this folder, from the demo. It needs no display.

python docs/images/make.py
"""

import math
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication, QWidget

from corrfd.boxes import Box, iou
from corrfd.settings import Settings
from corrfd_app.models.preferences import Preferences
from corrfd_app.window import Window

FOLDER = Path(__file__).parent
BOTH_FACES, ONE_HIDDEN = 170, 282


def wait(condition: Callable[[], object], at_least: float = 0.5) -> None:
    """Run the interface until a condition holds, and for at least some seconds."""
    end = time.monotonic() + at_least
    while time.monotonic() < end or not condition():
        QApplication.processEvents()
        time.sleep(0.005)


def save(widget: QWidget, name: str) -> None:
    """Save a picture of a widget in this folder."""
    wait(lambda: True)
    path = FOLDER / name
    widget.grab().save(str(path))
    Image.open(path).convert("RGB").save(path, optimize=True, quality=88, subsampling=0)


def make_pictures(window: Window) -> None:
    """Drive the window through the demo, and save each picture."""
    session, docks = window.session, window.docks

    def go_to(index: int) -> None:
        window.transport.go_to(index)
        wait(lambda: session.result and session.result.frame.index == index and session.result.views)

    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1366, 748)
    window.show()
    window.opening.open("demo")
    wait(lambda: session.analysis and session.analysis.complete)
    go_to(BOTH_FACES)
    save(window, "window.png")

    window.action_set["workbench"].trigger()
    bench, dialog = window.workbench.bench, window.workbench.dialog
    dialog.resize(1200, 680)
    for index in (0, 20, 40, 60, 110, 150, 180, 200):
        go_to(index)
        bench.mark(Box.around(850 + 14 * math.sin(2 * math.pi * index / 360), 422, 100, 100))
    wait(lambda: bench.is_ready and bench.output)
    save(dialog, "workbench.jpg")
    dialog.tabs.setCurrentWidget(dialog.comparison)
    wait(lambda: bench.comparison)
    save(dialog, "designs.jpg")
    dialog.close()

    go_to(BOTH_FACES - 20)
    window.action_set["stage"].trigger()
    window.staging.stage.screen.showNormal()
    window.staging.stage.screen.resize(1280, 720)
    window.staging.stage.show.go_to(1)
    for index in range(BOTH_FACES - 20, BOTH_FACES + 1, 2):
        go_to(index)
    save(window.staging.stage.screen, "stage.jpg")
    window.staging.stage.screen.close()

    window.display.set_options(peaks=True)
    docks.reveal(docks.bank)
    save(window, "bank.jpg")

    go_to(ONE_HIDDEN)
    assert session.result is not None
    assert session.result.trace is not None
    faces = [face.box for face in session.result.faces]
    peaks = [peak for peak in session.result.trace.peaks if not iou(peak.box, faces).any()]
    rejected = [peak for peak in peaks if peak.rejected_by in peak.scores]
    window.display.set_options(theme="light", heat=False, peaks=False)
    window.display.select(probe=max(rejected, key=lambda peak: (len(peak.scores), peak.value)).box.centre)
    docks.reveal(docks.why)
    save(window, "why.jpg")


def main() -> None:
    """Make the pictures in a window with default preferences."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    application.setFont(QFont(["DejaVu Sans"], 9))
    with tempfile.TemporaryDirectory() as folder:
        window = Window(
            Settings(), Preferences(QSettings(f"{folder}/corrfd.ini", QSettings.Format.IniFormat))
        )
        try:
            make_pictures(window)
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
