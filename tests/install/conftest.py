"""Real displays for the window: an X server and a Wayland compositor, both without a screen."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from servers import wait_until


@pytest.fixture
def no_display(tmp_path, monkeypatch):
    """Take the user's displays and settings out of the environment."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    # The path of a socket must be short, which tmp_path need not be.
    with tempfile.TemporaryDirectory() as sockets:
        monkeypatch.setenv("XDG_RUNTIME_DIR", sockets)
        yield


@pytest.fixture
def x11(no_display, monkeypatch):
    """The process of an X server that DISPLAY names."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield server
        server.terminate()


@pytest.fixture
def wayland(no_display, monkeypatch):
    """The process of a compositor that WAYLAND_DISPLAY names."""
    if not shutil.which("weston"):
        pytest.skip("needs Weston")
    command = ["weston", "--backend=headless-backend.so", "--use-pixman", "--no-config", "--socket=wayland-7"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compositor:
        try:
            wait_until(Path(os.environ["XDG_RUNTIME_DIR"], "wayland-7").exists)
            monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-7")
            yield compositor
        finally:
            compositor.terminate()
