"""Tracking a video frame by frame. `corrfd track` and the window both use this, so their results agree."""

from collections.abc import Iterable

import corrfd
from corrfd.analysis.checkpoints import START, Checkpoint
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box
from corrfd.detection.detector import Detector
from corrfd.sources import Frame
from corrfd.tracking.results import Event, Track


class Runner:
    """A `FaceTracker` that follows a plan, and can be put back to any checkpoint. Use it from one thread.

    Without a detector, it follows only the plan's drawn boxes. `next` is the number of the frame that it
    expects next.
    """

    def __init__(self, plan: Plan, detector: Detector | None) -> None:
        self.plan = plan
        self._detector = detector
        self.restore(START)

    def checkpoint(self) -> Checkpoint:
        """The present state, which `restore` can return to."""
        return Checkpoint(self.next, self.tracker.snapshot())

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back, or forward, to a state that was saved under the same settings."""
        self.next = checkpoint.next
        if checkpoint.snapshot is None:
            detector = self._detector or False
            self.tracker = corrfd.FaceTracker.from_settings(self.plan.settings, detector=detector)
        else:
            self.tracker.restore(checkpoint.snapshot)

    def advance(self, frame: Frame, *, trace: bool = False, views: bool = False) -> FrameResult:
        """Track the next frame, and start to follow the boxes drawn on it or on any frames that were skipped.

        A drawn box that lies outside the frame is ignored. Without a detector it raises `InputError`
        instead, because the run would have nothing to follow.
        """
        tracker = self.tracker
        tracker.update(frame.image, frame.time, trace=trace)
        height, width = frame.image.shape[:2]
        for seed in self.plan.seeds:
            if self.next <= seed.frame <= frame.index:
                inside = seed.box.clipped(width, height)
                if inside.w * inside.h > 0 or self._detector is None:
                    tracker.follow(frame.image, seed.box)
        self.next = frame.index + 1
        return FrameResult(
            frame,
            self.plan,
            list(tracker.tracks),
            list(tracker.events),
            tracker.search,
            tracker.views() if views else None,
            dict(tracker.seconds),
            exact=True,
        )


class OpenTracks:
    """Keeps count of the tracks that have not ended, so that the last frame of an output can end them."""

    def __init__(self) -> None:
        self._last_boxes: dict[int, Box] = {}

    def events_to_write(self, tracks: Iterable[Track], events: list[Event], *, last: bool) -> list[Event]:
        """Return a frame's events. On the `last` frame, add an "end" for each track that is still open.

        Call this once for each frame, in order.
        """
        self._last_boxes.update((track.id, track.box) for track in tracks)
        for event in events:
            if event.kind == "end":
                self._last_boxes.pop(event.id, None)
        still_open = sorted(self._last_boxes.items()) if last else []
        return events + [Event("end", identity, box, "finished") for identity, box in still_open]
