"""The panel that shows the selected surface in three dimensions."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout

from corrfd_app.models.display import Display
from corrfd_app.models.glossary import tooltip
from corrfd_app.models.plots import Plot
from corrfd_app.models.session import Session
from corrfd_app.widgets.panel import Panel, label
from corrfd_app.widgets.plot_view import PlotView


class ReliefPanel(Panel):
    """The surface that lies over the video, in relief. A drag turns it, so a button enlarges it."""

    needs = "trace"
    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.view = PlotView(display, relief=True)
        self.view.setToolTip(f"{tooltip('surface')}<p>Drag to turn it. The wheel zooms.</p>")
        self.caption = label(role="hint", wrap=True)
        self.enlarge = QPushButton("Enlarge")
        self.enlarge.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.enlarge.clicked.connect(lambda: display.relief_requested.emit(self._plot))
        row = QHBoxLayout()
        row.addWidget(self.caption, 1)
        row.addWidget(self.enlarge)
        layout = QVBoxLayout(self)
        layout.addWidget(self.view, 1)
        layout.addLayout(row)

    def refresh(self) -> None:
        """Show the current surface."""
        plot = self._plot()
        self.view.show_plot(plot)
        self.caption.setText(f"{plot.title}\n{plot.shown_quantity}" if plot else "")

    def _plot(self) -> Plot | None:
        return self.display.surface.plot if self.display.surface else None
