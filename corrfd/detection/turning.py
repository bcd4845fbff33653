"""Finds faces at any roll, by searching turned copies of the frame as well."""

from collections import Counter
from dataclasses import dataclass, replace

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.detection.cascade import Cascade
from corrfd.detection.geometry import to_geometry
from corrfd.detection.model import Model, SearchOptions
from corrfd.detection.results import DUPLICATE, Face, LazyPeaks, Level, Peak, Point, Search, Trace
from corrfd.detection.suppression import SAME_FACE, non_maximum_suppression

_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class _Turn:
    """Turns a frame anticlockwise, and takes what was found in the turned copy back to the frame."""

    quarters: int
    height: int
    width: int

    def point(self, x: float, y: float) -> Point:
        height, width = self.height, self.width
        return ((x, y), (width - y, x), (width - x, height - y), (y, height - x))[self.quarters]

    def box(self, box: Box) -> Box:
        (x0, y0), (x1, y1) = self.point(box.x, box.y), self.point(box.x + box.w, box.y + box.h)
        return Box(min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0))

    def face(self, face: Face) -> Face:
        if face.eyes is None:
            return replace(face, box=self.box(face.box))
        left, right = sorted(self.point(*eye) for eye in face.eyes)
        return Face(self.box(face.box), face.score, (left, right))

    def level(self, level: Level) -> Level:
        surfaces = np.ascontiguousarray(np.rot90(level.surfaces, -self.quarters, axes=(1, 2)))
        return Level(level.face_height, surfaces, self.box(level.extent), turn=90 * self.quarters)


def search_at_any_roll(model: Model, grey: np.ndarray, options: SearchOptions) -> Search:
    """Search a frame and its half turn or, if the model knows only upright faces, all four quarter turns."""
    half_is_enough = isinstance(model, Cascade) and model.bank.covers_half_turn
    turns = [_Turn(quarters, *grey.shape) for quarters in range(0, 4, 2 if half_is_enough else 1)]
    afresh = replace(options, known=(), memory=None)  # These two describe the frame as it stands.
    searches = [model.search(grey, options)]
    searches += [model.search(cv2.rotate(grey, _ROTATIONS[turn.quarters]), afresh) for turn in turns[1:]]

    found = [turn.face(face) for turn, search in zip(turns, searches, strict=True) for face in search.faces]
    geometries = to_geometry(np.array([face.box for face in found]))
    best = non_maximum_suppression(geometries, np.array([face.score for face in found]), *SAME_FACE)
    faces = [found[n] for n in best]
    seconds: Counter[str] = Counter()
    for search in searches:
        seconds.update(search.seconds)
    traces = [search.trace for search in searches if search.trace]
    trace = _join(traces, turns, faces) if traces else None
    return Search(faces, dict(seconds), trace, searches[0].memory)


def _join(traces: list[Trace], turns: list[_Turn], faces: list[Face]) -> Trace:
    """One trace with the levels and peaks of all turns, in the frame's coordinates."""
    pairs = list(zip(traces, turns, strict=True))
    levels = {(n, turn): turn.level(level) for trace, turn in pairs for n, level in enumerate(trace.levels)}
    order = sorted(levels, key=lambda key: levels[key].face_height)

    def peaks() -> list[Peak]:
        joined = [
            replace(
                p, position=turn.point(*p.position), box=turn.box(p.box), level=order.index((p.level, turn))
            )
            for trace, turn in pairs
            for p in trace.peaks
        ]
        # A peak that was a face in its own turn may have lost to a better one of another.
        accepted = [n for n, peak in enumerate(joined) if peak.rejected_by is None]
        boxes = np.array([joined[n].box.clipped(turns[0].width, turns[0].height) for n in accepted])
        winners = {accepted[abs(boxes - face.box).sum(axis=1).argmin()] for face in faces if accepted}
        for n in set(accepted) - winners:
            joined[n] = replace(joined[n], rejected_by=DUPLICATE)
        return joined

    return replace(traces[0], levels=[levels[key] for key in order], peaks=LazyPeaks(peaks))
