"""The main window, which creates the models, widgets and commands, and connects them."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QCursor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QVBoxLayout, QWidget

from corrfd.settings import Settings
from corrfd.sources import is_url
from corrfd_app import menus
from corrfd_app.commands.figures import FigureCommands
from corrfd_app.commands.learning import LearnCommands
from corrfd_app.commands.mending import CompareCommands, MendCommands
from corrfd_app.commands.opening import OpenCommands
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.commands.staging import StageCommands
from corrfd_app.commands.viewing import ViewCommands
from corrfd_app.commands.workbench import WorkbenchCommands
from corrfd_app.docks import Docks
from corrfd_app.look.icons import line_icon
from corrfd_app.look.theme import THEMES, apply_theme
from corrfd_app.models.display import Display
from corrfd_app.models.mending import Mending
from corrfd_app.models.model_choice import ModelChooser
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.recording import Recording
from corrfd_app.models.recovery import Recovery
from corrfd_app.models.review import Review
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.actions import ActionSet
from corrfd_app.widgets.banner import Banner
from corrfd_app.widgets.status_bar import StatusBar
from corrfd_app.widgets.toolbars import MainBar, TransportBar
from corrfd_app.widgets.video import VideoView

_PREFERRED_SIZE = QSize(1560, 900)


class Window(QMainWindow):
    """The application's one window. Call `shut_down` when it is no longer needed, to end its threads."""

    def __init__(self, settings: Settings, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._theme = preferences.options().theme
        apply_theme(self._theme)
        self._fit_screen()

        session = self.session = Session(settings)
        display = self.display = Display(session, preferences.options())
        self.transport = Transport(session)
        self.recording = Recording(session)
        self.recovery = Recovery(session, preferences.recovery_folder)
        self.mending = Mending(session, display, self.transport)
        self.review = Review(session, display, self.transport)
        self.video = VideoView(session, display, self.transport, self.mending)
        self.banner = Banner()
        self.models = ModelChooser(session)
        self.docks = Docks(self, session, display, self.transport, self.mending, self.models, self.review)
        self.saving = SaveCommands(
            self, session, display, self.recording, self.recovery, self.video, preferences
        )
        self.opening = OpenCommands(self, session, preferences, self.recovery, self.saving.may_leave)
        self.mend = MendCommands(self, session, display, self.transport, self.mending, self.saving)
        self.compare = CompareCommands(self, session, display, self.transport, self.saving)
        self.learning = LearnCommands(self, session, self.transport, self.saving)
        self.viewing = ViewCommands(self, session, display, self.docks, self.banner)
        self.figures = FigureCommands(self, session, display, self.saving)
        self.workbench = WorkbenchCommands(self, session, display, self.saving, self.models)
        self.staging = StageCommands(self, session, display, self.figures, self._refresh)
        self.action_set: ActionSet = self._create_actions()
        self._lay_out()

        session.changed.connect(self._refresh)
        display.changed.connect(self._refresh)
        session.noticed.connect(self.banner.show_notice)
        session.opened.connect(self.banner.dismiss_error)
        self.video.probed.connect(lambda: self.docks.reveal(self.docks.why))
        self.docks.controls.model_file_wanted.connect(lambda: self.opening.choose_model(self.models.choose))
        self.figures.enlarged.addActions([self.action_set[name] for name in ("play", "back", "forward")])
        self.context_menu = QMenu(self)
        self.context_menu.addActions([self.action_set[name] for name in menus.CONTEXT_MENU])
        docks = self.docks
        for signal in (
            self.video.menu_wanted,
            docks.timeline.menu_wanted,
            docks.tracks.list.customContextMenuRequested,
        ):
            signal.connect(lambda: self.context_menu.popup(QCursor.pos()))
        self.setAcceptDrops(True)
        self.video.setFocus()
        self._refresh()

    def shut_down(self) -> None:
        """Store the preferences, finish any recording, and end all threads."""
        for each in (self.staging, self.workbench, self.models):
            each.close()
        geometry, docks = self.viewing.windowed_layout
        self._preferences.store_settings(self.session.settings)
        self._preferences.store_options(self.display.options)
        self._preferences.store_layout("geometry", geometry)
        self._preferences.store_layout("docks", docks)
        self.hide()
        self.recording.close()
        self.recovery.close()
        self.session.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Close only if no edits would be lost, or the user agrees to lose them."""
        event.setAccepted(self.saving.may_leave())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept files and URLs."""
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the first file or URL that was dropped."""
        url = event.mimeData().urls()[0]
        event.acceptProposedAction()
        self.opening.open(url.toLocalFile() if url.isLocalFile() else url.toString())

    def _fit_screen(self) -> None:
        available = self.screen().availableSize()
        self.resize((available * 0.92).boundedTo(_PREFERRED_SIZE))
        if available.height() < _PREFERRED_SIZE.height():
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _create_actions(self) -> ActionSet:
        table = {
            "&File": menus.file_menu(self.session, self.opening, self.saving, self.figures, self.close),
            "&Edit": menus.edit_menu(
                self.session, self.display, self.mending, self.review, self.mend, self.compare
            ),
            "&Playback": menus.playback_menu(self.session, self.transport, self.viewing),
            "&Track": menus.track_menu(self.session, self.display, self.learning),
            "&View": menus.view_menu(self.session, self.display, self.video, self.viewing),
            "&Show": menus.show_menu(self.session, self.staging, self.workbench, lambda: self.action_set),
            "Pa&nels": menus.panels_menu(self.docks),
        }
        table["&Help"] = menus.help_menu(self.viewing, table)
        return ActionSet(self, table, self.session.report_error)

    def _lay_out(self) -> None:
        self.main_bar = MainBar(self.action_set, self.opening.camera_menu)
        self.status_bar = StatusBar(self.session)
        self.addToolBar(self.main_bar)
        self.setStatusBar(self.status_bar)
        centre = QWidget()
        column = QVBoxLayout(centre)
        column.setSpacing(0)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.banner)
        column.addWidget(self.video, 1)
        column.addWidget(TransportBar(self.session, self.action_set))
        self.setCentralWidget(centre)
        self.docks.arrange()
        # The docks lay one above the other before they became tabs, which may have stretched the window.
        self.setMinimumSize(0, 0)
        self._fit_screen()
        self.restoreGeometry(self._preferences.layout("geometry"))
        self.restoreState(self._preferences.layout("docks"))

    def _refresh(self) -> None:
        if self._theme != self.display.options.theme:
            self._theme = self.display.options.theme
            apply_theme(self._theme)
        self.action_set.refresh(THEMES[self._theme])
        self.opening.camera_menu.setIcon(line_icon("camera", THEMES[self._theme]))
        self.setWindowTitle(self._title())

    def _title(self) -> str:
        request = self.session.request
        if request is None:
            return "corrfd"
        name = request.name if is_url(request.name) else Path(request.name).name or request.name
        # Qt takes a single [*] for the place of its own mark of unsaved changes.
        name = "Demo (synthetic)" if request.is_demo else name.replace("[*]", "[*][*]")
        return f"{'• ' * self.session.editor.has_unsaved_edits}{name} – corrfd"
