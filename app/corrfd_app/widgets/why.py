"""The panel that says why there is a face at the clicked point or why not, and what became of a track."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from corrfd_app.look.theme import BAD, GOOD
from corrfd_app.models.display import Display
from corrfd_app.models.point_report import PointReport, StageScore, report_at
from corrfd_app.models.session import Session
from corrfd_app.models.track_report import track_report
from corrfd_app.widgets.painting import Align, draw_text, scaled_font
from corrfd_app.widgets.panel import Panel, label

_NO_QUESTION = PointReport(
    "Why (not) here?", "Click anywhere on the video to see what the bank and each stage made of that place."
)


class WhyPanel(Panel):
    """Shows the reports of the selected track and the selected point, for whichever frame is showing."""

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.headline, self.track_headline = label(role="strong", wrap=True), label(role="strong", wrap=True)
        for headline in (self.headline, self.track_headline):
            headline.setFont(scaled_font(self.font(), 1.2))
        self.track_reason, self.track_chart = label(role="hint", wrap=True), ReportChart()
        self._track_widgets = self.track_headline, self.track_reason, self.track_chart
        self.reason = label(role="hint", wrap=True)
        self.reason.setAlignment(Align.AlignTop)
        self.reason.setMinimumHeight(3 * self.fontMetrics().height())  # So the chart below stays put.
        self.chart = ReportChart()
        self.show_surface = QPushButton("Show this filter's surface")
        self.show_surface.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.show_surface.clicked.connect(self._show_surface)
        layout = QVBoxLayout(self)
        for widget in (*self._track_widgets, self.headline, self.reason, self.chart, self.show_surface):
            layout.addWidget(widget)
        layout.addStretch()
        session.editor.tracks_changed.connect(self.schedule_refresh)
        self.refresh()

    def refresh(self) -> None:
        """Explain the selected point, and the selected track or one that is lost in this frame."""
        result, probe, report = self.session.result, self.display.selection.probe, _NO_QUESTION
        self._explain_track()
        if result and result.trace and probe:
            report = report_at(result, probe, self.session.editor.tracks.log.tracks_at(result.frame.index))
        self.headline.setText(report.headline)
        self.reason.setText(report.reason)
        self.chart.show_report(report)
        self.show_surface.setVisible(report.peak is not None)

    def _explain_track(self) -> None:
        result, tracks = self.session.result, self.session.editor.tracks
        losses = (
            tracks.get(event.id)
            for event in (result.events if result else ())
            if event.kind in ("lost", "end")
        )
        track = self.display.selected_track or next(losses, None)
        for widget in self._track_widgets:
            widget.setVisible(bool(result and track))
        if result and track:
            report = track_report(result, tracks, track)
            self.track_headline.setText(report.headline)
            self.track_reason.setText(report.reason)
            self.track_chart.show_report(report)

    def _show_surface(self) -> None:
        if peak := self.chart.report.peak:
            self.display.select(filter=peak.filter, level=peak.level)
            self.display.set_options(heat=True)


class ReportChart(QWidget):
    """A table of the peak's figures, then a bar for each stage's score with a tick at the score needed."""

    report = _NO_QUESTION

    def show_report(self, report: PointReport) -> None:
        """Show another report, and take the height that it needs."""
        self.report = report
        self.setFixedHeight(int(self._row_height * (len(report.facts) + 1.6 * len(report.stages) + 0.6)))
        self.update()

    @property
    def _row_height(self) -> float:
        return 1.25 * self.fontMetrics().height()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the table and the bars."""
        row = QRectF(0, 0, self.width(), self._row_height)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, value in self.report.facts:
                draw_text(painter, row, Align.AlignLeft, name, self.palette().placeholderText())
                draw_text(painter, row, Align.AlignRight, value, self.palette().text())
                row.translate(0, self._row_height)
            row.translate(0, 0.6 * self._row_height)
            for stage in self.report.stages:
                self._paint_stage(painter, row, stage)
                row.translate(0, 1.6 * self._row_height)

    def _paint_stage(self, painter: QPainter, row: QRectF, stage: StageScore) -> None:
        palette, score = self.palette(), stage.score
        mark = "–" if score is None else "✓" if stage.passed else "✗"
        painter.setPen((palette.placeholderText() if score is None else palette.text()).color())
        painter.drawText(row, Align.AlignLeft, f"{mark} {stage.stage}")
        figures = "not reached" if score is None else f"{score:.2f}, needs {stage.needed:.2f}"
        painter.drawText(row, Align.AlignRight, figures)
        bar = QRectF(0, row.bottom(), row.width(), 6)
        low, high = stage.bar_range or (0, max(1.0, 1.25 * stage.needed))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(palette.mid())
        painter.drawRoundedRect(bar, 3, 3)
        if score is not None:
            painter.setBrush(GOOD if stage.passed else BAD)
            filled = min(max((score - low) / (high - low), 0.01), 1)
            painter.drawRoundedRect(QRectF(0, bar.top(), bar.width() * filled, 6), 3, 3)
        x = max(bar.width() * (stage.needed - low) / (high - low), 1)
        painter.setPen(QPen(palette.text().color(), 1.5))
        painter.drawLine(QPointF(x, bar.top() - 2), QPointF(x, bar.bottom() + 2))
