"""Why there is a face at the point that was clicked, or why not."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from corrfd_app.look.theme import BAD, GOOD
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.verdict import Hurdle, Verdict, verdict_at
from corrfd_app.widgets.painting import Align, scaled_font
from corrfd_app.widgets.panel import Panel, label

_UNASKED = Verdict(
    "Why (not) here?", "Click anywhere on the video to see what the bank and each stage made of that place."
)


class WhyPanel(Panel):
    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.headline = label(role="verdict", wrap=True)
        self.headline.setFont(scaled_font(self.font(), 1.2))
        self.reason = label(role="hint", wrap=True)
        self.reason.setAlignment(Align.AlignTop)
        self.reason.setMinimumHeight(3 * self.fontMetrics().height())  # so that a live answer does not jump
        self.evidence = Evidence()
        self.show_surface = QPushButton("Show this filter's surface")
        self.show_surface.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.show_surface.clicked.connect(self._show_surface)
        layout = QVBoxLayout(self)
        for widget in (self.headline, self.reason, self.evidence, self.show_surface):
            layout.addWidget(widget)
        layout.addStretch()
        self.refresh()

    def refresh(self) -> None:
        moment, probe = self.session.moment, self.display.focus.probe
        verdict = verdict_at(moment, probe) if moment and moment.trace and probe else _UNASKED
        self.headline.setText(verdict.headline)
        self.reason.setText(verdict.reason)
        self.evidence.show_verdict(verdict)
        self.show_surface.setVisible(verdict.surface is not None)

    def _show_surface(self) -> None:
        if surface := self.evidence.verdict.surface:
            self.display.pick(filter=surface[0], level=surface[1])
            self.display.set(heat=True)


class Evidence(QWidget):
    """The peak's figures, then a bar for each stage's score with a tick at what it needs."""

    verdict = _UNASKED

    def show_verdict(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.setFixedHeight(int(self._line * (len(verdict.facts) + 1.6 * len(verdict.hurdles) + 0.6)))
        self.update()

    @property
    def _line(self) -> float:
        return 1.25 * self.fontMetrics().height()

    def paintEvent(self, event: QPaintEvent) -> None:
        row = QRectF(0, 0, self.width(), self._line)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, value in self.verdict.facts:
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(row, Align.AlignLeft, name)
                painter.setPen(self.palette().text().color())
                painter.drawText(row, Align.AlignRight, value)
                row.translate(0, self._line)
            row.translate(0, 0.6 * self._line)
            for hurdle in self.verdict.hurdles:
                self._paint_hurdle(painter, row, hurdle)
                row.translate(0, 1.6 * self._line)

    def _paint_hurdle(self, painter: QPainter, row: QRectF, hurdle: Hurdle) -> None:
        palette, score = self.palette(), hurdle.score
        mark = "–" if score is None else "✓" if hurdle.passed else "✗"
        painter.setPen((palette.placeholderText() if score is None else palette.text()).color())
        painter.drawText(row, Align.AlignLeft, f"{mark} {hurdle.stage}")
        painter.drawText(
            row,
            Align.AlignRight,
            "not reached" if score is None else f"{score:.2f}, needs {hurdle.needed:.2f}",
        )
        bar = QRectF(0, row.bottom(), row.width(), 6)
        full = max(1.0, 1.25 * hurdle.needed)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(palette.mid())
        painter.drawRoundedRect(bar, 3, 3)
        if score is not None:
            painter.setBrush(GOOD if hurdle.passed else BAD)
            painter.drawRoundedRect(
                QRectF(0, bar.top(), bar.width() * min(max(score / full, 0.01), 1), 6), 3, 3
            )
        x = max(bar.width() * hurdle.needed / full, 1)
        painter.setPen(QPen(palette.text().color(), 1.5))
        painter.drawLine(QPointF(x, bar.top() - 2), QPointF(x, bar.bottom() + 2))
