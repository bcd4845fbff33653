"""A search's working: how far each window got in the cascade, and the fate of those that got furthest."""

from collections.abc import Sequence

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import psr
from corrfd.detection.geometry import non_maximum_suppression, to_geometry
from corrfd.detection.results import Face, Level, Peak, Trace
from corrfd.papers.alignment import Alignment
from corrfd.papers.popovici.cascade import FIRST_STAGES
from corrfd.papers.popovici.window import BETWEEN_EYES, COLUMNS, FACE_HEIGHT, ROWS, face_boxes, place_faces

_NEAR_MISSES = 100


def trace_of(
    shape: tuple[int, ...], scans: Sequence[np.ndarray], stages: int, merged: Sequence[Face], threshold: float
) -> Trace:
    """`scans` holds each level's counts of passed stages, and `merged` all the averaged hits."""
    proposed = min(FIRST_STAGES, stages)
    levels, boxes, depths = [], [np.array([face.box for face in merged]).reshape(-1, 4)], []
    for passed in scans:
        level_shape = passed.shape[0] + ROWS - 1, passed.shape[1] + COLUMNS - 1
        down, across = shape[0] / level_shape[0], shape[1] / level_shape[1]
        x, y = (BETWEEN_EYES.real - 0.5) * across, (BETWEEN_EYES.imag - 0.5) * down
        extent = Box(x, y, passed.shape[1] * across, passed.shape[0] * down)
        levels.append(Level(FACE_HEIGHT * down, passed[None].astype(np.float32), extent))
        missed = (passed >= proposed) & (passed < stages)
        boxes.append(face_boxes(place_faces(np.argwhere(missed), level_shape, shape)))
        depths.append(passed[missed])

    # The merged faces come first, then the best windows that lie apart from them and from each other.
    every_box, rank = np.concatenate(boxes), np.concatenate([np.full(len(merged), float(stages)), *depths])
    apart = [
        n for n in non_maximum_suppression(to_geometry(every_box), rank, 0.3).tolist() if n >= len(merged)
    ]
    chosen = [*range(len(merged)), *apart[:_NEAR_MISSES]]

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
            scores, fate = {"cascade": float(rank[n]) / stages}, "cascade"
            if n < len(merged):
                scores["merge"], fate = merged[n].score, "merge"
            accepted = n < len(merged) and merged[n].score >= threshold
            peaks[n] = Peak(point, index, 0, float(rank[n]), ratio, box, scores, None if accepted else fate)
    thresholds = {"bank": float(proposed), "cascade": 1.0, "merge": threshold}
    return Trace(("stages passed",), levels, [peaks[n] for n in chosen], thresholds, (0.0, float(stages)))
