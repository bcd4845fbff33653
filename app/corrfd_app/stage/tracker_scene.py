"""What the two scenes about one tracker share: the tracker, the presenter's orders for it, and its video."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd_app.look.theme import BAD
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.stage.following import Followed, Orders, StageTracker
from corrfd_app.stage.layout import columns, paint_message
from corrfd_app.stage.scene import Option, Scene
from corrfd_app.widgets.painting import DASHED, SOLID, track_colour

_NO_TRACK = "Nothing is being tracked.\n\nShow the camera a face, or drag a box in the main window."


@dataclass
class ChosenTracker:
    """The tracker that both scenes show, with the presenter's orders for it."""

    tracker: StageTracker = field(default_factory=StageTracker)
    orders: Orders = field(default_factory=Orders)

    def order(self, **changes: Any) -> None:
        """Change fields of the `Orders`."""
        self.orders = self.orders._replace(**changes)


class TrackerScene(Scene[Followed | None]):
    """A scene about the chosen tracker."""

    def __init__(self, session: Session, display: Display, chosen: ChosenTracker) -> None:
        super().__init__(session, display)
        self.chosen = chosen

    def options(self) -> list[Option]:
        """Freezing, the features, another track, and a fresh filter."""
        order, orders = self.chosen.order, self.chosen.orders
        grey = orders.features == "grey"
        return [
            Option("F", "Freeze learning", partial(order, frozen=not orders.frozen), orders.frozen),
            Option("C", "Channels", partial(order, features="channels" if grey else "grey"), not grey),
            Option("T", "Next track", self._take_next_track),
            Option("N", "New filter", partial(order, starts=orders.starts + 1)),
        ]

    def work(self, result: FrameResult) -> Callable[[], Followed | None]:
        """Take the tracker to a frame."""
        return partial(self.chosen.tracker.step, result, self.chosen.orders)

    def paint(self, painter: QPainter, area: QRectF, state: Followed | None) -> None:
        """Paint the tracker or, while there is none, the video and what to do."""
        if state:
            return self.paint_tracker(painter, area, state)
        left, right = columns(area, painter.fontMetrics().height(), 1, 1)
        if result := self.session.result:
            self.pane.paint_frame(painter, left, result.frame, self.look.mirrored)
        paint_message(painter, right, _NO_TRACK)

    def paint_tracker(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        """Paint the scene while there is a tracker."""
        raise NotImplementedError

    def paint_video(self, painter: QPainter, area: QRectF, followed: Followed) -> None:
        """Paint the frame with the tracker's box."""
        colour, style = (BAD, DASHED) if followed.state.lost else (track_colour(followed.id), SOLID)
        self.pane.paint_frame(painter, area, followed.frame, self.look.mirrored)
        self.pane.paint_box(painter, followed.state.box, colour, "", style)

    def _take_next_track(self) -> None:
        result, chosen = self.session.result, self.chosen
        if ids := [track.id for track in (result and result.tracks) or ()]:
            chosen.order(track=next((id for id in ids if id > chosen.tracker.id), ids[0]))
