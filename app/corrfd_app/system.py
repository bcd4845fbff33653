"""Whether this machine can show a window. Qt itself would abort the process with a riddle."""

import ctypes
import os
import sys
from pathlib import Path

from corrfd.errors import CorrfdError

# What PySide6's wheels link to but do not carry, with the Debian and Ubuntu package of each.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
_WITHOUT_WINDOW = "`corrfd track` and `corrfd detect` need no window"


def check_system() -> None:
    """Raise a `CorrfdError` that says what to do if Linux lacks a display or a library that Qt needs."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    display = os.environ.get("DISPLAY")
    if platform == "xcb" and not display:
        raise CorrfdError(
            f"cannot open the window: there is no display (DISPLAY and WAYLAND_DISPLAY are not set); "
            f"{_WITHOUT_WINDOW}"
        )
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        if platform == "xcb":
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins, "platforms", "libqxcb.so")))
    except (ImportError, OSError) as error:
        raise CorrfdError(f"cannot open the window: {_library_advice(error)}") from None
    if platform == "xcb" and not _x_server_answers():
        raise CorrfdError(f"cannot open the window: the display {display} does not answer; {_WITHOUT_WINDOW}")


def _library_advice(error: Exception) -> str:
    missing = []
    for library, package in LIBRARIES.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    if not missing:
        return f"Qt does not load ({error})"
    return f"Qt needs system libraries. On Debian or Ubuntu: sudo apt install {' '.join(missing)}"


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # The connection stays open: an X server resets when its last client leaves, and would refuse Qt's.
    return not xcb.xcb_connection_has_error(connection)
