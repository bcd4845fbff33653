"""The papers' filter designs, built from the frames of a track, side by side."""

from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QDialog, QHBoxLayout, QSlider, QSpinBox, QVBoxLayout, QWidget

from corrfd.analysis.analysis import Analysis
from corrfd_app.look.theme import WARNING
from corrfd_app.models.filter_pictures import as_grey, signed
from corrfd_app.models.job import Job
from corrfd_app.models.notices import error_notice
from corrfd_app.models.trial import MOST_FRAMES, Trial
from corrfd_app.widgets.painting import (
    Align,
    draw_picture,
    outline,
    scaled_font,
    surface_image,
    tag,
    to_image,
)
from corrfd_app.widgets.panel import label

if TYPE_CHECKING:
    from corrfd.papers.comparison import Outcome

_COLUMNS, _GAP = 3, 14


class DesignsDialog(QDialog):
    """One job runs at a time; when it ends, the latest choice is computed."""

    def __init__(self, parent: QWidget, analysis: Analysis, index: int, colour_map: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare filter designs")
        self._analysis = analysis
        self._index = index
        self._job: Job[list[Outcome]] | None = None
        self._computed: tuple[Trial, int] | None = None
        self.track = QComboBox()
        for track in analysis.log.tracks_at(index):
            self.track.addItem(f"#{track.id}", track.id)
        self.count = QSpinBox(minimum=1, maximum=MOST_FRAMES, value=8)
        self.test = QSlider(Qt.Orientation.Horizontal)
        self.caption = label(role="hint", wrap=True)
        self.grid = OutcomeGrid(colour_map)

        row = QHBoxLayout()
        for text, control in (
            ("Track", self.track),
            ("  Frames to learn from", self.count),
            ("  Test frame", self.test),
        ):
            row.addWidget(label(text))
            row.addWidget(control, control is self.test)
        layout = QVBoxLayout(self)
        layout.addLayout(row)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self.caption)
        self.resize((self.screen().availableSize() * 0.86).boundedTo(QSize(1150, 760)))

        self.track.activated.connect(self._choose_track)
        self.count.valueChanged.connect(self._choose_count)
        self._choose_track()
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def done(self, result: int) -> None:
        self._timer.stop()
        if self._job:
            self._job.cancel()
            self._job.join()
        super().done(result)

    def _choose_count(self) -> None:
        self.trial = Trial(self._analysis, self.track.currentData(), self._index, self.count.value())

    def _choose_track(self) -> None:
        self._choose_count()
        self.test.setMaximum(len(self.trial.frames) - 1)
        self.test.setValue(bisect_left(self.trial.frames, self._index))

    def _poll(self) -> None:
        job = self._job
        if job and job.is_alive():
            return
        if job and self._computed:
            self.grid.show_outcomes(job.result or [])
            self.caption.setText(error_notice(job.error).text if job.error else _caption(*self._computed))
        self._job, wanted = None, (self.trial, self.test.value())
        if wanted != self._computed:
            self._computed, self._job = wanted, Job(partial(self.trial.compare, self.test.value()))
            self._job.start()


def _caption(trial: Trial, test: int) -> str:
    first, last = (trial.frames[trial.training[end]] for end in (0, -1))
    learnt = (
        f"frame {first:,}" if first == last else f"{len(trial.training)} frames from {first:,} to {last:,}"
    )
    among = "which it learnt from" if test in trial.training else "which it has not seen"
    return (
        f"Each filter (left) was built from {learnt}. Its surface (right), in its own range, is on frame "
        f"{trial.frames[test]:,}, {among}. “Off” is the peak's distance from the track's centre. "
        "The outline marks the highest PSR."
    )


class OutcomeGrid(QWidget):
    def __init__(self, colour_map: str) -> None:
        super().__init__()
        self.outcomes: list[Outcome] = []
        self._colour_map = colour_map
        self.setMinimumSize(480, 300)

    def show_outcomes(self, outcomes: list["Outcome"]) -> None:
        self.outcomes = outcomes
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.outcomes:
            return
        line, rows = 1.4 * self.fontMetrics().height(), -(-len(self.outcomes) // _COLUMNS)
        width, height = self.width() / _COLUMNS, self.height() / rows
        side, best = min((width - _GAP) / 2, height - line - 4), max(outcome.psr for outcome in self.outcomes)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, outcome in enumerate(self.outcomes):
                row, column = divmod(position, _COLUMNS)
                title = QRectF((column + 0.5) * width - side, row * height, 2 * side, line)
                left = QRectF(title.left(), title.bottom(), side, side)
                right = left.translated(side, 0)
                draw_picture(painter, left, to_image(as_grey(signed(outcome.filter))))
                draw_picture(painter, right, surface_image(outcome.surface, None, self._colour_map))
                painter.setPen(self.palette().text().color())
                painter.setFont(scaled_font(self.font(), 1, bold=True))
                name = "Matched" if outcome.design == "matched" else outcome.design.upper()
                painter.drawText(title, Align.AlignLeft | Align.AlignVCenter, name)
                painter.drawText(title, Align.AlignRight | Align.AlignVCenter, f"PSR {outcome.psr:.1f}")
                painter.setFont(scaled_font(self.font(), 0.9))
                tag(
                    painter, right.bottomRight() - QPointF(4, 4), f"{outcome.error:.0f} px off", anchor=(1, 1)
                )
                if outcome.psr == best:
                    outline(painter, left.united(right), WARNING, 2.5)
