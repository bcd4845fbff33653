"""Commands that work on the window itself: full screen, dismissing things, and the small dialogs."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMainWindow, QToolBar

from corrfd_app.dialogs import questions
from corrfd_app.dialogs.keys import KeysDialog
from corrfd_app.docks import Docks
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.transport import parse_seek
from corrfd_app.widgets.actions import Menu
from corrfd_app.widgets.banner import Banner

_ABOUT = """corrfd {}

A face detector and tracker, built on correlation filters, that shows its working.

Free software under the GNU GPL, version 3 or later. The demo is a synthetic scene made from public-domain \
portraits."""


@dataclass
class ViewCommands:
    """Changes what the window shows around the video."""

    _window: QMainWindow
    _session: Session
    _display: Display
    _docks: Docks
    _banner: Banner
    _layout_before_full_screen: tuple[QByteArray, QByteArray] | None = None

    @property
    def windowed_layout(self) -> tuple[QByteArray, QByteArray]:
        """Qt's records of the window's geometry and of its docks, as they are outside full screen."""
        return self._layout_before_full_screen or (self._window.saveGeometry(), self._window.saveState())

    def toggle_full_screen(self) -> None:
        """Enter or leave full screen, which shows only the video until a panel is asked for."""
        window, leaving = self._window, self._layout_before_full_screen is not None
        layout = self.windowed_layout
        self._layout_before_full_screen = None if leaving else layout
        for bar in (window.menuBar(), window.statusBar(), *window.findChildren(QToolBar)):
            bar.setVisible(leaving)
        if leaving:
            window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
            window.restoreState(layout[1])
        else:
            self._docks.hide_all()
            window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)

    def dismiss(self) -> None:
        """Put away the first of these that there is: a message, a selection on the video, full screen."""
        selection = self._display.selection
        if self._banner.notice:
            self._banner.dismiss()
        elif selection.drawing_region or selection.drawing_ignored:
            self._display.select(drawing_region=False, drawing_ignored=False)
        elif selection.probe or selection.track or selection.note:
            self._display.select(probe=None, track=None, second=None, note="")
        elif self._layout_before_full_screen:
            self.toggle_full_screen()

    def ask_for_frame(self) -> None:
        """Ask for a frame's number or a time, and go there."""
        prompt = "A frame's number, such as 4312, or a time, such as 2:23.7 or 90s"
        if text := questions.ask_text(self._window, "Go to", prompt):
            self._session.pause(parse_seek(text))

    def show_keys(self, menus: Mapping[str, Menu]) -> None:
        """List the keys of the actions in some menus."""
        KeysDialog(self._window, menus).open()

    def show_about(self) -> None:
        """Show the version and the licence."""
        questions.ask(self._window, "About corrfd", _ABOUT.format(version("corrfd")), questions.Button.Close)
