"""The main window, which puts the models, widgets and commands together."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from corrfd.settings import Settings
from corrfd.sources import Demo, is_url
from corrfd_app.actions import Actions
from corrfd_app.commands.learning import Learning
from corrfd_app.commands.opening import Opening
from corrfd_app.commands.saving import Saving
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.keys import KeysDialog
from corrfd_app.dialogs.questions import Button
from corrfd_app.docks import Docks
from corrfd_app.look.icons import line_icon
from corrfd_app.look.theme import THEMES, apply_theme
from corrfd_app.models.display import Display
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.recording import Recording
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.banner import Banner
from corrfd_app.widgets.status import StatusBar
from corrfd_app.widgets.toolbars import MainBar, TransportBar
from corrfd_app.widgets.video import VideoView

_ROOMY = QSize(1560, 900)
_ABOUT = """corrfd {}

A face detector and tracker, built on correlation filters, that shows its working.

Free software under the GNU GPL, version 3 or later. The demo is a synthetic scene made from public-domain \
portraits."""


class Window(QMainWindow):
    """What the table of actions works on."""

    session: Session
    display: Display
    transport: Transport
    recording: Recording
    opening: Opening
    saving: Saving
    learning: Learning
    video: VideoView
    docks: Docks

    def __init__(self, settings: Settings, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._windowed: tuple[QByteArray, QByteArray] | None = None
        self._theme = preferences.options().theme
        apply_theme(self._theme)

        session = self.session = Session(settings)
        display = self.display = Display(session, preferences.options())
        self.transport = Transport(session)
        self.recording = Recording(session)
        self.video = VideoView(session, display)
        self.banner = Banner()
        self.saving = Saving(self, session, display, self.recording, self.video)
        self.opening = Opening(self, session, preferences, self.saving.may_leave)
        self.learning = Learning(self, session, self.transport, self.saving)
        self.table = Actions(self)
        self._lay_out()

        for signal in (session.changed, display.changed, self.recording.changed):
            signal.connect(self._refresh)
        session.noticed.connect(self.banner.tell)
        session.opened.connect(self.banner.dismiss_error)
        self.video.probed.connect(self._reveal_answer)
        self.docks.controls.model_file_wanted.connect(self.opening.choose_model)
        self.setAcceptDrops(True)
        self.video.setFocus()
        self._refresh()

    def _lay_out(self) -> None:
        self.main_bar = MainBar(self.table, self.opening.cameras)
        self.transport_bar = TransportBar(self.session, self.transport, self.table)
        self.status = StatusBar(self.session, self.table["analyse"])
        self.addToolBar(self.main_bar)
        self.setStatusBar(self.status)
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setSpacing(0)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.banner)
        column.addWidget(self.video, 1)
        column.addWidget(self.transport_bar)
        self.setCentralWidget(centre)
        room = self.screen().availableSize()
        self.resize((room * 0.92).boundedTo(_ROOMY))
        if room.height() < _ROOMY.height():
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.docks = Docks(self, self.session, self.display, self.transport)
        self.table.fill_menus({"cameras": self.opening.cameras, "recent": self.opening.recent})
        self.restoreGeometry(self._preferences.layout("geometry"))
        self.restoreState(self._preferences.layout("docks"))

    def ask_place(self) -> None:
        prompt = "A frame's number, such as 4312, or a time, such as 2:23.7 or 90s"
        if text := questions.ask_text(self, "Go to", prompt):
            self.transport.go_to_text(text)

    def toggle_region(self) -> None:
        """Clear the region, or else let the next drag set one."""
        if self.session.settings.region:
            self.session.configure(region=None)
        else:
            self.display.pick(drawing_region=not self.display.focus.drawing_region)

    def forget_boxes(self) -> None:
        text = "Remove all drawn boxes? They have not been saved."
        buttons = Button.Yes | Button.Cancel
        if not self.session.unsaved_boxes or questions.ask(self, "Drawn boxes", text, buttons) == Button.Yes:
            self.session.keep_seeds(())

    def toggle_full_screen(self) -> None:
        """Full screen shows the video alone, until a panel is asked for."""
        windowed = self._windowed
        self._windowed = None if windowed else (self.saveGeometry(), self.saveState())
        for bar in (self.menuBar(), self.main_bar, self.transport_bar, self.status):
            bar.setVisible(windowed is not None)
        if windowed:
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.restoreState(windowed[1])
        else:
            self.docks.hide_all()
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)

    def dismiss(self) -> None:
        """Put away one thing: the message, the question, or full screen."""
        focus = self.display.focus
        if self.banner.notice:
            self.banner.dismiss()
        elif focus.probe or focus.drawing_region:
            self.display.pick(probe=None, drawing_region=False)
        elif self._windowed:
            self.toggle_full_screen()

    def show_keys(self) -> None:
        dialog = KeysDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def show_about(self) -> None:
        questions.ask(self, "About corrfd", _ABOUT.format(version("corrfd")), Button.Close)

    def shut_down(self) -> None:
        """Remember the preferences, finish a recording, and end all threads."""
        geometry, docks = self._windowed or (self.saveGeometry(), self.saveState())
        self._preferences.keep_settings(self.session.settings)
        self._preferences.keep_options(self.display.options)
        self._preferences.keep_layout("geometry", geometry)
        self._preferences.keep_layout("docks", docks)
        self.hide()
        self.recording.close()
        self.session.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.saving.may_leave())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        url = event.mimeData().urls()[0]
        event.acceptProposedAction()
        self.opening.open(url.toLocalFile() if url.isLocalFile() else url.toString())

    def _reveal_answer(self) -> None:
        self.docks.reveal(self.docks.why)

    def _refresh(self) -> None:
        if self._theme != self.display.options.theme:
            self._theme = self.display.options.theme
            apply_theme(self._theme)
        self.table.refresh()
        self.opening.cameras.setIcon(line_icon("camera", THEMES[self._theme]))
        self.setWindowTitle(self._title())

    def _title(self) -> str:
        request = self.session.request
        if request is None:
            return "corrfd"
        name = request.name if is_url(request.name) else Path(request.name).name or request.name
        if request.spec == Demo.NAME:
            name = "Demo (synthetic)"
        return f"{'• ' * self.session.unsaved_boxes}{name.replace('[*]', '[*][*]')} – corrfd"
