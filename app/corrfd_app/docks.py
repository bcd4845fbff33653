"""The panels around the video, and how they are arranged."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QTabWidget, QWidget

from corrfd_app.models.display import Display
from corrfd_app.models.glossary import tooltip
from corrfd_app.models.mending import Mending
from corrfd_app.models.model_choice import ModelChooser
from corrfd_app.models.review import Review
from corrfd_app.models.session import Session
from corrfd_app.models.thumbnails import Thumbnails
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.bank import BankPanel
from corrfd_app.widgets.controls import ControlsPanel
from corrfd_app.widgets.doubt_list import DoubtListPanel
from corrfd_app.widgets.filters import FiltersPanel
from corrfd_app.widgets.panel import Panel, close_button, label, scroll_area
from corrfd_app.widgets.relief import ReliefPanel
from corrfd_app.widgets.timeline import TimelinePanel
from corrfd_app.widgets.track_list import TrackListPanel
from corrfd_app.widgets.trackers import TrackersPanel
from corrfd_app.widgets.why import WhyPanel

Area = Qt.DockWidgetArea


class Docks:
    """Creates the panels, and holds each in a dock widget that the user can move."""

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        display: Display,
        transport: Transport,
        mending: Mending,
        models: ModelChooser,
        review: Review,
    ) -> None:
        self._window = window
        self._docks: dict[Panel, QDockWidget] = {}
        self.controls = ControlsPanel(session, display, models)
        thumbnails = Thumbnails(session)
        self.tracks = TrackListPanel(session, display, mending, thumbnails)
        self.doubts = DoubtListPanel(session, display, review, thumbnails)
        self.timeline = TimelinePanel(session, display, transport)
        self.trackers = TrackersPanel(session, display)
        self.bank = BankPanel(session, display)
        self.relief = ReliefPanel(session, display)
        self.filters = FiltersPanel(session, display)
        self.why = WhyPanel(session, display)
        self.why.chart.setToolTip(tooltip("bank", "verifier", "detector PSR", "tracker PSR"))

    def arrange(self) -> None:
        """Put the panels in their default positions. Call it once, when the window has its bars."""
        window = self._window
        window.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setDockNestingEnabled(True)
        controls = self._add("Controls", "Settings and display", self.controls, Area.LeftDockWidgetArea)
        for title, caption, listing in (
            ("Tracks", "Every track", self.tracks),
            ("Doubts", "What to check", self.doubts),
        ):
            window.tabifyDockWidget(controls, self._add(title, caption, listing, Area.LeftDockWidgetArea))
        controls.raise_()
        self._add("Timeline", "", self.timeline, Area.BottomDockWidgetArea)
        tabs = [
            self._add(title, caption, panel, Area.RightDockWidgetArea)
            for title, caption, panel in (
                ("Trackers", "What each tracker sees", self.trackers),
                ("Bank", "Every filter at every scale", self.bank),
                ("3-D", "The surface in relief", self.relief),
                ("Filters", "What each filter looks for", self.filters),
                ("Why", "What became of a peak", self.why),
            )
        ]
        for tab in tabs[1:]:
            window.tabifyDockWidget(tabs[0], tab)
        tabs[0].raise_()
        line = window.fontMetrics().height()
        window.resizeDocks(
            [controls, tabs[0]], [14 * line, max(22 * line, window.width() // 4)], Qt.Orientation.Horizontal
        )
        self._default_layout = window.saveState()

    def reveal(self, panel: Panel) -> None:
        """Bring a panel to the front. The panels that share its position come back as tabs behind it."""
        dock = self._docks[panel]
        for each in (*self._window.tabifiedDockWidgets(dock), dock):
            each.show()
        dock.raise_()
        if self._window.isFullScreen() and self._window.dockWidgetArea(dock) == Area.RightDockWidgetArea:
            width = max(dock.width(), self._window.width() // 3)
            self._window.resizeDocks([dock], [width], Qt.Orientation.Horizontal)

    def toggle(self, panel: Panel) -> None:
        """Bring a panel to the front or, if it is there, hide it and the tabs behind it."""
        dock = self._docks[panel]
        if not panel.on_screen:
            return self.reveal(panel)
        for each in (*self._window.tabifiedDockWidgets(dock), dock):
            each.hide()

    def reset(self) -> None:
        """Go back to the default arrangement."""
        self._window.restoreState(self._default_layout)

    def hide_all(self) -> None:
        """Hide every panel."""
        for dock in self._docks.values():
            dock.hide()

    def _add(self, title: str, caption: str, panel: Panel, area: Area) -> QDockWidget:
        dock = self._docks[panel] = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setWidget(scroll_area(panel) if panel.scrolls else panel)
        dock.setTitleBarWidget(_title_bar(dock, caption) if caption else QWidget())
        dock.visibilityChanged.connect(panel.set_on_screen)
        self._window.addDockWidget(area, dock)
        return dock


def _title_bar(dock: QDockWidget, caption: str) -> QWidget:
    """A bar that says what a panel shows, since its tab already has the name. Dragging it moves the panel."""
    bar = QWidget()
    row = QHBoxLayout(bar)
    row.setContentsMargins(10, 2, 2, 0)
    row.addWidget(label(caption, "hint"), 1)
    row.addWidget(close_button("Close this panel", dock.close))
    return bar
