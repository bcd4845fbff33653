"""The timeline panel, on which the user scrubs, selects a track, zooms and chooses a loop."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)

from corrfd.mending.track_set import TrackSet
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.timeline_summary import TimelineSummary
from corrfd_app.models.track_report import needed_psr
from corrfd_app.models.transport import Transport
from corrfd_app.playback.status import ALL_FRAMES
from corrfd_app.widgets.painting import scaled_font
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.timeline_chart import ChartLayout, ChartPainter

_MIN_VISIBLE_FRAMES = 20


class TimelinePanel(Panel):
    """Shows the tracks over time. The chart is cached in a pixmap, so a new frame only moves the playhead."""

    scrolls = False
    menu_wanted = Signal()
    """The user has clicked with the right button."""

    def __init__(self, session: Session, display: Display, transport: Transport) -> None:
        super().__init__(session, display)
        self._transport = transport
        self._zoomed: tuple[int, int] | None = None  # The start and stop of the visible frames.
        self._loop_anchor: int | None = None
        self._chart_pixmap = QPixmap()
        self._playhead = -1
        self._summary_inputs: tuple[object, ...] = ()
        self.summary = TimelineSummary(TrackSet(), 0, 1, 1)
        self.chart = ChartLayout(100, 100, 10, 0, 1)
        self.setMinimumHeight(5 * self.fontMetrics().height())
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Timeline")
        self.setToolTip(
            "Click a track to select it. Drag to scrub, with Shift to choose a loop. The wheel zooms.\n"
            "▶ begins   ▼ lost   ▲ recovered   ■ ends   ┆ cut"
        )
        session.opened.connect(self._reset)
        for signal in (session.ticked, session.editor.tracks_changed):
            signal.connect(self.schedule_refresh)

    def sizeHint(self) -> QSize:
        """Room for the ruler, about seven lanes and the curve."""
        return QSize(600, int(10 * self.fontMetrics().height()))

    def refresh(self) -> None:
        """Keep the playhead in view, and the chart up to date."""
        result = self.session.result
        if result and result.frame.index != self._playhead:
            index = self._playhead = result.frame.index
            if self._zoomed and not self._zoomed[0] <= index < self._zoomed[1]:
                length = self._zoomed[1] - self._zoomed[0]
                self._zoom(index - length // 4, length)
        self._summarise()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the chart out for the new size."""
        self._summarise()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cached chart, the playhead and the loop."""
        chart, loop, accent = self.chart, self.session.intent.loop, self.palette().highlight().color()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._chart_pixmap)
            if self.session.result is None:
                return
            position = self._transport.position if self.session.status.analysis else chart.stop - 1
            if chart.start <= position < chart.stop:
                x = chart.x(position + 0.5)
                painter.setPen(QPen(accent, 2))
                painter.drawLine(QPointF(x, 6), QPointF(x, chart.curves.bottom()))
                painter.fillRect(QRectF(x - 4, 2, 8, 6), accent)
            if loop and loop != ALL_FRAMES:
                left, right = chart.x(max(loop[0], chart.start)), chart.x(min(loop[1] + 1, chart.stop))
                accent.setAlpha(55)
                painter.fillRect(QRectF(left, 0, max(right - left, 0), chart.curves.bottom()), accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select the track under the pointer, and start to scrub or, with Shift, to choose a loop."""
        point, summary, selection = event.position(), self.summary, self.display.selection
        track = summary.track_at(
            self.chart.lane_at(point.y(), summary.lane_count), self.chart.frame_at(point.x())
        )
        second = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        asks_for_menu = event.button() == Qt.MouseButton.RightButton
        if track and not (asks_for_menu and track.id in (selection.track, selection.second)):
            self.display.pick_track(track.id, second=second)
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._loop_anchor = self.chart.frame_at(event.position().x()) if shift else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Scrub, or move the loop's other end."""
        if self.session.result is None or not event.buttons() & Qt.MouseButton.LeftButton:
            return
        index, anchor = self.chart.frame_at(event.position().x()), self._loop_anchor
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return
        if anchor is None:
            self._transport.go_to(index, pause=False)
        elif index != anchor:
            self.session.set_intent(loop=(min(anchor, index), max(anchor, index)))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Ask for the menu of edits."""
        self.menu_wanted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom around the pointer, or scroll sideways."""
        chart = self.chart
        anchor, old = chart.frame_at(event.position().x()), chart.stop - chart.start
        length = max(round(old * 0.7 ** (event.angleDelta().y() / 120)), _MIN_VISIBLE_FRAMES)
        sideways = event.angleDelta().x() * old // 1200  # One notch moves a tenth of the visible frames.
        self._zoom(anchor - (anchor - chart.start) * length // old - sideways, length)

    def _zoom(self, start: int, length: int) -> None:
        """Show `length` frames from `start` on, or all frames if there are no more than that."""
        first, last, _ = self.session.status.span
        start = max(min(start, last + 1 - length), first)
        self._zoomed = (start, start + length) if length <= last - first else None
        self._summarise()

    def _reset(self) -> None:
        self._zoomed = None

    def _summarise(self) -> None:
        """Paint the chart into its pixmap, if the tracks, the selection or the geometry have changed."""
        (first, last, _), tracks, selection = (
            self.session.status.span,
            self.session.editor.tracks,
            self.display.selection,
        )
        if self.session.status.analysis is None:  # A live chart scrolls in step with its tracks.
            last = max(tracks.log.stop - 1, first)
            first = self.chart.start if last + 1 == self.chart.stop else first
        start, stop = self._zoomed if self._zoomed and self._zoomed[0] >= first else (first, last + 1)
        chart = ChartLayout(self.width(), self.height(), 0.85 * self.fontMetrics().height(), start, stop)
        background, ratio = self.palette().window().color(), self.devicePixelRatioF()
        inputs = tracks, chart, selection.track, selection.second, background, ratio
        if inputs == self._summary_inputs or not self.on_screen:
            return
        self.chart, self._summary_inputs = chart, inputs
        self.summary = TimelineSummary(tracks, start, stop, max(int(chart.ruler.width() / 3), 1))
        self._chart_pixmap = QPixmap(self.size() * ratio)
        self._chart_pixmap.setDevicePixelRatio(ratio)
        self._chart_pixmap.fill(background)
        with QPainter(self._chart_pixmap) as painter:
            painter.setFont(scaled_font(self.font(), 0.85))
            chart_painter = ChartPainter(painter, self.palette(), chart, self.summary)
            chart_painter.paint_tracks(tracks.log.stop, (selection.track, selection.second))
            if track := self.display.selected_track:
                events = tracks.events[tracks.events["id"] == track.id]
                chart_painter.paint_selected(track, events, needed_psr(self.session.settings, track))
            else:
                chart_painter.paint_hint()
        self.update()
