"""The scene that shows detection alone, tracking alone, and both, side by side."""

import itertools
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd.tracking.results import TargetState
from corrfd_app.look.theme import ACCENT, THEMES
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.stage.following import HISTORY_SECONDS, TrackersAlone
from corrfd_app.stage.layout import HEADING, MUTED, centred, columns, headed, use_small_print, write
from corrfd_app.stage.scene import Option, Scene
from corrfd_app.widgets.painting import DOTTED, SOLID, WHITE, track_colour

_PANES = {
    "Detection alone": "Finds faces, and forgets them.",
    "Tracking alone": "Holds on, but finds nobody new.",
    "Both": "Finds faces, and keeps them.",
}
_UNDER = 4.5  # The lines under each video.


class Counts(NamedTuple):
    """How many boxes each of the three ways had at one time."""

    time: float
    boxes: tuple[int, int, int]


class TeamworkState(NamedTuple):
    """A frame with its detections and tracks, the trackers that are on their own, and the recent counts."""

    result: FrameResult
    alone: dict[int, TargetState]
    counts: tuple[Counts, ...]


class TeamworkScene(Scene[TeamworkState]):
    """The trackers in the middle start from the tracks of the frame on which the scene opens."""

    title = "Detecting and tracking"
    sentence = "Turn away, or let somebody walk in: each fails where the other does not."

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self._alone, self._starts = TrackersAlone(), 0
        self._counts: deque[Counts] = deque()

    def options(self) -> list[Option]:
        """Starting the trackers again."""
        return [Option("N", "New trackers", self.enter)]

    def enter(self) -> None:
        """Start the trackers from the next frame's tracks."""
        self._starts += 1

    def work(self, result: FrameResult) -> Callable[[], TeamworkState]:
        """Take the trackers to a frame."""
        return partial(self._step, result, self._starts)

    def paint(self, painter: QPainter, area: QRectF, state: TeamworkState) -> None:
        """Paint the three videos, each over a strip of its recent boxes."""
        result, line, pane = state.result, painter.fontMetrics().height(), self.pane
        boxes = (
            [(face.box, WHITE, "", SOLID) for face in result.faces],
            [
                (each.box, track_colour(id), f"#{id}" + " lost" * each.lost, DOTTED if each.lost else SOLID)
                for id, each in state.alone.items()
            ],
            [(track.box, track_colour(track.id), track.label, SOLID) for track in result.tracks or ()],
        )
        parts = columns(area, line / 2, 1, 1, 1)
        for number, (heading, text) in enumerate(_PANES.items()):
            height = parts[number].width() * result.size[1] / result.size[0] + (HEADING + _UNDER) * line
            part = headed(painter, centred(parts[number], height), heading)
            painter.save()
            use_small_print(painter)
            pane.paint_frame(
                painter, part.adjusted(0, 0, 0, -_UNDER * line), result.frame, self.look.mirrored
            )
            for box in boxes[number]:
                pane.paint_box(painter, *box)
            under = QPointF(part.center().x(), pane.area.bottom() + 0.3 * line)
            write(painter, under, text, size=1.15, width=0.98 * part.width())
            strip = QRectF(part.left(), under.y() + 1.8 * line, part.width(), 1.3 * line)
            self._paint_counts(painter, strip, state.counts, number)
            painter.restore()

    def _paint_counts(
        self, painter: QPainter, strip: QRectF, counts: tuple[Counts, ...], number: int
    ) -> None:
        """Paint a bar for each run of frames with as many boxes, with the newest on the right."""
        painter.fillRect(strip, QColor(THEMES["dark"].raised))
        most, now = max(1, *(max(each.boxes) for each in counts)), counts[-1].time
        changes = [next(run) for _, run in itertools.groupby(counts, lambda each: each.boxes[number])]
        edges = [strip.right() + (each.time - now) / HISTORY_SECONDS * strip.width() for each in changes]
        for each, left, right in zip(changes, edges, [*edges[1:], strip.right()], strict=True):
            height = strip.height() * each.boxes[number] / most
            painter.fillRect(QRectF(left, strip.bottom() - height, right - left, height), ACCENT)
        under = QPointF(strip.center().x(), strip.bottom() + 2)
        write(painter, under, f"boxes in the last {HISTORY_SECONDS} s", colour=MUTED)

    def _step(self, result: FrameResult, starts: int) -> TeamworkState:
        alone, counts, now = self._alone.step(result, starts), self._counts, result.frame.time
        while counts and counts[-1].time >= now:
            counts.pop()
        held = sum(not each.lost for each in alone.values())
        counts.append(Counts(now, (len(result.faces), held, len(result.tracks or ()))))
        while now - counts[0].time > HISTORY_SECONDS:
            counts.popleft()
        return TeamworkState(result, alone, tuple(counts))
