"""The scene that takes a tracker's peak-to-sidelobe ratio apart."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from corrfd.boxes import Box
from corrfd.tracking.results import View
from corrfd_app.look.theme import ACCENT, BAD, WARNING
from corrfd_app.models.frame_plots import view_plots
from corrfd_app.stage.following import Followed
from corrfd_app.stage.layout import HEADING, MUTED, TEXT, columns, headed, rows, use_small_print, write
from corrfd_app.stage.psr import Sidelobe, history_curve, section_curve
from corrfd_app.stage.scene import Figures
from corrfd_app.stage.tracker_scene import TrackerScene
from corrfd_app.widgets.painting import DASHED
from corrfd_app.widgets.plotting import paint_curve, paint_picture


class PsrScene(TrackerScene):
    """A section through the peak, the formula with its numbers, and the ratio's history."""

    title = "Peak-to-sidelobe ratio"
    sentence = "PSR says how far the peak stands above the noise. Cover the face, and it falls."

    def figures(self, state: Followed | None) -> Figures:
        """The two curves and the surface."""
        if state is None:
            return {}
        surface = view_plots(f"Tracker #{state.id}", state.view).surface
        return dict.fromkeys([history_curve(state), section_curve(state.view, mirrored=False), surface])

    def paint_tracker(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        """Paint the video, the surface and the formula on the left, and the two curves on the right."""
        line, (height, width) = painter.fontMetrics().height(), followed.frame.image.shape[:2]
        left, right = columns(area, 0.5 * line, 1, 1.05)
        side = (left.width() - line / 2) / (1 + width / height)
        upper = min(side + HEADING * line, 0.55 * left.height())
        pictures, formula = rows(left, 0.6 * line, upper, left.height() - upper - 0.6 * line)
        parts = *columns(pictures, line / 2, width / height, 1), *rows(right, 0.2 * line, 1, 1)
        headings = "Video", "Surface", "Section through the peak", "Tracker PSR over time"
        video, surface, section, history = (
            headed(painter, *each) for each in zip(parts, headings, strict=True)
        )
        self.paint_video(painter, video, followed)
        self._paint_formula(painter, formula, followed)
        use_small_print(painter)
        paint_curve(painter, section, section_curve(followed.view, mirrored=self.look.mirrored))
        paint_curve(painter, history, history_curve(followed))
        self._paint_surface(painter, surface, followed.view)

    def _paint_surface(self, painter: QPainter, area: QRectF, view: View) -> None:
        """Paint the surface, with the line of the section and the square that the sidelobe leaves out."""
        plot, line = (
            replace(view_plots("", view).surface, extent=Box(0, 0, 1, 1)),
            painter.fontMetrics().height(),
        )
        square = paint_picture(painter, area, plot, self.look, framed=True)
        (height, width), (row, column) = view.surface.shape, view.peak
        across, down = square.width() / width, square.height() / height
        x = square.left() + ((width - 1 - column if self.look.mirrored else column) + 0.5) * across
        y = square.top() + (row + 0.5) * down
        window = QRectF(*Box.around(x, y, view.psr_window * across, view.psr_window * down))
        painter.setClipRect(square)
        painter.setPen(QPen(ACCENT, line / 12, DASHED))
        painter.drawLine(QPointF(square.left(), y), QPointF(window.left(), y))
        painter.drawLine(QPointF(window.right(), y), QPointF(square.right(), y))
        painter.setPen(QPen(MUTED, line / 16))
        painter.drawRect(window)
        write(painter, square.bottomLeft() + QPointF(line / 3, -line / 5), "sidelobe", (0, 1), colour=WARNING)

    def _paint_formula(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        line, (peak, mean, deviation) = painter.fontMetrics().height(), Sidelobe.of(followed.view)
        left, right = columns(area, 0.4 * line, 1, 3)
        *parts, last = rows(right, 0, 1.2, 1.2, 0.8)
        numbers = f"{peak:.3f} {'+' if mean < 0 else '−'} {abs(mean):.3f}", f"{deviation:.4f}"
        fractions = ("peak − sidelobe's mean", "sidelobe's deviation"), numbers
        for part, sign in zip((*parts, last), ("PSR =", "=", "="), strict=True):
            write(
                painter,
                QPointF(left.right(), part.center().y()),
                sign,
                (1, 0.5),
                size=1.3,
                width=left.width(),
            )
        for part, (above, below) in zip(parts, fractions, strict=True):
            middle, half = part.center(), QPointF(min(part.width() / 2, 6 * line), 0)
            write(painter, middle - QPointF(0, line / 10), above, (0.5, 1), size=1.1, width=part.width())
            write(
                painter, middle + QPointF(0, line / 10), below, size=1.1, colour=WARNING, width=part.width()
            )
            painter.setPen(QPen(TEXT, line / 14))
            painter.drawLine(middle - half, middle + half)
        text, colour = f"{followed.view.psr:.1f}", ACCENT
        if followed.state.lost:
            text, colour = f"{text}  lost", BAD
        write(painter, last.center(), text, (0.5, 0.5), size=2.1, colour=colour, bold=True)
