"""The workbench's view of the video, on which examples are marked, beside the filter and its surface."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from corrfd_app.look.theme import ACCENT, VIDEO_BACKGROUND, WARNING
from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import filter_plot
from corrfd_app.models.plots import Plot
from corrfd_app.models.session import Session
from corrfd_app.widgets.frame_pane import FramePane
from corrfd_app.widgets.painting import (
    DASHED,
    DOTTED,
    WHITE,
    Align,
    draw_label,
    draw_outline,
    draw_tag,
    track_colour,
)
from corrfd_app.widgets.plotting import paint_colour_bar, paint_picture
from corrfd_app.widgets.tiles import Tile, Tiles
from corrfd_app.workbench.state import Workbench

_MARGIN, _MIN_DRAG_PIXELS = 10, 4
_VIDEO_SHARE = 0.6
_MAX_BOXES = 10


class LiveView(QWidget):
    """The video runs at its own rate. A slower filter's boxes and surface follow when they are ready."""

    followed = Signal()
    """A box has been dragged with Shift, and is being tracked."""

    def __init__(self, session: Session, display: Display, bench: Workbench) -> None:
        super().__init__()
        self._session, self._display, self._bench = session, display, bench
        self.pane, self.tiles = FramePane(), Tiles(self, display)
        self._drag: tuple[QPointF, QPointF] | None = None
        self.setMinimumSize(420, 200)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Video")
        for signal in (session.frame_changed, display.changed, bench.changed, bench.searched):
            signal.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the video, and the filter and its surface if there is one."""
        area = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        video = QRectF(area.left(), area.top(), _VIDEO_SHARE * area.width(), area.height())
        self.tiles.painted = []
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), VIDEO_BACKGROUND)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_video(painter, video)
            painter.setPen(WHITE)
            self._paint_filter(painter, area.adjusted(video.width() + _MARGIN, 0, 0, 0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start to drag a box on the video."""
        if event.button() == Qt.MouseButton.LeftButton and self.pane.area.contains(event.position()):
            self._drag = event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Follow the pointer while a box is dragged."""
        if self._drag:
            self._drag = self._drag[0], event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Mark the dragged box as an example or, with Shift, follow it."""
        drag, self._drag = self._drag, None
        if drag and (event.position() - drag[0]).manhattanLength() > _MIN_DRAG_PIXELS:
            follow = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._bench.mark(
                self.pane.to_frame(QRectF(drag[0], event.position()).normalized()), follow=follow
            )
            if follow and not self._bench.problem:
                self.followed.emit()
        self.update()

    def _paint_video(self, painter: QPainter, area: QRectF) -> None:
        result, output, pane = self._session.result, self._bench.output, self.pane
        if result is None:
            return
        pane.paint_frame(painter, area, result.frame, self._display.options.mirrored)
        for track in result.tracks or ():
            pane.paint_box(
                painter, track.box, track_colour(track.id), "" if output else f"#{track.id}", DOTTED
            )
        if output and output.surface:
            for found in output.found[:_MAX_BOXES]:
                pane.paint_box(painter, found.box, WARNING, f"{found.score:.2f}")
        if wanted := self._bench.marked.wanted:
            text = f"Taking {wanted} more as the video plays"
            draw_tag(painter, pane.area.topLeft() + QPointF(4, 4), text, ACCENT)
        if self._drag:
            draw_outline(painter, QRectF(*self._drag).normalized(), WHITE, 1.5, DASHED)

    def _paint_filter(self, painter: QPainter, area: QRectF) -> None:
        filter, output, options = self._filter(), self._bench.output, self._display.options
        line = self.fontMetrics().height()
        if filter is None:
            text = "Drag a box around anything.\n\nIts filter and its surface appear here."
            painter.drawText(area, Align.AlignCenter | Qt.TextFlag.TextWordWrap, text)
            return
        height = self.pane.area.height() / max(self.pane.area.width(), 1) * area.width()
        lower = area.adjusted(0, max(area.height() - height - 3.2 * line, 0.4 * area.height()), 0, 0)
        upper = QRectF(area.topLeft(), lower.topRight())
        draw_label(painter, upper.topLeft(), filter.title, (0, 0))
        painted = paint_picture(painter, upper.adjusted(0, 1.3 * line, 0, -0.5 * line), filter, options)
        self.tiles.painted.append(Tile(painted, self._filter, ("filter",)))
        if output and (surface := self._surface()):
            text = f"Surface, best of all sizes ({1000 * output.seconds:.0f} ms)"
            draw_label(painter, lower.topLeft(), text, (0, 0))
            painted = paint_picture(painter, lower.adjusted(0, 1.3 * line, 0, -1.9 * line), surface, options)
            self.tiles.painted.append(Tile(painted, self._surface, ("surface",)))
            paint_colour_bar(
                painter, painted.translated(0, painted.height() + 4), surface, options.colour_map
            )

    def _filter(self) -> Plot | None:
        model = self._bench.model
        return filter_plot(f"{design_title(model.design)} filter", model.taps[None]) if model else None

    def _surface(self) -> Plot | None:
        output = self._bench.output
        return output.surface.plot if output and output.surface else None


def design_title(design: str) -> str:
    """A design's name as the papers write it."""
    return "Matched" if design == "matched" else design.upper()
