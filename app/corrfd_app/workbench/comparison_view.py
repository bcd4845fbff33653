"""The table of the nine designs, each tried on learnt frames, far frames, noise and a change of light."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from corrfd.papers.objects.trial import CONDITIONS
from corrfd_app.look.theme import BAD, GOOD, WARNING
from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import filter_plot
from corrfd_app.models.plots import Plot
from corrfd_app.widgets.painting import (
    CENTRED,
    Align,
    draw_label,
    draw_outline,
    draw_tag,
    draw_text,
    scaled_font,
)
from corrfd_app.widgets.plotting import paint_picture
from corrfd_app.widgets.tiles import Tile, Tiles
from corrfd_app.workbench.examples import FAR_SECONDS
from corrfd_app.workbench.live_view import design_title
from corrfd_app.workbench.state import Comparison, Workbench

_FILTER = "Filter"
_ROWS = (_FILTER, *CONDITIONS)
_WAITING = (
    f"The designs are tested on frames that are at least {FAR_SECONDS:g} s from their examples.\n\n"
    "Take a track and let the video play on, or mark examples on frames that lie further apart."
)


class ComparisonView(QWidget):
    """A column for each design. A cell has the surface around the target, its hits and its PSR."""

    def __init__(self, display: Display, bench: Workbench) -> None:
        super().__init__()
        self._display, self._bench = display, bench
        self.tiles = Tiles(self, display)
        for signal in (bench.changed, display.changed):
            signal.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the table and its caption, or say what it waits for."""
        comparison, muted = self._bench.comparison, self.palette().placeholderText()
        self.tiles.painted = []
        with QPainter(self) as painter:
            if comparison is None:
                waiting = "Trying the designs…" if self._bench.marked.split()[1] else _WAITING
                return draw_text(painter, self.rect().adjusted(20, 0, -20, 0), CENTRED, waiting, muted)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(scaled_font(self.font(), 0.9))
            area, flags = (
                QRectF(self.rect()).adjusted(8, 4, -4, -4),
                Align.AlignBottom | Qt.TextFlag.TextWordWrap,
            )
            caption = painter.boundingRect(area, flags, _caption(comparison))
            draw_text(painter, area, flags, _caption(comparison), muted)
            self._paint_table(painter, area.adjusted(0, 0, 0, -caption.height() - 4), comparison)

    def _paint_table(self, painter: QPainter, area: QRectF, comparison: Comparison) -> None:
        line, trials, text = painter.fontMetrics().height(), comparison.trials, self.palette().text()
        left, top = area.left() + 5 * line, area.top() + 1.4 * line
        width, height = (area.right() - left) / len(trials), (area.bottom() - top) / len(_ROWS)
        height = min(height, width + 1.2 * line)
        for row, name in enumerate(_ROWS):
            heading = QRectF(area.left(), top + row * height, left - area.left(), height - line)
            draw_text(painter, heading, Align.AlignVCenter | Qt.TextFlag.TextWordWrap, name, text)
            outcomes = {design: trial.outcomes[name] for design, trial in trials.items() if name != _FILTER}
            best = max(
                outcomes, key=lambda design: (outcomes[design].hits, outcomes[design].psr), default=None
            )
            for column, design in enumerate(trials):
                cell = QRectF(left + column * width, top + row * height, width - 4, height - 1.2 * line)
                plot = self._plot(design, name)
                assert plot is not None
                painted = paint_picture(painter, cell, plot, self._display.options)
                terms = ("filter",) if name == _FILTER else ("surface", "detector PSR")
                self.tiles.painted.append(Tile(painted, partial(self._plot, design, name), terms))
                painter.setPen(text.color())
                if name == _FILTER:
                    draw_label(
                        painter, QPointF(cell.center().x(), area.top()), design_title(design), (0.5, 0)
                    )
                    continue
                outcome = outcomes[design]
                draw_label(
                    painter, QPointF(cell.center().x(), painted.bottom()), f"PSR {outcome.psr:.1f}", (0.5, 0)
                )
                if design == best:
                    draw_outline(painter, painted, WARNING, 2)
                fill = GOOD.darker(140) if outcome.hits == outcome.frames else BAD.darker(120)
                draw_tag(painter, painted.topLeft(), f"{outcome.hits}/{outcome.frames}", fill)

    def _plot(self, design: str, row: str) -> Plot | None:
        if self._bench.comparison is None:
            return None
        trial, title = self._bench.comparison.trials[design], f"{design_title(design)}: {row.lower()}"
        if row == _FILTER:
            return filter_plot(title, trial.taps[None])
        level = trial.outcomes[row].surface
        return Plot(title, level.surfaces[0], (0, max(float(level.surfaces.max()), 1e-6)), level.extent)


def _caption(comparison: Comparison) -> str:
    return (
        f"Examples: {len(comparison.learnt)}. Far frames are {FAR_SECONDS:g} s or more from them. "
        "A tag counts the whole frames whose highest peak is on the target. Each row's best is outlined."
    )
