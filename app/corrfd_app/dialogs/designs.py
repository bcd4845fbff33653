"""The dialog that shows the papers' filter designs side by side, built from the frames of a track."""

from bisect import bisect_left
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QDialog, QHBoxLayout, QSlider, QSpinBox, QVBoxLayout, QWidget

from corrfd.analysis.analysis import Analysis
from corrfd_app.look.theme import WARNING
from corrfd_app.models.design_comparison import MAX_TRAINING_FRAMES, DesignComparison
from corrfd_app.models.filter_pictures import as_grey, normalised
from corrfd_app.models.job import Job
from corrfd_app.models.notices import error_notice
from corrfd_app.widgets.images import draw_picture, surface_image, to_image
from corrfd_app.widgets.painting import Align, draw_outline, draw_tag, scaled_font
from corrfd_app.widgets.panel import label

if TYPE_CHECKING:
    from corrfd.papers.comparison import DesignResult

_COLUMNS, _GAP = 3, 14


class DesignsDialog(QDialog):
    """Compares the designs on a track of frame `index`.

    Only one comparison is computed at a time. When it ends, the latest choice of the controls is next.
    """

    def __init__(self, parent: QWidget, analysis: Analysis, index: int, colour_map: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare filter designs")
        self._analysis = analysis
        self._index = index
        self._job: Job[list[DesignResult]] | None = None
        self._requested: tuple[DesignComparison, int] | None = None
        self.track = QComboBox()
        for track in analysis.log.tracks_at(index):
            self.track.addItem(f"#{track.id}", track.id)
        self.count = QSpinBox(minimum=1, maximum=MAX_TRAINING_FRAMES, value=8)
        self.test = QSlider(Qt.Orientation.Horizontal)
        self.caption = label(role="hint", wrap=True)
        self.grid = ResultGrid(colour_map)

        row = QHBoxLayout()
        controls = {"Track": self.track, "  Frames to learn from": self.count, "  Test frame": self.test}
        for text, control in controls.items():
            row.addWidget(label(text))
            row.addWidget(control, control is self.test)
        layout = QVBoxLayout(self)
        layout.addLayout(row)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self.caption)
        self.resize((self.screen().availableSize() * 0.86).boundedTo(QSize(1150, 760)))

        self.track.activated.connect(self._choose_track)
        self.count.valueChanged.connect(self._choose_training_frames)
        self._choose_track()
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def done(self, result: int) -> None:
        """Cancel the comparison that is running, and close."""
        self._timer.stop()
        if self._job:
            self._job.cancel()
            self._job.join()
        super().done(result)

    def _choose_training_frames(self) -> None:
        track_id = self.track.currentData()
        self.comparison = DesignComparison(self._analysis, track_id, self._index, self.count.value())

    def _choose_track(self) -> None:
        self._choose_training_frames()
        self.test.setMaximum(len(self.comparison.frames) - 1)
        self.test.setValue(bisect_left(self.comparison.frames, self._index))

    def _poll(self) -> None:
        """Show a comparison that has ended, and start another if the controls have changed."""
        job = self._job
        if job and job.is_alive():
            return
        if job and self._requested:
            self.grid.show_results(job.result or [])
            self.caption.setText(error_notice(job.error).text if job.error else _caption(*self._requested))
        self._job, chosen = None, (self.comparison, self.test.value())
        if chosen != self._requested:
            self._requested, self._job = chosen, Job(partial(self.comparison.compare, self.test.value()))
            self._job.start()


def _caption(comparison: DesignComparison, test: int) -> str:
    """Say which frames were used for training and for the test, and how to read the grid."""
    used = [comparison.frames[position] for position in comparison.training]
    learnt = f"{len(used)} frames from {used[0]:,} to {used[-1]:,}" if used[1:] else f"frame {used[0]:,}"
    among = "which it learnt from" if test in comparison.training else "which it has not seen"
    return (
        f"Each filter (left) was built from {learnt}. Its surface (right), in its own range, is on frame "
        f"{comparison.frames[test]:,}, {among}. “Off” is the peak's distance from the track's centre. "
        "The outline marks the highest PSR."
    )


class ResultGrid(QWidget):
    """Each design's filter beside its surface on the test frame."""

    def __init__(self, colour_map: str) -> None:
        super().__init__()
        self.results: list[DesignResult] = []
        self._colour_map = colour_map
        self.setMinimumSize(480, 300)

    def show_results(self, results: list["DesignResult"]) -> None:
        """Replace the results that are shown."""
        self.results = results
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint all results, and outline the one with the highest PSR."""
        if not self.results:
            return
        line, rows = 1.4 * self.fontMetrics().height(), -(-len(self.results) // _COLUMNS)
        width, height = self.width() / _COLUMNS, self.height() / rows
        side, best = min((width - _GAP) / 2, height - line - 4), max(result.psr for result in self.results)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, result in enumerate(self.results):
                row, column = divmod(position, _COLUMNS)
                title = QRectF((column + 0.5) * width - side, row * height, 2 * side, line)
                left = QRectF(title.left(), title.bottom(), side, side)
                right = left.translated(side, 0)
                draw_picture(painter, left, to_image(as_grey(normalised(result.filter))))
                draw_picture(painter, right, surface_image(result.surface, None, self._colour_map))
                painter.setPen(self.palette().text().color())
                painter.setFont(scaled_font(self.font(), 1, bold=True))
                name = "Matched" if result.design == "matched" else result.design.upper()
                painter.drawText(title, Align.AlignLeft | Align.AlignVCenter, name)
                painter.drawText(title, Align.AlignRight | Align.AlignVCenter, f"PSR {result.psr:.1f}")
                painter.setFont(scaled_font(self.font(), 0.9))
                corner = right.bottomRight() - QPointF(4, 4)
                draw_tag(painter, corner, f"{result.error:.0f} px off", anchor=(1, 1))
                if result.psr == best:
                    draw_outline(painter, left.united(right), WARNING, 2.5)
