"""The real program, in a process of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cameras.webcam import UNAVAILABLE, Webcams
from corrfd import open_source
from corrfd.boxes import iou
from servers import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays and libraries")

WINDOW = """
import sys
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
from corrfd.settings import Settings
from corrfd_app.models.preferences import Preferences
from corrfd_app.window import Window

application = QApplication([])
window = Window(Settings(), Preferences(QSettings(sys.argv[1], QSettings.Format.IniFormat)))
window.show()
application.processEvents()
"""
TWO_SCREENS = """
print(window.normalGeometry().height() <= 540)
window.action_set["stage"].trigger()
application.processEvents()
stage = window.staging.stage
print(stage.screen.screen().name(), stage.screen.width(), window.updatesEnabled())
stage.bar.buttons["O"].trigger()
application.processEvents()
print(stage.screen.screen().name(), stage.screen.width())
window.shut_down()
"""
WEBCAM = """
import json, time

def print_tracks_of_next_source():
    session, deadline = window.session, time.monotonic() + 120
    before = session.status.source
    while session.status.source is before or not (session.result and session.result.tracks):
        assert time.monotonic() < deadline, window.banner.notice
        application.processEvents()
        time.sleep(0.002)
    boxes = [[float(value) for value in track.box] for track in session.result.tracks]
    print(json.dumps([window.windowTitle(), boxes]), flush=True)

try:
    window.opening.start(None)
    print_tracks_of_next_source()
    print_tracks_of_next_source()
finally:
    window.shut_down()
"""


@pytest.fixture
def headless(tmp_path):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return {k: v for k, v in os.environ.items() if k not in unset} | {"XDG_CONFIG_HOME": str(tmp_path)}


@pytest.fixture
def x_server():
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        server.display = f":{server.stdout.readline().strip()}"
        yield server
        server.terminate()


def run(arguments, environment):
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=300
    )


def test_the_window_does_not_wait_for_the_engines_imports(tmp_path):
    script = f"""{WINDOW}print({{"numba", "pyfftw", "pyqtgraph"}} & set(sys.modules))"""
    assert run(["-c", script, str(tmp_path / "a.ini")], None).stdout == "set()\n"


def test_ctrl_c_ends_the_window_cleanly(headless, x_server, video, tmp_path):
    command = [sys.executable, "-m", "corrfd", str(video)]
    with subprocess.Popen(
        command, env=headless | {"DISPLAY": x_server.display}, stderr=subprocess.PIPE
    ) as app:
        try:
            wait_until((tmp_path / "corrfd" / "corrfd.ini").exists)  # the video is among the recent files
        finally:
            app.send_signal(signal.SIGINT)
        assert b"Traceback" not in app.stderr.read()
    assert app.returncode == 130


def test_the_stage_takes_the_other_screen_and_the_window_fits_its_own(tmp_path):
    screens = [
        {"name": "laptop", "x": 0, "y": 0, "width": 960, "height": 540},
        {"name": "projector", "x": 960, "y": 0, "width": 1024, "height": 768},
    ]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    platform = {"QT_QPA_PLATFORM": f"offscreen:configfile={tmp_path / 'screens.json'}"}
    done = run(["-c", WINDOW + TWO_SCREENS, str(tmp_path / "a.ini")], os.environ | platform)
    assert done.stdout.split() == ["True", "projector", "1024", "True", "laptop", "960"]


@pytest.mark.skipif(bool(UNAVAILABLE), reason=UNAVAILABLE)
def test_the_window_tracks_a_face_through_v4l2_and_again_after_replugging(tmp_path):
    with open_source("demo") as demo:
        image, faces = demo.read(40).image, list(demo.boxes(40).values())
    webcams, mode = Webcams(tmp_path / "webcams"), "YUYV {1}x{0}@30".format(*image.shape)
    webcams.plug_in("Busy", frames=[image], modes=mode, fault="busy")
    webcam = webcams.plug_in("Desk", frames=[image], modes=mode)
    command = [sys.executable, "-c", WINDOW + WEBCAM, str(tmp_path / "a.ini")]
    with subprocess.Popen(command, env=webcams.environment(), stdout=subprocess.PIPE, text=True) as app:
        lines = [app.stdout.readline()]
        webcam.unplug()
        webcams.plug_in("Takes its number", frames=[image], modes=mode)
        webcam.plug_in()
        lines += app.stdout.readlines()
    assert app.returncode == 0
    titles, tracks = zip(*map(json.loads, lines), strict=True)
    assert titles == ("camera 2 – corrfd", "camera 4 – corrfd")
    assert all(iou(boxes, faces).max(axis=1).min() > 0.5 for boxes in tracks)
