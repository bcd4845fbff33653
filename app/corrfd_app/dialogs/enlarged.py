"""The window in which one picture of a panel is shown large, and goes on with the video."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import PlotSource
from corrfd_app.models.plots import Plot, Viewpoint
from corrfd_app.models.session import Session
from corrfd_app.widgets.panel import label
from corrfd_app.widgets.plot_view import PlotView


class EnlargedDialog(QDialog):
    """Shows a plot with its axes, flat or in relief. Its button passes the plot to `save`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        display: Display,
        save: Callable[[Plot, Viewpoint | None], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Enlarged")
        self._display, self._save = display, save
        self._source: PlotSource = lambda: None
        self.view, self.title = PlotView(display), label(role="strong", wrap=True)
        self.relief = QCheckBox("3-D")
        self.relief.setToolTip("Show the surface in relief. Drag to turn it; the wheel zooms")
        self.relief.toggled.connect(self.refresh)
        self.save = QPushButton("Save as a figure…", autoDefault=False)
        self.save.clicked.connect(self._save_plot)
        row = QHBoxLayout()
        for widget in (self.title, self.relief, self.save):
            row.addWidget(widget, widget is self.title)
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus if widget is self.title else Qt.FocusPolicy.TabFocus)
        self.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.view.setFocus()
        layout = QVBoxLayout(self)
        layout.addLayout(row)
        layout.addWidget(self.view, 1)
        self.resize((self.screen().availableSize() * 0.75).boundedTo(QSize(900, 680)))
        for signal in (session.frame_changed, display.changed):
            signal.connect(self.refresh)

    def show_source(self, source: PlotSource, *, relief: bool = False) -> None:
        """Show the plots that a source gives from now on."""
        self._source, self.view.plot = source, None
        self.relief.setChecked(relief or self.relief.isChecked())
        self.show()
        self.raise_()
        self._ask_for_details(True)

    def refresh(self) -> None:
        """Take the source's latest plot. On a frame that has none, the last one stays."""
        if not self.isVisible():
            return
        plot = self._source() or self.view.plot
        self.view.relief = self.relief.isChecked()
        self.view.show_plot(plot)
        self.relief.setEnabled(plot is not None and plot.is_surface)
        self.save.setEnabled(plot is not None)
        peak = (
            f"  ·  peak {plot.values.max():#.3g}"
            if plot and plot.quantity in ("response", "log odds")
            else ""
        )
        self.title.setText(plot.title + peak if plot else "")

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop asking for surfaces."""
        if not event.spontaneous():
            self._ask_for_details(False)

    def _ask_for_details(self, wanted: bool) -> None:
        """Keep the surfaces coming, even if the panel that was clicked is hidden."""
        self._display.set_panel_need("enlarged trace", "trace" if wanted else None)
        self._display.set_panel_need("enlarged views", "views" if wanted else None)

    def _save_plot(self) -> None:
        if self.view.plot:
            self._save(self.view.plot, self.view.viewpoint if self.view.in_relief else None)
