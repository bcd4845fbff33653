"""The workbench's window: the controls, the live view or the comparison, and the strip of examples."""

from functools import partial

import cv2
from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QKeySequence, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from corrfd.papers.designs import DESIGNS, PARAMETERS, SUMMARIES
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.images import to_image
from corrfd_app.widgets.inputs import ValueComboBox, ValueSlider
from corrfd_app.widgets.panel import label, scroll_area
from corrfd_app.workbench.comparison_view import ComparisonView
from corrfd_app.workbench.examples import FROM_A_TRACK, MarkedFrame
from corrfd_app.workbench.live_view import LiveView, design_title
from corrfd_app.workbench.state import Workbench

_SLIDERS = {
    "sigma": (
        "σ",
        "The width of the peak that the filter aims at",
        [0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 6],
    ),
    "regulariser": (
        "λ",
        "Low is sharp and brittle; high resists noise",
        [0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100],
    ),
    "alpha": (
        "α",
        "From MVSDF at 0 to MACE at 1",
        [0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1],
    ),
}
_THUMBNAIL_SIDE = 96


class WorkbenchWindow(QDialog):
    """It is not modal, so the video's controls go on working. `transport_bar` is placed under the views."""

    save_wanted = Signal()

    def __init__(
        self, parent: QWidget, session: Session, display: Display, bench: Workbench, transport_bar: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Workbench")
        self._session, self._bench = session, bench
        self.live, self.comparison = LiveView(session, display, bench), ComparisonView(display, bench)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.live, "Your filter")
        self.tabs.addTab(self.comparison, "Compare the designs")
        self.tabs.currentChanged.connect(self._tell_what_is_in_sight)
        self.strip, self.problem = ExampleStrip(bench), label(role="strong", wrap=True)
        views = QVBoxLayout()
        views.setSpacing(2)
        for widget in (self.tabs, self.problem, self.strip, transport_bar):
            views.addWidget(widget, widget is self.tabs)
        controls = scroll_area(self._create_controls())
        controls.setFixedWidth(15 * self.fontMetrics().height())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 4, 8, 0)
        layout.addWidget(controls)
        layout.addLayout(views, 1)
        self.resize((self.screen().availableSize() * 0.92).boundedTo(QSize(1400, 860)))
        self.live.setFocus()
        self.live.followed.connect(self._play)
        bench.changed.connect(self._refresh)
        session.ticked.connect(self._offer_tracks)
        self._refresh()

    def event(self, event: QEvent) -> bool:
        """Start the work when the window is shown, and stop it when it is hidden."""
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._tell_what_is_in_sight()
            self._offer_tracks()
        return super().event(event)

    def _create_controls(self) -> QWidget:
        bench = self._bench
        self.track, self.design, self.summary = (
            ValueComboBox(),
            ValueComboBox(),
            label(role="hint", wrap=True),
        )
        self.summary.setMinimumHeight(4 * self.fontMetrics().height())  # So the sliders below stay put.
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.track.setToolTip(f"Take {FROM_A_TRACK} examples from a track, as the video plays")
        self.track.chosen.connect(self._take_track)
        self.design.chosen.connect(bench.set_design)
        self.drop, self.drop_all, self.save = (
            QPushButton(text, autoDefault=False) for text in ("Drop", "Drop all", "Save as a model…")
        )
        for button in (self.drop, self.drop_all, self.save):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still go to the video.
        self.drop.setToolTip("Drop the examples that are selected in the strip (Delete)")
        self.drop.clicked.connect(self.strip.drop_selected)
        self.strip.itemSelectionChanged.connect(
            lambda: self.drop.setEnabled(bool(self.strip.selectedItems()))
        )
        self.drop_all.clicked.connect(lambda: bench.drop(bench.marked.examples))
        self.save.clicked.connect(self.save_wanted)

        controls = QWidget()
        column = QVBoxLayout(controls)
        column.addWidget(label("1  Examples", "heading"))
        column.addWidget(
            label("Drag a box on a few frames. Shift+drag follows it, and takes ten.", "hint", wrap=True)
        )
        column.addWidget(self.track)
        column.addLayout(_row(self.drop, self.drop_all))
        for widget in (label("2  Design", "heading"), self.design, self.summary):
            column.addWidget(widget)
        self.sliders: dict[str, ValueSlider] = {}
        for name, (letter, tip, values) in _SLIDERS.items():
            slider = self.sliders[name] = ValueSlider(values, f"{letter} = {{:g}}".format)
            slider.setToolTip(tip)
            slider.setAccessibleName(name)
            slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            slider.readout.setMinimumWidth(self.fontMetrics().horizontalAdvance("α = 0.999"))
            slider.chosen.connect(partial(bench.set_parameter, name))
            column.addLayout(_row(slider.readout, slider))
        column.addWidget(label("3  Keep it", "heading"))
        column.addWidget(self.save)
        column.addStretch()
        return controls

    def _refresh(self) -> None:
        bench = self._bench
        self.design.show_value([(design_title(design), design) for design in DESIGNS], bench.design)
        for row, design in enumerate(DESIGNS):
            self.design.setItemData(row, SUMMARIES[design], Qt.ItemDataRole.ToolTipRole)
        self.summary.setText(SUMMARIES[bench.design])
        comparing = self.tabs.currentWidget() is self.comparison
        for name, slider in self.sliders.items():
            slider.show_value(bench.parameters[name])
            for widget in (slider, slider.readout):
                widget.setEnabled(comparing or bench.design in PARAMETERS[name])
        self.strip.refresh()
        self.strip.setVisible(not comparing)
        self.drop.setEnabled(bool(self.strip.selectedItems()))
        self.drop_all.setEnabled(bool(bench.marked.examples))
        self.save.setEnabled(bench.is_ready)
        self.problem.setText(bench.problem)
        self.problem.setVisible(bool(bench.problem))

    def _offer_tracks(self) -> None:
        result = self._session.result
        if self.isVisible() and not self.track.view().isVisible():
            tracks = [(f"Track {track.label}", track.id) for track in (result and result.tracks) or ()]
            self.track.show_value([("Take a track…", None), *tracks], None)
            self.track.setEnabled(bool(tracks))

    def _take_track(self, id: int | None) -> None:
        if id is not None:
            self._bench.take_track(id)
            self._play()

    def _play(self) -> None:
        if not self._session.state.playing:
            Transport(self._session).toggle()

    def _tell_what_is_in_sight(self) -> None:
        shown = self.tabs.currentWidget() if self.isVisible() else None
        self._bench.set_in_sight(searching=shown is self.live, comparing=shown is self.comparison)
        self._refresh()


