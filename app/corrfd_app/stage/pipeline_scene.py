"""The scene that shows the detector's steps from a frame to its faces."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd_app.look.theme import ACCENT, BAD, GOOD, WARNING
from corrfd_app.models.plots import Plot
from corrfd_app.stage.layout import columns, headed, paint_message, rows, use_small_print, write
from corrfd_app.stage.pipeline import MAX_PEAKS, MAX_VERDICTS, Steps, Verdict, gather_steps
from corrfd_app.stage.scene import Figures, Scene
from corrfd_app.widgets.images import draw_picture, to_image
from corrfd_app.widgets.painting import draw_outline, draw_tag, fit_inside
from corrfd_app.widgets.plotting import paint_picture


class PipelineScene(Scene[Steps | None]):
    """Six pictures, from the frame to the verifier's verdicts."""

    title = "From frame to faces"
    sentence = "The bank searches every place at every size. Only its peaks get a closer look."
    needs = "trace"

    def work(self, result: FrameResult) -> Callable[[], Steps | None]:
        """Gather each step's pictures."""
        return partial(gather_steps, result, self.session.status.model)

    def figures(self, state: Steps | None) -> Figures:
        """The surfaces and the channels."""
        return dict.fromkeys([*state.surfaces, *state.channels] if state else [])

    def paint(self, painter: QPainter, area: QRectF, state: Steps | None) -> None:
        """Paint the steps in two rows, with arrows between them."""
        if state is None:
            return paint_message(painter, area, "This frame has no surface.")
        line, result = painter.fontMetrics().height(), state.result
        headings = (
            "1  Frame",
            f"2  Pyramid: {_count(len(state.trace.levels), 'size')}",
            f"3  Channels: {len(state.channels)}",
            f"4  Bank: {_count(len(state.trace.filter_names), 'filter')}",
            f"5  Peaks: {len(state.peaks)}",
            f"6  Verifier: {_count(len(result.faces), 'face')}",
        )
        cells = [cell for row in rows(area, 0.4 * line, 1, 1) for cell in columns(row, 1.3 * line, 1, 1, 1)]
        cells = [headed(painter, *each) for each in zip(cells, headings, strict=True)]
        frame, pyramid, channels, bank, peaks, verifier = cells
        for cell in (frame, pyramid, bank, peaks):
            between = QPointF(cell.right() + 0.65 * line, cell.center().y())
            write(painter, between, "→", (0.5, 0.5), size=1.3, colour=ACCENT)
        use_small_print(painter)
        self.pane.paint_frame(painter, frame, result.frame, self.look.mirrored)
        self._paint_pyramid(painter, pyramid, state.pyramid)
        for cell, plot in zip(
            _grid(channels, len(state.channels), *result.size), state.channels, strict=True
        ):
            paint_picture(painter, cell, plot, self.look)
        self._paint_pyramid(painter, bank, state.surfaces)
        self._paint_peaks(painter, peaks, state)
        self._paint_verdicts(painter, verifier, state.verdicts)

    def _paint_pyramid(self, painter: QPainter, area: QRectF, plots: list[Plot]) -> None:
        """Paint the first plot large, and beside it each further one at half the size of the one before."""
        _, _, w, h = plots[0].extent
        whole = fit_inside(area, 1.5 * w, h)
        cell = QRectF(whole.left(), whole.top(), whole.width() / 1.5, whole.height())
        for number, plot in enumerate(plots):
            paint_picture(painter, cell.adjusted(0, 0, -4, -3), plot, self.look, framed=True)
            cell = QRectF(cell.bottomLeft() if number else cell.topRight(), cell.size() / 2)

    def _paint_peaks(self, painter: QPainter, area: QRectF, state: Steps) -> None:
        pane = self.pane
        pane.paint_frame(painter, area, state.result.frame, self.look.mirrored)
        painter.save()
        painter.setClipRect(pane.area)
        painter.setPen(QPen(WARNING, painter.fontMetrics().height() / 10))
        for peak in state.peaks[:MAX_PEAKS]:
            painter.drawEllipse(pane.to_widget(Box.around(*peak.position, peak.box.h / 3, peak.box.h / 3)))
        painter.restore()

    def _paint_verdicts(self, painter: QPainter, area: QRectF, verdicts: list[Verdict]) -> None:
        for cell, verdict in zip(_grid(area, MAX_VERDICTS, 1, 1), verdicts, strict=False):
            square, colour = fit_inside(cell, 1, 1).adjusted(2, 2, -2, -2), GOOD if verdict.is_face else BAD
            draw_picture(painter, square, to_image(verdict.crop), self.look.mirrored)
            draw_outline(painter, square, colour, painter.fontMetrics().height() / 8)
            draw_tag(painter, square.bottomLeft(), verdict.text, colour.darker(130), anchor=(0, 1))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _grid(area: QRectF, count: int, w: float, h: float) -> list[QRectF]:
    """Cells for `count` pictures of these proportions, as large as they fit an area."""

    def scale(across: int) -> float:
        return min(area.width() / across / w, area.height() / math.ceil(count / across) / h)

    across = max(range(1, count + 1), key=scale)
    down = math.ceil(count / across)
    whole = fit_inside(area, across * w, down * h)
    return [cell for row in rows(whole, 3, *[1] * down) for cell in columns(row, 3, *[1] * across)][:count]
