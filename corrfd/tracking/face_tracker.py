"""The detector and the trackers together."""

from collections.abc import Iterable
from dataclasses import asdict
from time import perf_counter
from typing import Any, Self

import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.detector import Detector
from corrfd.detection.results import Search
from corrfd.settings import Settings
from corrfd.tracking.results import Event, Snapshot, State, Track, View
from corrfd.tracking.tracker import Tracker


class FaceTracker:
    """Finds faces in a video's frames and keeps their identities. `settings` are the fields of `Settings`."""

    def __init__(self, *, detector: Detector | bool = True, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self.detector = Detector.from_settings(self.settings) if detector is True else detector or None
        self.events: list[Event] = []
        self.seconds: dict[str, float] = {}
        self.search: Search | None = None
        self.tracks: list[Track] = []
        self._trackers: dict[int, Tracker] = {}
        self._drawn: list[int] = []
        self._count = 0

    @classmethod
    def from_settings(cls, settings: Settings, *, detector: Detector | bool = True) -> Self:
        return cls(detector=detector, **asdict(settings))

    def _begin(self, image: np.ndarray, box: Iterable[float]) -> Tracker:
        tracker = Tracker(image, box)
        self._count += 1
        self._trackers[self._count] = tracker
        self.events.append(Event("begin", self._count, tracker.state.box))
        return tracker

    def follow(self, image: np.ndarray, box: Iterable[float]) -> int:
        state = self._begin(image, box).state
        self._drawn.append(self._count)
        self.tracks = [*self.tracks, Track(self._count, state.box, state.psr, 1.0, None)]
        return self._count

    def update(self, image: np.ndarray, time: float | None = None, *, trace: bool = False) -> list[Track]:
        self.search = self.detector.search(image, trace=trace) if self.detector else None
        started = perf_counter()
        faces = list(self.search.faces) if self.search else []
        self.events, self.tracks = [], []
        for id, tracker in list(self._trackers.items()):
            state = tracker.update(image)
            face = next((face for face in faces if iou(face.box, state.box)[0, 0] > 0.3), None)
            if id in self._drawn and not state.lost:
                self.tracks.append(Track(id, state.box, state.psr, 1.0, None))
            elif face:
                faces.remove(face)
                self.tracks.append(Track(id, face.box, state.psr, face.score, face.eyes))
            else:
                del self._trackers[id]
                self.events.append(Event("end", id, state.box))
        for face in faces:
            psr = self._begin(image, face.box).state.psr
            self.tracks.append(Track(self._count, face.box, psr, face.score, face.eyes))
        self.seconds = {**(self.search.seconds if self.search else {}), "trackers": perf_counter() - started}
        return self.tracks

    def views(self) -> dict[int, View]:
        return {id: tracker.view() for id, tracker in self._trackers.items()}

    def finish(self) -> list[Event]:
        self.events = [Event("end", id, tracker.state.box) for id, tracker in self._trackers.items()]
        self._trackers, self.tracks = {}, []
        return self.events

    def snapshot(self) -> Snapshot:
        boxes = [[id, list(tracker.state.box)] for id, tracker in self._trackers.items()]
        arrays = {f"{id}.{name}": getattr(t, name) for id, t in self._trackers.items() for name in "ab"}
        return Snapshot({"count": self._count, "drawn": list(self._drawn), "boxes": boxes}, arrays)

    def restore(self, snapshot: Snapshot) -> None:
        header, arrays = snapshot
        self._count, self._drawn, self._trackers = header["count"], list(header["drawn"]), {}
        for id, box in header["boxes"]:
            tracker = self._trackers[id] = Tracker.__new__(Tracker)
            tracker.state, tracker.rate = State(Box(*box), 0.0, False), 0.125
            tracker.a, tracker.b = arrays[f"{id}.a"], arrays[f"{id}.b"]
