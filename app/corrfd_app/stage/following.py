"""Trackers that the stage runs beside the session's, so that it can freeze them or deny them the detector."""

from collections import deque
from typing import NamedTuple

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import iou
from corrfd.sources import Frame
from corrfd.tracking.results import TargetState, Track, View
from corrfd.tracking.tracker import Tracker

HISTORY_SECONDS = 10
_MAX_STEP_SECONDS = 0.9  # After a longer step, or any step back, a tracker starts anew.
_ASTRAY_SECONDS = 2.0  # A tracker that is off its visible track for this long is put back on it.


def follows_on(last: Frame | None, frame: Frame) -> bool:
    """True if a tracker can go from one frame to another."""
    return last is not None and 0 <= frame.time - last.time <= _MAX_STEP_SECONDS


class Orders(NamedTuple):
    """What the presenter wants of the stage's tracker."""

    track: int | None = None
    """The identity to follow. If there is no such track, the largest is taken."""
    features: str = "grey"
    frozen: bool = False
    starts: int = 0
    """Goes up each time that the filter is to be learnt anew."""


class Reading(NamedTuple):
    """The tracker's PSR at one time, in seconds."""

    time: float
    psr: float
    lost: bool


class Followed(NamedTuple):
    """The stage's tracker on one frame."""

    frame: Frame
    id: int
    state: TargetState
    view: View
    learning_rate: float
    readings: tuple[Reading, ...]


class StageTracker:
    """A `Tracker` that starts from the box of one of the session's tracks, and then goes on by itself.

    It reports a PSR on every frame, even while its target is covered. Use it from one thread.
    """

    def __init__(self) -> None:
        self.id = 0
        """The identity of the track that it started from."""
        self._tracker: Tracker | None = None
        self._frame: Frame | None = None
        self._orders, self._rate, self._last_on_track = Orders(), 0.0, 0.0
        self._bystanders: set[int] = set()  # Tracks that were seen beside the target, and so are not it.
        self._readings: deque[Reading] = deque()

    def step(self, result: FrameResult, orders: Orders) -> Followed | None:
        """Go on to a frame. Returns None while there is nothing to follow."""
        frame, last, readings = result.frame, self._frame, self._readings
        if orders._replace(frozen=False) != self._orders._replace(frozen=False) or not follows_on(
            last, frame
        ):
            self._tracker = None
            readings.clear()
        if orders.track != self._orders.track:
            self.id = orders.track or 0
        self._frame, self._orders = frame, orders
        if self._tracker and last and frame.time > last.time:
            self._tracker.learning_rate = 0 if orders.frozen else self._rate
            self._tracker.update(frame.image)
            readings.append(Reading(frame.time, self._tracker.state.psr, self._tracker.state.lost))
        if track := self._track_to_start_on(result.tracks or [], frame.time):
            self._tracker = Tracker(frame.image, track.box, features=orders.features)
            self.id, self._rate, self._last_on_track = track.id, self._tracker.learning_rate, frame.time
        if self._tracker is None or (view := self._tracker.view()) is None:
            return None
        if not readings:
            readings.append(Reading(frame.time, view.psr, view.lost))
        while frame.time - readings[0].time > HISTORY_SECONDS:
            readings.popleft()
        rate = 0 if orders.frozen else self._rate
        return Followed(frame, self.id, self._tracker.state, view, rate, tuple(readings))

    def _track_to_start_on(self, tracks: list[Track], now: float) -> Track | None:
        """The track to learn from, if there is no tracker or it has strayed for long while not frozen."""
        own = next((track for track in tracks if track.id == self.id), None)
        if self._tracker is None:
            self._bystanders = set()
        newcomers = [track for track in tracks if track.id not in self._bystanders]
        track = own or max(newcomers, key=lambda track: track.box.h, default=None)
        if self._tracker is None:
            return track
        state = self._tracker.state
        on_track = not state.lost and (own is None or iou(own.box, state.box).item() > 0.3)
        if on_track and own:
            self._bystanders = {track.id for track in tracks}
        if on_track or track is None or self._orders.frozen:
            self._last_on_track = now
        return track if now - self._last_on_track > _ASTRAY_SECONDS else None


class TrackersAlone:
    """A `Tracker` on each track of one frame, with no help from the detector. Use it from one thread."""

    def __init__(self) -> None:
        self._trackers: dict[int, Tracker] = {}
        self._frame: Frame | None = None
        self._starts = 0

    def step(self, result: FrameResult, starts: int) -> dict[int, TargetState]:
        """Go on to a frame, or start from its tracks if `starts` has changed. Returns states by identity."""
        frame, last = result.frame, self._frame
        if starts != self._starts or not follows_on(last, frame) or not self._trackers:
            self._trackers = {track.id: Tracker(frame.image, track.box) for track in result.tracks or ()}
        elif last and frame.time > last.time:
            for tracker in self._trackers.values():
                tracker.update(frame.image)
        self._frame, self._starts = frame, starts
        return {id: tracker.state for id, tracker in self._trackers.items()}
