import threading
import time
from types import SimpleNamespace

import cv2
import pytest
from PySide6.QtCore import QEvent, QPoint, QSettings, Qt
from PySide6.QtWidgets import QApplication

from corrfd.settings import Settings
from corrfd.sources import camera as cameras
from corrfd_app.dialogs import questions
from corrfd_app.models.preferences import Preferences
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
    def moment(self):
        return self.session.moment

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
        before = self.session.desk
        self.window.opening.open(str(spec))
        self.wait(lambda: self.session.desk is not before and self.moment)

    def press(self, *keys):
        for key in keys:
            self.qtbot.keySequence(self.window.video, key)

    def settle(self):
        """The paused frame, once its working is complete."""
        session = self.session
        self.wait(
            lambda: (
                session.shown.seek is session.wish.seek
                and self.moment.plan == session.wish.plan
                and self.moment.trace
                and self.moment.views is not None
                and session.analysis
            )
        )
        return self.moment

    def go_to(self, index):
        self.window.transport.go_to(index)
        return self.settle()

    def analysed(self):
        self.wait(lambda: self.session.analysis and self.session.analysis.complete)
        return self.session.analysis

    def on_screen(self, x, y):
        return QPoint(*map(round, self.window.video.viewport.to_widget(x, y)))

    def click(self, x, y):
        self.qtbot.mouseClick(self.window.video, Qt.MouseButton.LeftButton, pos=self.on_screen(x, y))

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
def user(qtbot, store, camera):
    """An empty window. The test fails if a thread outlives it."""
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


class Webcam:
    """Stands in for `cv2.VideoCapture`, and shows the first frames of the scene back and forth."""

    def __init__(self):
        self.listed, self.working, self.count, self.asked, self.users = [], True, 0, {}, 0

    def open(self, index, back_end):
        self.users += 1
        self.on_main_thread = threading.current_thread() is threading.main_thread()
        return self

    def isOpened(self):
        return self.working and self.users == 1

    def read(self):
        time.sleep(0.015)
        self.count += 1
        return self.working, images()[abs(self.count % (COUNT // 3) - COUNT // 6)].copy()

    def set(self, name, value):
        self.asked[name] = value

    def get(self, name):
        return 30

    def release(self):
        self.users -= 1

    def plug_in(self):
        self.listed, self.working = [SimpleNamespace(index=0, name="Lid & desk")], True


@pytest.fixture
def camera(monkeypatch):
    webcam = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", webcam.open)
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda back_end: webcam.listed)
    monkeypatch.setattr(cameras, "PATIENCE", 0.1)
    return webcam
