"""The public tracker of many faces: it runs the detector and all the filters on each frame."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.detector import Detector
from corrfd.detection.results import Search
from corrfd.detection.stopwatch import Stopwatch
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.settings import Settings
from corrfd.tracking.clock import FrameClock
from corrfd.tracking.faces.cuts import CutDetector
from corrfd.tracking.faces.frame_update import FrameUpdate
from corrfd.tracking.faces.population import FacePopulation
from corrfd.tracking.faces.track import FaceTrack
from corrfd.tracking.filter.sampling import FrameSampler
from corrfd.tracking.life_cycle import LifeCycle
from corrfd.tracking.motion import FrameSize
from corrfd.tracking.packing import pack, packable, unpack
from corrfd.tracking.parameters import Confirmation, learning_rate_for
from corrfd.tracking.results import Event, EventReason, Snapshot, Track, View
from corrfd.tracking.target.follower import TargetFollower


@packable
@dataclass
class _VideoState:
    """All that later frames depend on."""

    faces: FacePopulation = field(default_factory=FacePopulation)
    drawn: list[tuple[LifeCycle, TargetFollower]] = field(default_factory=list)
    clock: FrameClock = field(default_factory=FrameClock)
    cuts: CutDetector = field(default_factory=CutDetector)
    frame_size: FrameSize | None = None
    detector_memory: Any = None


class FaceTracker:
    """Finds the faces in the frames of a video, and keeps an identity for each.

    Use it from one thread at a time.

    Parameters
    ----------
    model : str or path, default "faces"
        The name of a shipped model, or the path of a model file.
    min_face : float, default 40
        The height in pixels of the smallest face that begins a track.
    threshold : float, default 0.5
        The lowest score that counts as a face. Weaker detections only help tracks along.
    verify : bool, default True
        False tracks the raw peaks of the filter bank.
    region : four numbers, optional
        The x, y, width and height of the only part of the frame to search.
    any_roll : bool, default False
        True finds faces at every angle, even upside down, in about twice the time.
    features : {"channels", "grey"}, default "channels"
        What the filters correlate. "grey" is Bolme's plain tracker.
    learning_rate : float, optional
        The weight of the newest frame in a filter, from 0 to 1. The default is 0.05 for a face and 0.02 for
        a drawn target, or 0.25 and 0.125 with "grey".
    remember : float, default 30
        For how many seconds a person who is out of sight keeps their identity.
    detector : Detector or bool, default True
        A detector that is already loaded, whose settings replace the defaults of the first five arguments.
        False follows only the boxes that are given to `follow`.

    Attributes
    ----------
    tracks : list of Track
        What is seen in the last frame, in the order of the identities.
    events : list of Event
        The tracks that began, were lost, were recovered or ended in that frame, and any cut.
    search : Search or None
        The detector's result for that frame, which has weak detections too.
    seconds : dict of str to float
        The time that each stage took on that frame.

    Raises
    ------
    InputError
        If an argument is not valid, or contradicts the given detector.

    Examples
    --------
    >>> import corrfd
    >>> faces = corrfd.FaceTracker(min_face=40)
    >>> with corrfd.open_source("demo") as source:
    ...     frame = source.read(0)
    >>> [track.id for track in faces.update(frame.image, frame.time)]
    [1, 2]
    >>> [event.kind for event in faces.finish()]
    ['end', 'end']
    """

    tracks: list[Track]
    events: list[Event]
    search: Search | None
    seconds: dict[str, float]

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        min_face: float | None = None,
        threshold: float | None = None,
        verify: bool | None = None,
        region: Iterable[float] | None = None,
        any_roll: bool | None = None,
        features: str = Settings.features,
        learning_rate: float | None = None,
        remember: float = Settings.remember,
        detector: Detector | bool = True,
    ) -> None:
        shared = {
            "min_face": min_face,
            "threshold": threshold,
            "verify": verify,
            "region": region,
            "any_roll": any_roll,
        }
        own = {name: getattr(detector, name) for name in shared} if isinstance(detector, Detector) else {}
        named: dict[str, Any] = shared | {"model": model}
        given = {name: value for name, value in named.items() if value is not None}
        self.settings = Settings(
            features=features, learning_rate=learning_rate, remember=remember, **own | given
        )
        for name, value in own.items():
            if getattr(self.settings, name) != value:
                raise InputError(f"{name} is {given[name]!r}, but the given detector's is {value!r}")
        self.detector = Detector.from_settings(self.settings) if detector is True else detector or None
        self._video = _VideoState()
        self._clear_results()

    @classmethod
    def from_settings(cls, settings: Settings, *, detector: Detector | bool = True) -> Self:
        """Make a tracker from `Settings`. `detector` is as in the constructor."""
        return cls(detector=detector, **asdict(settings))

    def update(self, image: np.ndarray, time: float | None = None, *, trace: bool = False) -> list[Track]:
        """Track the faces and the drawn targets into the next frame.

        Parameters
        ----------
        image : (H, W), (H, W, 3) or (H, W, 4) uint8 array
            The frame: grey, BGR or BGRA. It may differ in size from the last.
        time : float, optional
            The frame's time in seconds. Without it, or if it stalls, 1/30 s is taken to have passed. After a
            step of over 2.5 s, people are known by their looks alone. A jump back of as much ends all tracks.
        trace : bool, default False
            Keep the detector's surfaces and peaks in `search.trace`. This changes no result.

        Returns
        -------
        list of Track
            What is seen in this frame. It is also kept in `tracks`.

        Raises
        ------
        InputError
            If the image or the time is not valid, or `region` lies outside it. The tracker is then unchanged.
        """
        video = self._video
        grey = to_grey(image) if self.detector else image
        clock, frame = video.clock.advanced(time), FrameSampler(grey)
        search = self._detect(grey, frame.size, clock, trace)  # nothing may change before this has succeeded
        watch = Stopwatch()
        self._clear_results()
        video.clock = clock
        self._handle_gap()
        is_cut = video.cuts.is_cut(frame) and search is not None
        if is_cut:
            self.events.insert(0, Event("cut", 0, Box(0, 0, *frame.size)))
        if search:
            self.search, video.detector_memory = search, search.memory
            self._track_faces(image, grey, search, is_cut)
        if video.drawn:
            self._track_drawn(FrameSampler(image), is_cut)
        video.frame_size = frame.size
        self.tracks.sort(key=lambda track: track.id)
        watch.lap("trackers")
        self.seconds = (search.seconds if search else {}) | watch.seconds
        return self.tracks

    def follow(self, image: np.ndarray, box: Iterable[float]) -> int:
        """Follow any object as well, until a cut takes it away, a gap in time or `finish`.

        Parameters
        ----------
        image : (H, W), (H, W, 3) or (H, W, 4) uint8 array
            The frame that was just given to `update`.
        box : four numbers
            The target's x, y, width and height in it, in pixels.

        Returns
        -------
        int
            The identity of the new track, which joins `tracks` and `events`.

        Raises
        ------
        InputError
            If the box has no area or lies wholly outside the image.
        """
        follower, state = TargetFollower.start(self.settings.features, FrameSampler(image), box)
        life = LifeCycle(self._video.faces.new_id(), state.box)
        self._video.drawn.append((life, follower))
        self.tracks = [*self.tracks, _drawn_track(life, follower, state.psr)]
        self.events = [*self.events, life.event("begin")]
        return life.id

    def finish(self) -> list[Event]:
        """End all tracks, as at the end of a video. Later tracks get new identities.

        Returns
        -------
        list of Event
            An "end" for each track. These are then all of `events`.
        """
        self._clear_results()
        self._end_all("finished")
        self._video = _VideoState(self._video.faces)
        return self.events

    def views(self) -> dict[int, View]:
        """Show what each filter saw and answered in the last frame.

        Returns
        -------
        dict of int to View
            The patch, the filter and the surface of each track whose filter ran, by identity.
        """
        views = {life.id: view for life, follower in self._video.drawn if (view := follower.view())}
        reasons = {event.id: event.reason for event in self.events}
        for face in self._located:
            life = face.person.life
            reason = "not detected" if life.state == "coasting" else reasons.get(life.id)
            view = face.filter.mosse.view(face.match, lost=not life.visible, reason=None)
            views[life.id] = replace(view, reason=reason)
        return dict(sorted(views.items()))

    def snapshot(self) -> Snapshot:
        """Save all that later frames depend on.

        Returns
        -------
        Snapshot
            JSON values and arrays. The arrays are shared with the tracker, so do not write to them.
        """
        arrays: dict[str, np.ndarray] = {}
        return Snapshot({"features": self.settings.features, "video": pack(self._video, arrays)}, arrays)

    def restore(self, snapshot: Snapshot) -> None:
        """Go on exactly as the tracker that gave a snapshot would.

        Parameters
        ----------
        snapshot : Snapshot
            The result of `snapshot` on a tracker with the same settings.

        Raises
        ------
        InputError
            If the snapshot is damaged or was taken with other features. The tracker is then unchanged.
        """
        header, arrays = snapshot
        try:
            if header["features"] != self.settings.features:
                raise ValueError("its filters were made for other features")
            self._video = unpack(header["video"], arrays)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"the snapshot is damaged, or was taken under other settings: {error}") from None
        self._clear_results()

    def _clear_results(self) -> None:
        self.tracks, self.events, self.seconds, self.search = [], [], {}, None
        self._located: list[FaceTrack] = []  # the faces whose filters ran in the last frame

    def _detect(self, image: np.ndarray, size: FrameSize, clock: FrameClock, trace: bool) -> Search | None:
        if not self.detector:
            return None
        video = self._video
        follows_on = size == video.frame_size and clock.continuity == "continuous"
        return self.detector.search(
            image,
            threshold=self.settings.threshold * (Confirmation.weak_score if self.settings.verify else 1),
            trace=trace,
            known=[face.predicted(clock.now) for face in video.faces.tracks if follows_on],
            memory=video.detector_memory if follows_on else None,
        )

    def _handle_gap(self) -> None:
        """End what cannot outlast a gap in time. People can, for as long as they are remembered."""
        video, clock = self._video, self._video.clock
        if clock.continuity in ("gap", "jump back"):
            video.cuts = CutDetector()
            if clock.continuity == "jump back" or clock.interval > self.settings.remember:
                self._end_all("gap")
            self.events += [life.event("end", "gap") for life, _ in video.drawn]
            video.drawn = []

    def _track_faces(self, image: np.ndarray, grey: np.ndarray, search: Search, is_cut: bool) -> None:
        assert self.detector is not None
        video, frame = self._video, FrameSampler(grey)
        if video.frame_size and video.frame_size != frame.size:
            video.faces.resize(video.frame_size, frame.size)
        is_continuous = video.clock.continuity == "continuous"
        interruption: EventReason | None = "cut" if is_cut else None if is_continuous else "gap"
        before = list(video.faces.tracks)
        self.events += FrameUpdate(
            video.faces,
            self.settings,
            self.detector.model,
            image,
            grey,
            video.clock,
            interruption,
            video.cuts.is_dropout,
        ).run(search.faces)
        self._located = before + video.faces.tracks
        self.tracks += [face.report(frame) for face in video.faces.tracks]

    def _track_drawn(self, frame: FrameSampler, is_cut: bool) -> None:
        video = self._video
        for life, follower in video.drawn:
            state = follower.update(frame, learning_rate_for(self.settings, "drawn"))
            if is_cut and state.reason:
                self.events += life.enter("ended", "cut")
            elif not state.lost:
                life.box = state.box
                self.events += life.enter("tracked")
            elif not video.cuts.is_dropout:
                self.events += life.enter("lost", state.reason)
            if life.visible:
                self.tracks.append(_drawn_track(life, follower, state.psr))
        video.drawn = [(life, follower) for life, follower in video.drawn if life.state != "ended"]

    def _end_all(self, reason: EventReason) -> None:
        video = self._video
        lives = [person.life for person in video.faces.people] + [life for life, _ in video.drawn]
        self.events += [life.event("end", reason) for life in sorted(lives, key=lambda life: life.id)]
        video.faces, video.drawn = FacePopulation(last_id=video.faces.last_id), []


def _drawn_track(life: LifeCycle, follower: TargetFollower, psr: float) -> Track:
    return Track(life.id, life.box, psr, follower.confidence, None, "drawn", life.state)
