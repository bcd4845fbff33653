"""The targets that give examples as the video plays: one of the session's tracks, or a dragged box."""

from collections.abc import Callable

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.sources import Frame
from corrfd.tracking.tracker import Tracker

Target = Callable[[FrameResult], Box | None]
"""Gives the target's box in each frame in turn, or None if it is not seen. It runs on a worker's thread."""
_MAX_STEP_SECONDS = 1.0


def box_of_track(id: int, result: FrameResult) -> Box | None:
    """The box of one of a frame's tracks."""
    return next((track.box for track in result.tracks or () if track.id == id), None)


class DraggedBox:
    """Follows a box with a tracker of its own, which leaves the session's tracks as they are."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._frame, self._box = frame, box
        self._tracker: Tracker | None = None

    def __call__(self, result: FrameResult) -> Box | None:
        """The box in a frame. A frame that does not follow on from the last one has none."""
        frame, last = result.frame, self._frame
        self._tracker = self._tracker or Tracker(last.image, self._box)
        if not 0 <= frame.time - last.time <= _MAX_STEP_SECONDS:
            return None
        if frame.time > last.time:
            self._tracker.update(frame.image)
            self._frame = frame
        return None if self._tracker.state.lost else self._tracker.state.box
