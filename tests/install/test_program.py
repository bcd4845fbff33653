"""The installed program, used as a user would. It must work, and write nothing to standard error.

The scripts in tools/ also run this file on other installs of the wheel, and on other platforms.
"""

import itertools
import json
import os
import subprocess
import sys

import av
import cv2
import pytest

from cameras.webcam import UNAVAILABLE, Webcams
from corrfd import open_source
from install.console import interrupt_after_first_line
from servers import HttpCamera

CORRFD = [sys.executable, "-m", "corrfd"]
TIMEOUT_SECONDS = 1800  # the first run compiles the kernels, perhaps under emulation
PEOPLE = 4

# Runs the real command line. Once the window tracks a face, it prints what it shows and closes the window.
WATCH_THE_WINDOW = """
import json, sys
from PySide6 import QtCore, QtWidgets
from corrfd.cli import main

class WatchedApplication(QtWidgets.QApplication):
    def exec(self):
        self.timer = QtCore.QTimer(self, interval=50)
        self.timer.timeout.connect(self.look)
        self.timer.start()
        return super().exec()

    def look(self):
        [window] = [widget for widget in self.topLevelWidgets() if hasattr(widget, "session")]
        shown = window.session.result
        if shown and shown.tracks and window.windowHandle().isExposed():
            self.timer.stop()
            window.grab()  # paints every widget
            print(json.dumps([self.platformName(), shown.frame.image.shape[1]]))
            window.close()

QtWidgets.QApplication = WatchedApplication
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def _as_a_user_who_sees_every_warning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONWARNINGS", "default")


@pytest.fixture(scope="module")
def clip(data):
    return str(data.resolve() / "video/clips/four-people-720p.mp4")


@pytest.fixture(scope="module")
def frames(clip):
    with open_source(clip) as source:
        return [frame.image for frame in itertools.islice(source, 5)]


@pytest.fixture
def stream(frames):
    with HttpCamera() as camera:
        camera.picture = lambda number: frames[number % len(frames)]
        yield camera.url


@pytest.fixture(params=["xcb", "wayland"] if sys.platform == "linux" else ["native"])
def display(request, monkeypatch):
    """The name of the Qt platform that the window is to use."""
    if request.param == "native":
        monkeypatch.delenv("QT_QPA_PLATFORM")
        return {"win32": "windows", "darwin": "cocoa"}[sys.platform]
    request.getfixturevalue("x11" if request.param == "xcb" else "wayland")
    return request.param


def output_lines(command, environment=None):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def people(line):
    """Count a line's faces, less the small ones on the posters behind the people."""
    return sum(face["box"][3] > 60 for face in line["faces"])


def excerpt(clip, path):
    """Copy the first 20 frames of a clip to `path`, and return that."""
    with av.open(clip) as source, av.open(path, "w") as copy:
        video = copy.add_stream_from_template(source.streams.video[0])
        for packet in itertools.islice(source.demux(video=0), 20):
            packet.stream = video
            copy.mux(packet)
    return path


def video_frames(path):
    with av.open(path) as container:
        return [(frame.width, frame.height) for frame in container.decode(video=0)]


@pytest.mark.parametrize("length", ["excerpt", "whole"])  # the whole clip takes minutes under emulation
def test_a_video_goes_in_and_comes_out(clip, length):
    video = clip if length == "whole" else excerpt(clip, "in.mp4")
    assert output_lines([*CORRFD, "track", video, "-o", "out.mp4"]) == []
    assert video_frames("out.mp4") == video_frames(video) != []


def test_photos_are_named_by_a_wildcard(frames):
    for name in ("a.jpg", "b.jpg"):
        cv2.imwrite(name, frames[0])
    # A shell expands the wildcard before corrfd sees it, except on Windows.
    lines = output_lines([*CORRFD, "detect", *(["*.jpg"] if os.name == "nt" else ["a.jpg", "b.jpg"])])
    assert [(line["source"], people(line)) for line in lines] == [("a.jpg", PEOPLE), ("b.jpg", PEOPLE)]


def test_a_stream_is_tracked_until_the_reader_leaves(stream):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*CORRFD, "track", stream], text=True, **pipes) as process:
        lines = itertools.islice(map(json.loads, process.stdout), 50)
        everyone_was_tracked = any(people(line) == PEOPLE for line in lines)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(), everyone_was_tracked) == ("", 141, True)


def test_ctrl_c_is_the_normal_end_of_a_stream(stream):
    assert interrupt_after_first_line([*CORRFD, "track", stream]) == (0, "")


@pytest.mark.qt
def test_the_window_tracks_faces_in_a_video(clip, display):
    assert output_lines([sys.executable, "-c", WATCH_THE_WINDOW, clip]) == [[display, 1280]]


@pytest.mark.qt
@pytest.mark.skipif(bool(UNAVAILABLE), reason=UNAVAILABLE)
def test_the_window_starts_on_the_webcam_and_tracks_faces(frames, x11, tmp_path):
    webcams = Webcams(tmp_path / "webcams")
    webcams.plug_in(frames=frames, modes="MJPG 1024x576@30")  # a width that the demo does not have
    assert output_lines([sys.executable, "-c", WATCH_THE_WINDOW], webcams.environment()) == [["xcb", 1024]]
