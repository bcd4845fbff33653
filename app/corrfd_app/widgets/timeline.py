"""The timeline: scrubbing, zooming and choosing a loop."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from corrfd.analysis.log import TrackLog
from corrfd_app.models.display import Display
from corrfd_app.models.lanes import Lanes
from corrfd_app.models.session import WHOLE, Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.painting import scaled_font
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.timeline_chart import Chart, paint_chart

_FEWEST_FRAMES = 20


class Timeline(Panel):
    """The chart is redrawn only when it has changed; each frame moves just the playhead."""

    scrolls = False

    def __init__(self, session: Session, display: Display, transport: Transport) -> None:
        super().__init__(session, display)
        self._transport = transport
        self._zoomed: tuple[int, int] | None = None
        self._loop_anchor: int | None = None
        self._picture = QPixmap()
        self._drawn: tuple[object, ...] = ()
        self._followed = -1
        self._summarised: tuple[object, ...] = ()
        self._lanes, self._analysed = Lanes(TrackLog(), 0, 1, 1), 0
        self.chart = Chart(100, 100, 10, 0, 1)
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
        return QSize(600, int(7.6 * self.fontMetrics().height()))

    def refresh(self) -> None:
        """Keep the playhead, and the tracks under it, in view."""
        moment = self.session.moment
        if moment and moment.frame.index != self._followed:
            index = self._followed = moment.frame.index
            if self._zoomed and not self._zoomed[0] <= index < self._zoomed[1]:
                length = self._zoomed[1] - self._zoomed[0]
                self._zoom(index - length // 4, length)
            if self.session.desk.analysis is None and index % 3 == 0:  # a live chart rolls
                self._summarise()
        self._draw()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._summarise()

    def paintEvent(self, event: QPaintEvent) -> None:
        chart, loop, accent = self.chart, self.session.wish.loop, self.palette().highlight().color()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self.session.moment is None:
                return
            position = self._transport.position if self.session.desk.analysis else chart.stop - 1
            if chart.start <= position < chart.stop:
                x = chart.x(position + 0.5)
                painter.setPen(QPen(accent, 2))
                painter.drawLine(QPointF(x, 6), QPointF(x, chart.curves.bottom()))
                painter.fillRect(QRectF(x - 4, 2, 8, 6), accent)
            if loop and loop != WHOLE:
                left, right = chart.x(max(loop[0], chart.start)), chart.x(min(loop[1] + 1, chart.stop))
                accent.setAlpha(55)
                painter.fillRect(QRectF(left, 0, max(right - left, 0), chart.curves.bottom()), accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._loop_anchor = self.chart.frame_at(event.position().x()) if shift else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.session.moment is None or not event.buttons() & Qt.MouseButton.LeftButton:
            return
        index, anchor = self.chart.frame_at(event.position().x()), self._loop_anchor
        if anchor is None:
            self._transport.go_to(index, pause=False)
        elif index != anchor:
            self._transport.set_loop((min(anchor, index), max(anchor, index)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        chart = self.chart
        held, old = chart.frame_at(event.position().x()), chart.stop - chart.start
        length = max(round(old * 0.7 ** (event.angleDelta().y() / 120)), _FEWEST_FRAMES)
        self._zoom(held - (held - chart.start) * length // old - event.angleDelta().x() * old // 1200, length)

    def _zoom(self, start: int, length: int) -> None:
        first, last, _ = self._transport.span
        start = max(min(start, last + 1 - length), first)
        self._zoomed = (start, start + length) if length <= last - first else None
        self._summarise()

    def _reset(self) -> None:
        self._zoomed = None
        self._scroll.setValue(0)

    def _summarise(self) -> None:
        first, last, log = self._transport.span
        start, stop = self._zoomed if self._zoomed and self._zoomed[0] >= first else (first, last + 1)
        chart = Chart(self.width(), self.height(), 0.85 * self.fontMetrics().height(), start, stop)
        state = log, chart, int(chart.x(min(max(log.stop, start), stop)))
        if state != self._summarised and self.on_screen:
            self.chart, self._summarised, self._analysed = chart, state, log.stop
            self._lanes = Lanes(log, start, stop, max(int(chart.ruler.width() / 3), 1))
            hidden = len(self._lanes.ids) - chart.capacity
            self._scroll.setRange(0, max(hidden, 0))
            self._scroll.setPageStep(chart.capacity)
            self._scroll.setVisible(hidden > 0)
            self._scroll.setGeometry(int(chart.rows.right()) + 2, 0, 9, self.height())
            self._draw()

    def _draw(self) -> None:
        """Where the rows are too few, they go to the tracks nearest the playhead; the rest scroll."""
        lanes, ratio = self._lanes, self.devicePixelRatioF()
        ids = lanes.nearest(self._followed, self._scroll.value(), self.chart.capacity)
        state = lanes, ids, self.palette().window().color(), ratio
        if state == self._drawn:
            return
        self._drawn, self._picture = state, QPixmap(self.size() * ratio)
        self._picture.setDevicePixelRatio(ratio)
        self._picture.fill(self.palette().window().color())
        with QPainter(self._picture) as painter:
            painter.setFont(scaled_font(self.font(), 0.85))
            shown = [lanes.lane(id) for id in ids]
            paint_chart(painter, self.palette(), self.chart, shown, self._analysed, lanes.highest_psr)
        self.update()
