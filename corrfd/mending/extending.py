"""Extending tracks beyond where the engine had them, with a closer look by the detector.

A track begins only once its face is large and sure enough. Knowing where the face will be, a search of just
that place can accept one that is smaller, fainter or partly hidden.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from corrfd.analysis.log import TRACK, to_tracks, track_row
from corrfd.appearance.heads import roll_of
from corrfd.boxes import Box, iou
from corrfd.detection.model import Model
from corrfd.images import to_grey
from corrfd.mending.edits import Anchor, SetBoxes
from corrfd.mending.track_set import TrackSet
from corrfd.settings import Settings
from corrfd.sources import Frame
from corrfd.tracking.faces.second_look import search_upright
from corrfd.tracking.parameters import Confirmation
from corrfd.tracking.results import Track

_MAX_SECONDS = 2.0
_MAX_KEPT_BYTES = 256 << 20
_MAX_UNSEEN_SECONDS = 0.25
_SMALLEST_SHARE = 0.6  # of `min_face`
_MIN_IOU = (
    0.3  # of a detection with the last box, to continue it; and with another track's, to be taken by it
)


class _KeptFrame(NamedTuple):
    number: int
    time: float
    grey: np.ndarray
    boxes: list[Box]
    """Those of all tracks and of their extensions."""


@dataclass
class _Extension:
    """The boxes that continue a track in one direction from the end of one of its runs."""

    anchor: Anchor
    box: Box
    roll: float
    start_time: float
    last_seen: float
    rows: list[tuple[Any, ...]] = field(default_factory=list)


class Extender:
    """Extends each run of each face track backward and forward. Give it all frames of the video, in order."""

    def __init__(self, tracks: TrackSet, settings: Settings, model: Model) -> None:
        self._tracks, self._model = tracks, model
        self._settings = replace(settings, threshold=Confirmation.weak_score * settings.threshold)
        self._recent: deque[_KeptFrame] = deque()
        self._running: list[_Extension] = []
        self._all: list[_Extension] = []
        self._firsts: dict[int, list[Anchor]] = defaultdict(list)
        self._lasts: dict[int, list[Anchor]] = defaultdict(list)
        for track in tracks.in_order():
            for first, last in track.runs.tolist() if track.is_face else ():
                self._firsts[first].append(Anchor.of(track, first))
                self._lasts[last].append(Anchor.of(track, last))

    @property
    def edits(self) -> list[SetBoxes]:
        """An edit for each extension that has found anything."""
        found = [each for each in self._all if each.rows]
        return [
            SetBoxes(each.anchor, np.array(sorted(each.rows, key=lambda row: row[0]), TRACK))
            for each in found
        ]

    def add(self, frame: Frame) -> None:
        """Take the next frame."""
        boxes = [track.box for track in self._tracks.tracks_at(frame.index)]
        kept, recent = _KeptFrame(frame.index, frame.time, to_grey(frame.image), boxes), self._recent
        self._running = [extension for extension in self._running if self._step(extension, kept)]
        for anchor in self._firsts.get(frame.index, ()):
            extension = self._begin(anchor, frame.time)
            all(self._step(extension, earlier) for earlier in reversed(recent))
        self._running += [self._begin(anchor, frame.time) for anchor in self._lasts.get(frame.index, ())]
        recent.append(kept)
        while (
            frame.time - recent[0].time > _MAX_SECONDS
            or (len(recent) - 1) * kept.grey.nbytes > _MAX_KEPT_BYTES
        ):
            recent.popleft()

    def _begin(self, anchor: Anchor, time: float) -> _Extension:
        (face,) = to_tracks(self._tracks[anchor.id].at(anchor.frame))
        self._all.append(_Extension(anchor, face.box, roll_of(face.box, face.eyes), time, time))
        return self._all[-1]

    def _step(self, extension: _Extension, frame: _KeptFrame) -> bool:
        """Look for the face in one more frame. Returns False if the extension has come to its end."""
        anchor = extension.anchor
        if (
            abs(frame.time - extension.start_time) > _MAX_SECONDS
            or extension.box.h < max(_SMALLEST_SHARE * self._settings.min_face, 1)
            or self._tracks.has_cut(anchor.frame, frame.number)
            or len(self._tracks[anchor.id].at(frame.number))
        ):
            return False
        face = self._find(frame.grey, extension.box, extension.roll)
        if face is None:
            return abs(frame.time - extension.last_seen) < _MAX_UNSEEN_SECONDS
        if iou(face.box, frame.boxes).max(initial=0) >= _MIN_IOU or not self._is_allowed(face.box):
            return False
        extension.box, extension.last_seen = face.box, frame.time
        extension.rows.append(track_row(frame.number, face))
        frame.boxes.append(face.box)
        return True

    def _find(self, grey: np.ndarray, box: Box, roll: float) -> Track | None:
        """The detection, however weak, that overlaps a box most."""
        faces = search_upright(self._model, self._settings, grey, box, roll)
        boxes = [face.box.clipped(*grey.shape[::-1]) for face in faces]
        overlaps = iou(box, boxes)[0]
        if overlaps.max(initial=0) < _MIN_IOU:
            return None
        best = int(overlaps.argmax())
        return Track(0, boxes[best], 0.0, faces[best].score, faces[best].eyes)

    def _is_allowed(self, box: Box) -> bool:
        """True if a box is centred in the search region."""
        region, (x, y) = self._settings.region, box.centre
        return region is None or (0 <= x - region.x <= region.w and 0 <= y - region.y <= region.h)