class ExampleStrip(QListWidget):
    """The examples in a row, each with its frame's number. Delete drops the selected ones."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._shown: list[MarkedFrame] = []
        line = self.fontMetrics().height()
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setWrapping(False)
        self.setMovement(QListWidget.Movement.Static)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setIconSize(QSize(3 * line, 3 * line))
        self.setSpacing(2)
        self.setFixedHeight(round(5.6 * line))
        self.setAccessibleName("Examples")
        drop = QAction("Drop", self, shortcutContext=Qt.ShortcutContext.WidgetShortcut)
        drop.setShortcuts([QKeySequence("Delete"), QKeySequence("Backspace")])
        drop.triggered.connect(self.drop_selected)
        self.addAction(drop)

    def refresh(self) -> None:
        """Show the workbench's examples."""
        if self._shown != self._bench.marked.examples:
            self._shown = list(self._bench.marked.examples)
            self.clear()
            for example in self._shown:
                self.addItem(QListWidgetItem(_thumbnail(example), f"{example.index:,}"))
            self.scrollToItem(self.item(self.count() - 1))

    def drop_selected(self) -> None:
        """Drop the examples that are selected."""
        self._bench.drop([self._shown[self.row(item)] for item in self.selectedItems()])


def _row(*widgets: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    return row


def _thumbnail(example: MarkedFrame) -> QIcon:
    x, y, w, h = (int(value) for value in example.box.clipped(*example.grey.shape[::-1]))
    part, scale = example.grey[y : y + h + 1, x : x + w + 1], _THUMBNAIL_SIDE / max(w, h, 1)
    return QIcon(QPixmap.fromImage(to_image(cv2.resize(part, None, fx=scale, fy=scale))))
