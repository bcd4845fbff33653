"""The trace of a cascade's search: how many stages each window passed, and why the best were rejected."""

from collections.abc import Sequence

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import psr
from corrfd.detection.geometry import to_geometry
from corrfd.detection.results import Face, Level, Peak, Trace
from corrfd.detection.suppression import non_maximum_suppression
from corrfd.papers.alignment import Alignment
from corrfd.papers.popovici.cascade import PROPOSAL_STAGES
from corrfd.papers.popovici.window import (
    BETWEEN_EYES,
    COLUMNS,
    FACE_HEIGHT,
    ROWS,
    face_boxes,
    faces_in_windows,
)

_MAX_NEAR_MISSES = 100
_MAX_IOU = 0.3  # between two near misses that are both shown


def build_trace(
    shape: tuple[int, ...], scans: Sequence[np.ndarray], stages: int, merged: Sequence[Face], threshold: float
) -> Trace:
    """Describe the search of a frame of this `shape`.

    `scans` holds each level's counts of passed stages, which become its surface. The peaks are the `merged`
    faces, whatever their scores, and the near misses: windows that passed the proposal stages but not all.
    """
    proposed = min(PROPOSAL_STAGES, stages)
    levels, boxes, depths = [], [np.array([face.box for face in merged]).reshape(-1, 4)], []
    for passed in scans:
        level_shape = passed.shape[0] + ROWS - 1, passed.shape[1] + COLUMNS - 1
        down, across = shape[0] / level_shape[0], shape[1] / level_shape[1]
        x, y = (BETWEEN_EYES.real - 0.5) * across, (BETWEEN_EYES.imag - 0.5) * down
        extent = Box(x, y, passed.shape[1] * across, passed.shape[0] * down)
        levels.append(Level(FACE_HEIGHT * down, passed[None].astype(np.float32), extent))
        missed = (passed >= proposed) & (passed < stages)
        boxes.append(face_boxes(faces_in_windows(np.argwhere(missed), level_shape, shape)))
        depths.append(passed[missed])

    # The merged faces come first, then the best windows that lie apart from them and from each other.
    every_box, depth = np.concatenate(boxes), np.concatenate([np.full(len(merged), float(stages)), *depths])
    kept = non_maximum_suppression(to_geometry(every_box), depth, _MAX_IOU).tolist()
    apart = [n for n in kept if n >= len(merged)]
    chosen = [*range(len(merged)), *apart[:_MAX_NEAR_MISSES]]

    heights = np.log([level.face_height for level in levels])
    by_level: dict[int, list[tuple[int, Box]]] = {}
    for n in chosen:
        box = Box(*every_box[n].tolist())
        by_level.setdefault(int(np.abs(heights - np.log(box.h)).argmin()), []).append((n, box))
    peaks = {}
    for index, members in by_level.items():
        level = levels[index]
        points = [(z.real, z.imag) for z in (Alignment.from_box(box).between_eyes for _, box in members)]
        ratios = psr(level.surfaces[0], np.array([level.sample(*point) for point in points]))
        for (n, box), point, ratio in zip(members, points, ratios.tolist(), strict=True):
            scores = {"cascade": float(depth[n]) / stages}
            rejected_by: str | None = "cascade"
            if n < len(merged):
                scores["merge"] = merged[n].score
                rejected_by = None if merged[n].score >= threshold else "merge"
            peaks[n] = Peak(point, index, 0, float(depth[n]), ratio, box, scores, rejected_by)
    thresholds = {"bank": float(proposed), "cascade": 1.0, "merge": threshold}
    return Trace(("stages passed",), levels, [peaks[n] for n in chosen], thresholds, (0.0, float(stages)))
