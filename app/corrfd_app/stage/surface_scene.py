"""The scene that shows the video beside the bank's surface."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd_app.models.plots import Plot
from corrfd_app.models.surfaces import choose_surface
from corrfd_app.stage.layout import (
    HEADING,
    MUTED,
    centred,
    columns,
    headed,
    paint_message,
    use_small_print,
    write,
)
from corrfd_app.stage.scene import Figures, Option, Scene
from corrfd_app.widgets.painting import WHITE
from corrfd_app.widgets.plotting import paint_colour_bar, paint_picture
from corrfd_app.widgets.relief_painting import ReliefPainter


class SurfaceState(NamedTuple):
    """A frame, and the surface that the window has selected."""

    result: FrameResult
    plot: Plot | None


class SurfaceScene(Scene[SurfaceState]):
    """The surface is flat, at the video's size, or in relief."""

    title = "The surface"
    sentence = "Filters slide over the whole picture. Where they fit, the surface has a peak."
    needs = "trace"
    relief = raw = False

    def options(self) -> list[Option]:
        """Relief and, for a model that gives log odds, showing them in place of probabilities."""
        trace = self.session.result.trace if self.session.result else None
        raw = [self.switch("L", "Log odds", "raw")] if trace and trace.log_odds else []
        return [self.switch("R", "Relief", "relief"), *raw]

    def work(self, result: FrameResult) -> Callable[[], SurfaceState]:
        """Pick the surface."""
        selection, raw = self.display.selection, self.raw

        def pick() -> SurfaceState:
            surface = choose_surface(result.trace, selection.filter, selection.level)
            plot = surface.plot if surface else None
            if plot and raw and plot.log_odds:
                plot = replace(plot, log_odds=False, quantity="log odds")
            return SurfaceState(result, plot)

        return pick

    def paint(self, painter: QPainter, area: QRectF, state: SurfaceState) -> None:
        """Paint the video on the left, and the surface on the right."""
        (result, plot), line = state, painter.fontMetrics().height()
        left, right = columns(area, line, 1, 2 if self.relief else 1)
        left = centred(left, left.width() * result.size[1] / result.size[0] + (HEADING + 1.6) * line)
        video = headed(painter, left, "Video").adjusted(0, 0, 0, -1.6 * line)
        self.pane.paint_frame(painter, video, result.frame, self.look.mirrored)
        for face in result.faces:
            self.pane.paint_box(painter, face.box, WHITE)
        if plot is None:
            return paint_message(painter, right, "This frame has no surface.")
        right = headed(painter, right if self.relief else centred(right, left.height()), plot.title)
        use_small_print(painter)
        if self.relief:
            ReliefPainter(painter, right.adjusted(0, 0, 0, -0.6 * line), plot, self.viewpoint).paint(
                self.look
            )
            under = QPointF(right.center().x(), right.bottom())
            write(painter, under, f"height: {plot.shown_quantity}", (0.5, 0.7), colour=MUTED)
        else:
            painted = paint_picture(
                painter, right.adjusted(0, 0, 0, -1.6 * line), plot, self.look, framed=True
            )
            bar = painted.translated(0, painted.height() + 0.4 * line)
            paint_colour_bar(painter, bar, plot, self.look.colour_map)

    def figures(self, state: SurfaceState) -> Figures:
        """The surface."""
        return {state.plot: self.viewpoint if self.relief else None} if state.plot else {}
