"""The detector and the trackers together."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.detector import Detector
from corrfd.detection.results import Face, Search
from corrfd.detection.stopwatch import Stopwatch
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.settings import Settings
from corrfd.tracking import association, candidates
from corrfd.tracking.candidates import Candidate, evidence
from corrfd.tracking.clock import Clock, Continuity
from corrfd.tracking.designs import DESIGNS
from corrfd.tracking.face import TrackedFace
from corrfd.tracking.parameters import default_learning_rate
from corrfd.tracking.results import Event, EventKind, Snapshot, Track, View
from corrfd.tracking.scene import Scene
from corrfd.tracking.tracker import Tracker
from corrfd.tracking.window import Picture

HOLD = 2.5
"""Seconds for which a face that is out of sight keeps its identity."""

_WEAK = 0.4  # detections count from this share of the threshold
_COVERED = 0.3  # IoU with a detected face at which an undetected one is taken to be behind it


class FaceTracker:
    """Finds the faces in a video's frames, and keeps an identity for each. Use it from one thread at a time.

    `settings` are the fields of `Settings`. `detector` may be a `Detector`, whose settings then hold,
    or False to follow only the boxes given to `follow`.
    """

    def __init__(self, *, detector: Detector | bool = True, **settings: Any) -> None:
        self.settings = Settings(**settings)
        if isinstance(detector, Detector):
            own = {name: getattr(detector, name) for name in ("min_face", "threshold", "verify", "region")}
            for name, value in own.items():
                if name in settings and getattr(self.settings, name) != value:
                    raise InputError(f"{name} is {settings[name]!r}, but the given detector's is {value!r}")
            self.settings = Settings(**settings | own)
        self.detector = Detector.from_settings(self.settings) if detector is True else detector or None
        self._design = DESIGNS[self.settings.features]
        self._faces: list[TrackedFace] = []
        self._drawn: dict[int, Tracker] = {}
        self._candidates: list[Candidate] = []
        self._scene = Scene()
        self._memory: object = None
        self._identities = 0
        self._size: tuple[int, int] | None = None
        self._clock = Clock()
        self._continuity = Continuity.BROKEN
        self._forget_frame()

    @classmethod
    def from_settings(cls, settings: Settings, *, detector: Detector | bool = True) -> Self:
        return cls(detector=detector, **asdict(settings))

    def _forget_frame(self) -> None:
        self.tracks: list[Track] = []
        """What is seen in the last frame, by identity."""
        self.events: list[Event] = []
        """The tracks that began, were lost, were recovered or ended in it."""
        self.seconds: dict[str, float] = {}
        """The time that each stage took."""
        self.search: Search | None = None
        """The detector's result, which has weak detections too."""

    def update(self, image: np.ndarray, time: float | None = None, *, trace: bool = False) -> list[Track]:
        """The faces and drawn targets that are seen in the next frame.

        `time` is the frame's, in seconds. Without it, or if it does not advance, 1/30 s is taken to have
        passed. `trace` keeps the detector's working in `search.trace`, and changes no result.
        """
        clock, continuity = self._clock.advanced(time)
        if self.detector:
            image = to_grey(image)
        picture = Picture(image)
        afresh = self._size != picture.size or continuity is not Continuity.CONTINUOUS
        now = clock.now

        # Nothing changes before the search, which may refuse the frame.
        search = self.detector and self.detector.search(
            image,
            threshold=self.settings.threshold * (_WEAK if self.settings.verify else 1),
            trace=trace,
            known=[] if afresh else [face.expected(now) for face in self._faces if face.lost is None],
            memory=None if afresh else self._memory,
        )
        watch = Stopwatch()
        self._forget_frame()
        self._clock, self._continuity = clock, continuity
        if continuity is Continuity.BROKEN and self._size:
            self._end_all()
            self._scene = Scene()
        if search:
            self.search, self._memory = search, search.memory
            self._track_faces(picture, search.faces)
        self._size = picture.size
        for id, tracker in self._drawn.items():
            self._track_drawn(id, tracker, image)
        self.tracks.sort(key=lambda track: track.id)
        watch.lap("trackers")
        self.seconds = (search.seconds if search else {}) | watch.seconds
        return self.tracks

    def follow(self, image: np.ndarray, box: Iterable[float]) -> int:
        """Follow any object too, from the frame just given to `update`. Returns its identity.

        The new track joins `tracks` and `events`. It lasts until a scene cut or `finish`.
        """
        settings = self.settings
        tracker = Tracker(image, box, features=settings.features, learning_rate=settings.learning_rate)
        self._identities += 1
        id, state = self._identities, tracker.state
        self._drawn[id] = tracker
        self.tracks = [*self.tracks, Track(id, state.box, state.psr, tracker.confidence, None, "drawn")]
        self.events = [*self.events, Event("begin", id, state.box)]
        return id

    def finish(self) -> list[Event]:
        """End all tracks, as at the end of a video. Returns those events, which are then all of `events`."""
        self._forget_frame()
        self._end_all()
        self._scene, self._memory, self._size, self._clock = Scene(), None, None, Clock()
        return self.events

    def views(self) -> dict[int, View]:
        """The patch, filter and surface of each tracker that ran on the last frame, by identity."""
        views = {id: view for id, tracker in self._drawn.items() if (view := tracker.view())}
        for face in self._faces:
            if face.match:
                views[face.id] = face.mosse.view(face.match, lost=face.lost is not None)
        return dict(sorted(views.items()))

    def snapshot(self) -> Snapshot:
        """All that later frames depend on. Its arrays are shared with the trackers: do not write to them."""
        faces = [face.pack() for face in self._faces]
        drawn = {id: tracker.pack(str(id)) for id, tracker in self._drawn.items()}
        scene, arrays = self._scene.pack()
        for _, part in (*faces, *drawn.values()):
            arrays |= part
        if isinstance(self._memory, np.ndarray):
            arrays["memory"] = self._memory
        header = {
            "faces": [about for about, _ in faces],
            "drawn": [(id, about) for id, (about, _) in drawn.items()],
            "candidates": list(self._candidates),
            "scene": scene,
            "identities": self._identities,
            "size": self._size,
            "clock": asdict(self._clock),
        }
        return Snapshot(header, arrays)

    def restore(self, snapshot: Snapshot) -> None:
        """Go on exactly as the tracker that gave the snapshot would, if it had the same settings."""
        header, arrays = snapshot
        try:
            faces = [TrackedFace.unpack(self._design, about, arrays) for about in header["faces"]]
            drawn = {
                id: Tracker.unpack(self.settings, str(id), about, arrays) for id, about in header["drawn"]
            }
            waiting = [Candidate(Box(*box), float(so_far)) for box, so_far in header["candidates"]]
            scene = Scene.unpack(header["scene"], arrays)
            identities, size, clock = header["identities"], header["size"], Clock(**header["clock"])
            size = size and (int(size[0]), int(size[1]))
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"the snapshot is damaged, or was taken under other settings: {error}") from None
        self._faces, self._drawn, self._candidates, self._scene = faces, drawn, waiting, scene
        self._identities, self._size, self._clock = identities, size, clock
        self._memory = arrays.get("memory")
        self._forget_frame()

    def _track_faces(self, picture: Picture, found: list[Face]) -> None:
        now, threshold = self._clock.now, self.settings.threshold
        if self._size and self._size != picture.size:
            self._candidates = []
            for face in self._faces:
                face.stretch(picture.size[0] / self._size[0], picture.size[1] / self._size[1])
        if self._scene.is_cut(picture, faces=any(face.score >= threshold for face in found)):
            self._end_all()
        for face in [face for face in self._faces if face.lost is not None and now - face.lost > HOLD]:
            self._faces.remove(face)
            self._announce("end", face)

        # Faces that were in sight take the detections that lie where they should be.
        for face in self._faces:
            face.match = face.look(picture, face.expected(now)) if face.lost is None else None
        if self._continuity is Continuity.SPARSE:
            self._candidates = []
            for face in [face for face in self._faces if not face.is_unchanged()]:
                self._faces.remove(face)
                self._announce("end", face)
        visible = [face for face in self._faces if face.lost is None]
        pairs = association.follow(visible, found, self._area(picture), now)
        for t, f in pairs:
            self._correct(visible[t], picture, found[f])
        taken = {f for _, f in pairs}
        self._place(picture, [face for f, face in enumerate(found) if f not in taken])

        for face in visible:
            if face.seen == now and face.credit >= 0:
                continue
            if face.seen < now and face.can_carry(now) and self._is_in_the_open(face, picture):
                face.carry(now)
            else:
                face.lost = now
                self._announce("lost", face)
        self.tracks += [face.report(picture.size) for face in self._faces if face.lost is None]

    def _place(self, picture: Picture, found: list[Face]) -> None:
        """Each of the other detections is a face found again, a new one, or not yet either."""
        now, threshold = self._clock.now, self.settings.threshold
        seen, missed = candidates.advance(self._candidates, found, threshold)
        sure = [n for n, face in enumerate(found) if face.score >= threshold or seen[n].confirmed]
        absent = [face for face in self._faces if face.seen < now]
        placed, area = set(), self._area(picture)
        for t, f, match in association.recognise(absent, [found[n] for n in sure], picture, area, now):
            face = absent[t]
            # A filter that holds on to its face where it was is not called away by a lookalike.
            if face.match and face.match.peak > match.peak and face.can_carry(now):
                continue
            was_lost, face.match = face.lost is not None, match
            self._correct(face, picture, found[sure[f]])
            placed.add(sure[f])
            if was_lost:
                face.report(picture.size)
                self._announce("recovered", face)
        for n in sure:
            # A frame with no recent past has nothing else to judge by.
            proven = seen[n].confirmed or self._continuity is not Continuity.CONTINUOUS
            if n not in placed and proven and self._is_large_enough(found[n].box, area):
                self._identities += 1
                self._faces.append(TrackedFace.start(self._identities, self._design, picture, found[n], now))
                self._announce("begin", self._faces[-1])
                placed.add(n)
        self._candidates = missed + [c for n, c in enumerate(seen) if n not in placed and c.evidence > 0]

    def _is_large_enough(self, box: Box, area: Box) -> bool:
        """The detector also finds faces a little below `min_face`. They keep a track, but begin none."""
        clipped = box.y <= area.y or box.y + box.h >= area.y + area.h
        return clipped or box.h >= self.settings.min_face

    def _correct(self, face: TrackedFace, picture: Picture, found: Face) -> None:
        says = evidence(found.score, self.settings.threshold)
        rate = self.settings.learning_rate
        rate = default_learning_rate(self.settings.features, "detected") if rate is None else rate
        face.correct(picture, self._area(picture), found, self._clock.now, says, rate)

    def _area(self, picture: Picture) -> Box:
        """The part of the frame that is searched."""
        region = self.settings.region
        return region.clipped(*picture.size) if region else Box(0, 0, *picture.size)

    def _is_in_the_open(self, face: TrackedFace, picture: Picture) -> bool:
        """Whether the filter's peak is inside the searched area, and not on a face that another track has."""
        assert face.match is not None
        box = face.peak_box(face.match)
        (x, y), area = box.centre, self._area(picture)
        others = [other.box for other in self._faces if other.seen == self._clock.now]
        inside = 0 <= x - area.x <= area.w and 0 <= y - area.y <= area.h
        return inside and not (others and iou(box, others).max() > _COVERED)

    def _track_drawn(self, id: int, tracker: Tracker, image: np.ndarray) -> None:
        was_lost = tracker.state.lost
        state = tracker.update(image)
        if state.lost != was_lost:
            self.events.append(Event("lost" if state.lost else "recovered", id, state.box))
        if not state.lost:
            self.tracks.append(Track(id, state.box, state.psr, tracker.confidence, None, "drawn"))

    def _announce(self, kind: EventKind, face: TrackedFace) -> None:
        self.events.append(Event(kind, face.id, face.reported))

    def _end_all(self) -> None:
        boxes = {face.id: face.reported for face in self._faces}
        boxes |= {id: tracker.state.box for id, tracker in self._drawn.items()}
        self.events += [Event("end", id, box) for id, box in sorted(boxes.items())]
        self._faces, self._drawn, self._candidates = [], {}, []
