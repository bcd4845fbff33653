"""The scene that shows patch ⋆ filter = surface, or the same as a product of spectra."""

from dataclasses import replace

import cv2
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from corrfd.papers.designs import preprocess
from corrfd_app.look.theme import ACCENT, BAD, WARNING
from corrfd_app.models.frame_plots import spectrum_plot, view_plots
from corrfd_app.models.plots import Plot, cells_of
from corrfd_app.stage.following import Followed
from corrfd_app.stage.layout import HEADING, MUTED, TEXT, centred, columns, headed, use_small_print, write
from corrfd_app.stage.scene import Figures, Option
from corrfd_app.stage.tracker_scene import TrackerScene
from corrfd_app.widgets.plotting import paint_picture
from corrfd_app.widgets.relief_painting import ReliefPainter

_GAP, _STATUS = 1.9, 4.6  # in lines: between the three pictures, and under them


class CorrelationScene(TrackerScene):
    """Three large squares. Under them are the video, the learning and the PSR."""

    title = "Correlation"
    sentence = "A tracker learns a filter from its target. The peak shows where the target has gone."
    spectra = relief = False

    def options(self) -> list[Option]:
        """Spectra and relief, and the tracker's options."""
        return [
            self.switch("S", "Spectra", "spectra"),
            self.switch("R", "Relief", "relief"),
            *super().options(),
        ]

    def figures(self, state: Followed | None) -> Figures:
        """The three pictures."""
        plots = self._plots(state)[::-1] if state else []
        return {plot: self.viewpoint if self.relief and plot is plots[0] else None for plot in plots}

    def paint_tracker(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        """Paint the equation, and the tracker's state under it."""
        line = painter.fontMetrics().height()
        gap = _GAP * line
        side = min((area.width() - 2 * gap) / 3, area.height() - (HEADING + _STATUS) * line)
        area = centred(area, side + (HEADING + 1.4 * _STATUS) * line)
        top = QRectF(
            area.center().x() - 1.5 * side - gap, area.top(), 3 * side + 2 * gap, side + HEADING * line
        )
        headings = ["Patch", "Filter", "Surface"]
        if self.spectra:
            headings = [f"{heading}'s spectrum" for heading in headings]
        squares = [headed(painter, *each) for each in zip(columns(top, gap, 1, 1, 1), headings, strict=True)]
        for square, sign in zip(squares, "×=" if self.spectra else "★=", strict=False):
            middle = QPointF(square.right() + gap / 2, square.center().y())
            write(painter, middle, sign, (0.5, 0.5), size=1.4 if sign == "★" else 2, colour=ACCENT)
        self._paint_status(
            painter,
            QRectF(top.bottomLeft() + QPointF(0, line / 2), QPointF(top.right(), area.bottom())),
            followed,
        )
        use_small_print(painter)
        for square, plot in zip(squares, self._plots(followed), strict=True):
            if not self.spectra:  # The tracker stretches its window to a square.
                plot = replace(plot, extent=cells_of(plot.values), unit="cells")
            if self.relief and square is squares[2]:
                ReliefPainter(painter, square, plot, self.viewpoint, axes=False).paint(self.look)
            else:
                paint_picture(painter, square, plot, self.look, framed=True)

    def _plots(self, followed: Followed) -> list[Plot]:
        view = followed.view
        plots = view_plots(f"Tracker #{followed.id}", view)
        if not self.spectra:
            return list(plots)
        patch = preprocess(
            cv2.resize(plots.patch.values, view.surface.shape[::-1], interpolation=cv2.INTER_AREA)
        )
        arrays = patch[None], view.filter, view.surface[None]
        return [
            spectrum_plot(f"{plot.title}, spectrum", each) for plot, each in zip(plots, arrays, strict=True)
        ]

    def _paint_status(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        line, lost, rate = painter.fontMetrics().height(), followed.state.lost, followed.learning_rate
        video, *parts = columns(area, _GAP * line, 1, 1, 1)
        self.paint_video(painter, video, followed)
        if not rate:
            learning = "Frozen", "The filter stays as it was.", WARNING
        elif lost:
            learning = "Waiting", "A lost target is not learnt.", MUTED
        else:
            learning = "Learning", f"A new frame counts {100 * rate:g}%.", TEXT
        found = f"Track #{followed.id} is {'lost' if lost else 'found'}."
        psr = f"Tracker PSR {followed.view.psr:.1f}", found, BAD if lost else TEXT
        for part, (heading, text, colour) in zip(parts, (learning, psr), strict=True):
            write(
                painter,
                part.center(),
                heading,
                (0.5, 1),
                size=1.3,
                colour=colour,
                bold=True,
                width=part.width(),
            )
            write(painter, part.center(), text, colour=MUTED, width=part.width() + line)
