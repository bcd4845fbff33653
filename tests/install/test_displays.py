"""On Linux, a missing display or library is named in one line, and a working display is found."""

import ctypes
import subprocess
import sys

import pytest

from corrfd.errors import CorrfdError
from corrfd_app.system import check_system

pytestmark = [pytest.mark.qt, pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays")]

START_QT = """
from corrfd_app.system import check_system
check_system()
from PySide6.QtWidgets import QApplication
print(QApplication([]).platformName())
"""


def refusal():
    done = subprocess.run(
        [sys.executable, "-m", "corrfd", "demo"], capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def platform_in_use():
    done = subprocess.run([sys.executable, "-c", START_QT], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_there_is_no_display(no_display):
    assert "there is no display" in refusal()


def test_an_x_server_has_gone(x11):
    x11.terminate()
    x11.wait()
    assert "does not answer" in refusal()


def test_a_compositor_has_died_and_left_its_socket(wayland):
    assert platform_in_use() == "wayland"
    wayland.kill()
    wayland.wait()
    assert "the Wayland display wayland-7 does not answer" in refusal()


def test_a_wayland_display_has_no_folder(no_display, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.delenv("XDG_RUNTIME_DIR")
    assert "XDG_RUNTIME_DIR is not set" in refusal()


@pytest.mark.parametrize(
    ("name", "value"),
    [("WAYLAND_DISPLAY", "wayland-3"), ("XDG_SESSION_TYPE", "wayland"), ("QT_QPA_PLATFORM", "wayland;xcb")],
)
def test_a_stale_wayland_display_gives_way_to_x11_in_silence(x11, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert platform_in_use() == "xcb"


def test_a_platform_that_the_user_chose_is_not_replaced(x11, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    assert "the Wayland display wayland-0 does not answer" in refusal()


@pytest.mark.parametrize(
    ("display", "packages"), [("x11", "libxcb-cursor0 libxcb-icccm4"), ("wayland", "libwayland-cursor0")]
)
def test_missing_libraries_are_named_as_packages(request, monkeypatch, display, packages):
    def load(name):
        if "/platforms/" in name or name.startswith(("libxcb-cursor", "libxcb-icccm", "libwayland-cursor")):
            raise OSError(name)

    request.getfixturevalue(display)
    monkeypatch.setattr(ctypes, "CDLL", load)
    with pytest.raises(CorrfdError, match=f"sudo apt install {packages}$"):
        check_system()
