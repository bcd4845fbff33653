"""Check that Linux can show the window, before Qt tries to.

When a display does not answer or a library is missing, Qt aborts the process, and its message often blames
the wrong thing. This module finds the real cause first.
"""

import ctypes
import os
import socket
import sys
from pathlib import Path

from corrfd.errors import CorrfdError
from corrfd_app.system_packages import COMMON_LIBRARIES, WAYLAND_LIBRARIES, X11_LIBRARIES, missing_packages


def check_system() -> None:
    """Point Qt at a display that works, or raise a `CorrfdError` that says why there is none.

    Call this before the `QApplication` is made. It does nothing on macOS and Windows.
    """
    if sys.platform != "linux":
        return
    problems: list[str] = []
    for platform in _qt_platforms():
        problem = _platform_problem(platform)
        if not problem:
            if problems:  # Qt would try the broken platforms again, and complain about each
                os.environ["QT_QPA_PLATFORM"] = platform
            return
        problems.append(problem)
    reasons = "; ".join(dict.fromkeys(problems))
    raise CorrfdError(f"cannot open the window (`corrfd track` and `corrfd detect` need none): {reasons}")


def _qt_platforms() -> list[str]:
    """Return the platform plugins that Qt would try, in its order. "xcb" is the one for X11."""
    if chosen := os.environ.get("QT_QPA_PLATFORM", "").strip(";"):
        return chosen.split(";")
    if "WAYLAND_DISPLAY" in os.environ or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        return ["wayland", "xcb"] if os.environ.get("DISPLAY") else ["wayland"]
    return ["xcb"]


def _platform_problem(platform: str) -> str | None:
    """Return why Qt could not start on this platform, or None if nothing is known to be wrong."""
    if platform.startswith("wayland"):
        return _wayland_display_problem() or _library_problem(WAYLAND_LIBRARIES, "libqwayland*.so")
    if platform.startswith("xcb"):
        if not os.environ.get("DISPLAY"):
            return "there is no display (DISPLAY is not set)"
        return _library_problem(X11_LIBRARIES, "libqxcb.so") or _x11_display_problem()
    return _library_problem({}, f"libq{platform}.so")


def _library_problem(plugin_libraries: dict[str, str], plugin_pattern: str) -> str | None:
    """Load Qt and one platform plugin. If that fails, return what to install."""
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
        for plugin in Path(plugins, "platforms").glob(plugin_pattern):
            ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        if missing := missing_packages(COMMON_LIBRARIES | plugin_libraries):
            return f"Qt needs system libraries. On Debian or Ubuntu: sudo apt install {' '.join(missing)}"
        return f"Qt does not load ({error})"
    return None


def _wayland_display_problem() -> str | None:
    """Connect to the compositor's socket, which is found as libwayland's `wl_display_connect` finds it."""
    if "WAYLAND_SOCKET" in os.environ:  # the parent process has already connected for us
        return None
    display = os.environ.get("WAYLAND_DISPLAY", "wayland-0")
    path = Path(os.environ.get("XDG_RUNTIME_DIR", ""), display)
    if not path.is_absolute():
        return f"the Wayland display {display} cannot be found (XDG_RUNTIME_DIR is not set)"
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(str(path))
        except OSError:
            return f"the Wayland display {display} does not answer"
    return None


def _x11_display_problem() -> str | None:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open: an X server resets when its last client leaves, and would refuse Qt's.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    if xcb.xcb_connection_has_error(connection):
        return f"the display {os.environ['DISPLAY']} does not answer"
    return None
