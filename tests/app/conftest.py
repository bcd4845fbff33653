import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QPoint, QSettings, Qt
from PySide6.QtWidgets import QApplication

from cameras.stand_ins import Windows
from corrfd.settings import Settings
from corrfd_app.dialogs import questions
from corrfd_app.models.preferences import Preferences
from corrfd_app.widgets import banner
from corrfd_app.window import Window
from scene import COUNT, images, write_scene


class User:
    """Works a window with keys and the mouse, and waits for what it shows."""

    def __init__(self, qtbot, store):
        self.qtbot, self.store = qtbot, store
        self.window = Window(Settings(), Preferences(store))
        self.session = self.window.session
        self.window.show()
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    @property
    def result(self):
        return self.session.result

    @property
    def notice(self):
        return self.window.banner.notice.text if self.window.banner.notice else ""

    def wait(self, condition):
        deadline = time.monotonic() + 120  # the first test may have to compile the engine
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain; the window says {self.notice!r}"
            QApplication.processEvents()
            time.sleep(0.002)

    def open(self, spec):
        before = self.session.status.source
        self.window.opening.open(str(spec))
        self.wait(lambda: self.session.status.source is not before and self.result)

    def press(self, *keys):
        for key in keys:
            self.qtbot.keySequence(self.window.video, key)

    def settle(self):
        """The paused frame, once its working is complete."""
        session = self.session
        self.wait(
            lambda: (
                session.status.answered_seek is session.intent.seek
                and self.result.plan == session.intent.plan
                and self.result.trace
                and self.result.views is not None
                and session.analysis
            )
        )
        return self.result

    def go_to(self, index):
        self.window.transport.go_to(index)
        return self.settle()

    def analysed(self):
        self.wait(lambda: self.session.analysis and self.session.analysis.complete)
        self.session.sync_tracks()
        return self.session.analysis

    def followed(self):
        """The tracks, once every drawn box has been followed to its end."""
        self.wait(lambda: not self.session.editor.followers)
        return self.session.sync_tracks()

    def on_screen(self, x, y):
        return QPoint(*map(round, self.window.video.viewport.to_widget(x, y)))

    def click(self, x, y, modifier=Qt.KeyboardModifier.NoModifier, button=Qt.MouseButton.LeftButton):
        self.qtbot.mouseClick(self.window.video, button, modifier, self.on_screen(x, y))

    def drag(self, box, modifier=Qt.KeyboardModifier.NoModifier):
        x, y, w, h = box
        self.qtbot.mousePress(self.window.video, Qt.MouseButton.LeftButton, modifier, self.on_screen(x, y))
        self.qtbot.mouseRelease(
            self.window.video, Qt.MouseButton.LeftButton, modifier, self.on_screen(x + w, y + h)
        )


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene") / "scene.mp4")


@pytest.fixture
def store(tmp_path_factory):
    return QSettings(str(tmp_path_factory.mktemp("config") / "corrfd.ini"), QSettings.Format.IniFormat)


@pytest.fixture
def user(qtbot, store, computer, monkeypatch):
    """An empty window. The test fails if a thread outlives it."""
    monkeypatch.setattr(banner, "_NOTICE_MILLISECONDS", 600_000)  # a slow test must not miss a notice
    before = set(threading.enumerate())
    user = User(qtbot, store)
    yield user
    user.window.shut_down()
    user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(threading.enumerate()) <= before


@pytest.fixture
def paused(user, video):
    """A window that has analysed the scene, and rests on its frame 5."""
    user.open(video)
    user.go_to(5)
    user.analysed()
    return user


@pytest.fixture
def answers(monkeypatch):
    """Put answers in `given`, for the dialogs to take in turn. `asked` collects what they were told."""
    script = SimpleNamespace(given=[], asked=[])

    def answer(parent, *details, **options):
        script.asked.append(details)
        return script.given.pop(0)

    for name in ("ask", "ask_text", "ask_choice", "ask_output"):
        monkeypatch.setattr(questions, name, answer)
    return script


def scene_back_and_forth(number):
    return images()[abs(number % (COUNT // 3) - COUNT // 6)]


@pytest.fixture
def computer(monkeypatch):
    """A computer with no camera yet. Its cameras show the first frames of the scene."""
    computer = Windows(monkeypatch)
    computer.plug_in = partial(computer.plug_in, picture=scene_back_and_forth)
    return computer
