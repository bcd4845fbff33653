"""The timeline panel, on which the user scrubs, zooms and chooses a loop."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from corrfd.analysis.log import TrackLog
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.timeline_summary import TimelineSummary
from corrfd_app.models.transport import Transport
from corrfd_app.playback.status import ALL_FRAMES
from corrfd_app.widgets.painting import scaled_font
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.timeline_chart import ChartLayout, paint_chart

_MIN_VISIBLE_FRAMES = 20


class TimelinePanel(Panel):
    """Shows the tracks over time. The chart is cached in a pixmap, so a new frame only moves the playhead."""

    scrolls = False

    def __init__(self, session: Session, display: Display, transport: Transport) -> None:
        super().__init__(session, display)
        self._transport = transport
        self._zoomed: tuple[int, int] | None = None  # The start and stop of the visible frames.
        self._loop_anchor: int | None = None
        self._chart_pixmap = QPixmap()
        self._pixmap_inputs: tuple[object, ...] = ()
        self._playhead = -1
        self._summary_inputs: tuple[object, ...] = ()
        self._summary, self._analysed_stop = TimelineSummary(TrackLog(), 0, 1, 1), 0
        self.chart = ChartLayout(100, 100, 10, 0, 1)
        self._scroll = QScrollBar(self)
        self._scroll.hide()
        self._scroll.valueChanged.connect(self.refresh)
        self.setMinimumHeight(5 * self.fontMetrics().height())
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Timeline")
        self.setToolTip(
            "Drag to scrub, with Shift to choose a loop. The wheel zooms.\n"
            "▶ begins   ▼ lost   ▲ recovered   ■ ends"
        )
        session.opened.connect(self._reset)
        for signal in (session.ticked, session.changed, display.changed):
            signal.connect(self._summarise)

    def sizeHint(self) -> QSize:
        """Room for the ruler, about four tracks and the curves."""
        return QSize(600, int(7.6 * self.fontMetrics().height()))

    def refresh(self) -> None:
        """Keep the playhead, and the tracks under it, in view."""
        result = self.session.result
        if result and result.frame.index != self._playhead:
            index = self._playhead = result.frame.index
            if self._zoomed and not self._zoomed[0] <= index < self._zoomed[1]:
                length = self._zoomed[1] - self._zoomed[0]
                self._zoom(index - length // 4, length)
            if self.session.status.analysis is None and index % 3 == 0:  # A live chart scrolls.
                self._summarise()
        self._redraw_chart()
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
        """Start to scrub or, with Shift, to choose a loop."""
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._loop_anchor = self.chart.frame_at(event.position().x()) if shift else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Scrub, or move the loop's other end."""
        if self.session.result is None or not event.buttons() & Qt.MouseButton.LeftButton:
            return
        index, anchor = self.chart.frame_at(event.position().x()), self._loop_anchor
        if anchor is None:
            self._transport.go_to(index, pause=False)
        elif index != anchor:
            self.session.set_intent(loop=(min(anchor, index), max(anchor, index)))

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
        self._scroll.setValue(0)

    def _summarise(self) -> None:
        """Summarise the log again, if it has grown by a pixel or the chart's geometry has changed."""
        first, last, log = self.session.status.span
        start, stop = self._zoomed if self._zoomed and self._zoomed[0] >= first else (first, last + 1)
        chart = ChartLayout(self.width(), self.height(), 0.85 * self.fontMetrics().height(), start, stop)
        inputs = log, chart, int(chart.x(min(max(log.stop, start), stop)))
        if inputs != self._summary_inputs and self.on_screen:
            self.chart, self._summary_inputs, self._analysed_stop = chart, inputs, log.stop
            self._summary = TimelineSummary(log, start, stop, max(int(chart.ruler.width() / 3), 1))
            hidden = len(self._summary.ids) - chart.row_count
            self._scroll.setRange(0, max(hidden, 0))
            self._scroll.setPageStep(chart.row_count)
            self._scroll.setVisible(hidden > 0)
            self._scroll.setGeometry(int(chart.rows.right()) + 2, 0, 9, self.height())
            self._redraw_chart()

    def _redraw_chart(self) -> None:
        """Paint the chart into its pixmap if it has changed. Rows go to the tracks nearest the playhead."""
        summary, ratio = self._summary, self.devicePixelRatioF()
        ids = summary.nearest(self._playhead, self._scroll.value(), self.chart.row_count)
        inputs = summary, ids, self.palette().window().color(), ratio
        if inputs == self._pixmap_inputs:
            return
        self._pixmap_inputs, self._chart_pixmap = inputs, QPixmap(self.size() * ratio)
        self._chart_pixmap.setDevicePixelRatio(ratio)
        self._chart_pixmap.fill(self.palette().window().color())
        with QPainter(self._chart_pixmap) as painter:
            painter.setFont(scaled_font(self.font(), 0.85))
            shown = [summary.lane(id) for id in ids]
            paint_chart(painter, self.palette(), self.chart, shown, self._analysed_stop, summary.highest_psr)
        self.update()
