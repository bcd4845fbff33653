"""The engine at one place in a video."""

import corrfd
from corrfd.analysis.checkpoints import START, Checkpoint
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan
from corrfd.detection.detector import Detector
from corrfd.sources import Frame


class Runner:
    """Runs a plan frame after frame, and can be put back to any checkpoint. It stays on one thread."""

    def __init__(self, plan: Plan, detector: Detector) -> None:
        self.plan = plan
        self._detector = detector
        self.restore(START)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.next, self.tracker.snapshot())

    def restore(self, checkpoint: Checkpoint) -> None:
        self.next = checkpoint.next
        if checkpoint.snapshot is None:
            self.tracker = corrfd.FaceTracker.from_settings(self.plan.settings, detector=self._detector)
        else:
            self.tracker.restore(checkpoint.snapshot)

    def advance(self, frame: Frame, *, trace: bool = False, views: bool = False) -> FrameResult:
        """Track the next frame. It takes up the boxes drawn on it, and on any frames that were left out."""
        tracker = self.tracker
        tracker.update(frame.image, frame.time, trace=trace)
        height, width = frame.image.shape[:2]
        for seed in self.plan.seeds:
            if self.next <= seed.frame <= frame.index and min(seed.box.clipped(width, height)[2:]) > 0:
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
