"""Answers two questions from a trace: where does the bank respond, and why is there a face here, or none?"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import peak_psr, vertex
from corrfd.detection.geometry import ASPECT
from corrfd.detection.results import Level, Peak, Point, Trace


def best_response(trace: Trace) -> Level | None:
    """Combine the surfaces of all filters and levels into one, by taking the highest response at each point.

    Parameters
    ----------
    trace : Trace
        From `Detector.trace`.

    Returns
    -------
    Level or None
        One surface on the grid of the finest level. None if the trace has no levels.

    Examples
    --------
    >>> import corrfd
    >>> trace = corrfd.Detector().trace(np.zeros((120, 160), np.uint8))
    >>> len(best_response(trace).surfaces)
    1
    """
    if not trace.levels:
        return None
    finest = trace.levels[0]
    best = finest.surfaces.max(axis=0)
    rows, columns = best.shape
    step_x, step_y = finest.extent.w / columns, finest.extent.h / rows
    x, y = finest.position(0, 0)
    # Log odds are shown through a steep curve, which would give a linearly stretched peak corners.
    smoothing = cv2.INTER_CUBIC if trace.log_odds else cv2.INTER_LINEAR
    for level in trace.levels[1:]:
        per_x, per_y = level.surfaces.shape[2] / level.extent.w, level.surfaces.shape[1] / level.extent.h
        to_level = np.array(
            [
                [step_x * per_x, 0, (x - level.extent.x) * per_x - 0.5],
                [0, step_y * per_y, (y - level.extent.y) * per_y - 0.5],
            ]
        )
        coarse, flags = level.surfaces.max(axis=0), smoothing | cv2.WARP_INVERSE_MAP
        stretched = cv2.warpAffine(coarse, to_level, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
        np.maximum(best, np.minimum(stretched, coarse.max()), out=best)  # A cubic may overshoot.
    return Level(finest.face_height, best[None], finest.extent)


def summit_position(level: Level, filter: int, row: int, column: int) -> Point:
    """Where in the frame a local maximum of one filter's surface lies, to a fraction of a sample."""
    surface = level.surfaces[filter]
    y, x = (
        at + vertex(*line[at - 1 : at + 2].tolist()) if 0 < at < len(line) - 1 else at
        for at, line in ((row, surface[:, column]), (column, surface[row]))
    )
    return level.position(y, x)


@dataclass(frozen=True)
class Explanation:
    """The best evidence for a face at a point. `explain` has an example.

    Attributes
    ----------
    peak : Peak
        If the bank has no peak nearby, this is its highest sample there, and `rejected_by` is "bank".
    filter_name : str
        The filter that responded.
    face_height : float
        The height in pixels of the faces that the peak's level serves.
    """

    peak: Peak
    filter_name: str
    face_height: float


def explain(trace: Trace, x: float, y: float) -> Explanation | None:
    """Say why there is a face at a point, or why there is none.

    Parameters
    ----------
    trace : Trace
        From `Detector.trace`.
    x, y : float
        The point, in the frame's pixels.

    Returns
    -------
    Explanation or None
        The face that covers the point, or else the nearby peak that passed the most stages, or else the
        bank's highest response there. None if the trace has no levels.

    Examples
    --------
    >>> import corrfd
    >>> trace = corrfd.Detector().trace(np.zeros((120, 160), np.uint8))
    >>> explain(trace, 80, 60).peak.rejected_by
    'bank'
    """
    if not trace.levels:
        return None

    reach = max(0.04 * max(trace.levels[0].extent[2:]), 0.3 * trace.levels[0].face_height)

    def near(peak: Peak) -> bool:
        left, top, w, h = peak.box
        if peak.rejected_by is None:
            return left <= x <= left + w and top <= y <= top + h
        return math.dist(peak.box.centre, (x, y)) < min(0.3 * h, reach)

    def progress(peak: Peak) -> tuple[bool, int, float]:
        return peak.rejected_by is None, len(peak.scores), [peak.value, *peak.scores.values()][-1]

    peak = max(filter(near, trace.peaks), key=progress, default=None) or _best_sample(trace, x, y)
    return Explanation(peak, trace.filter_names[peak.filter], trace.levels[peak.level].face_height)


def _best_sample(trace: Trace, x: float, y: float) -> Peak:
    """The highest response of any filter and level at a point, as a peak that the bank rejected."""
    responses = [level.surfaces[:, *level.sample(x, y)] for level in trace.levels]
    index = int(np.argmax([response.max() for response in responses]))
    level, k = trace.levels[index], int(responses[index].argmax())
    cell = level.sample(x, y)
    ratio = peak_psr(level.surfaces[k], *cell)
    position = level.position(*cell)
    box = Box.around(*position, ASPECT * level.face_height, level.face_height)
    return Peak(position, index, k, float(responses[index][k]), ratio, box, {}, "bank")
