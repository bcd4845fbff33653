"""Gathering what each of the detector's steps makes of a frame."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import iou
from corrfd.detection.cascade import Cascade
from corrfd.detection.explain import best_response
from corrfd.detection.model import Model
from corrfd.detection.results import EXPLAINED, REMEMBERED, Peak, Trace
from corrfd.images import to_grey
from corrfd_app.models.frame_plots import grey_plot, level_name, raw_plot
from corrfd_app.models.plots import Plot
from corrfd_app.models.point_report import is_face

MAX_PEAKS, MAX_VERDICTS = 60, 6
_MAX_OCTAVES = 4
_UNSCORED: dict[str | None, str] = {EXPLAINED: "part", REMEMBERED: "again"}
_SMALL_SIDE, _CROP_SIDE = 320, 96


class Verdict(NamedTuple):
    """What the verifier made of one peak."""

    crop: np.ndarray
    text: str
    is_face: bool


class Steps(NamedTuple):
    """The pyramid and the surfaces have one plot for each octave. The peaks are by falling height."""

    result: FrameResult
    trace: Trace
    pyramid: list[Plot]
    channels: list[Plot]
    surfaces: list[Plot]
    peaks: list[Peak]
    verdicts: list[Verdict]


def gather_steps(result: FrameResult, model: Model | None) -> Steps | None:
    """The steps of a frame's search, or None if it has no surfaces. A grey model has one channel."""
    trace, settings = result.trace, result.plan.settings
    if trace is None or not trace.levels:
        return None
    grey = to_grey(result.frame.image)
    if settings.region:
        x, y, w, h = settings.region.clipped(*result.size)
        grey = np.ascontiguousarray(grey[int(y) : math.ceil(y + h), int(x) : math.ceil(x + w)])
    surfaces, scale = _surfaces_by_octave(trace), min(_SMALL_SIDE / max(grey.shape), 1)
    sizes = ([max(round(side * scale / 2**n), 1) for side in grey.shape[::-1]] for n in range(len(surfaces)))
    pyramid = [grey_plot("Grey", cv2.resize(grey, size)) for size in sizes]
    peaks = sorted(trace.peaks, key=lambda peak: -peak.value)
    channels = _channels(model, grey, settings.min_face) if isinstance(model, Cascade) else pyramid[:1]
    return Steps(result, trace, pyramid, channels, surfaces, peaks, _verdicts(result, peaks))


def _surfaces_by_octave(trace: Trace) -> list[Plot]:
    """For each doubling of the face's size, the best response of all its levels and filters."""

    def octave(height: float) -> int:
        return min(int(math.log2(height / trace.levels[0].face_height) + 0.01), _MAX_OCTAVES - 1)

    plots = []
    for number in range(_MAX_OCTAVES):
        levels = [level for level in trace.levels if octave(level.face_height) == number]
        if best := best_response(replace(trace, levels=levels)):
            title = f"Best filter, from {level_name(best)}"
            plots.append(raw_plot(title, best.surfaces[0], best.extent, trace))
    return plots


def _channels(model: Cascade, grey: np.ndarray, min_face: float) -> list[Plot]:
    """The channels of the finest level. A trace does not keep them, so the bank runs again."""
    scan, plots = model.bank.scan(grey, min_face), []
    top, left, height, width = scan.layout.rectangles[0].tolist()
    planes, extent = scan.channels[:, top : top + height, left : left + width], scan.layout.extent(0)
    for name, plane in zip(model.bank.channels.names, planes, strict=True):
        mean, reach = float(plane.mean()), 3 * float(plane.std()) + 1e-6
        value_range = max(mean - reach, float(plane.min())), mean + reach
        plots.append(Plot(f"Channel “{name}”", plane, value_range, extent, "px", "value", is_surface=False))
    return plots


def _verdicts(result: FrameResult, peaks: list[Peak]) -> list[Verdict]:
    """The faces, and after them the highest other peaks that are in other places."""
    threshold, chosen, verdicts = result.plan.settings.threshold, list[Peak](), []
    for peak in [*(peak for peak in peaks if is_face(peak, threshold)), *peaks[:MAX_PEAKS]]:
        if len(chosen) < MAX_VERDICTS and not (iou(peak.box, [each.box for each in chosen]) > 0.2).any():
            chosen.append(peak)
    for peak in chosen:
        (x, y), step = peak.box.centre, 1.2 * max(peak.box[2:]) / _CROP_SIDE
        matrix = np.array([[step, 0, x - step * _CROP_SIDE / 2], [0, step, y - step * _CROP_SIDE / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(result.frame.image, matrix, (_CROP_SIDE, _CROP_SIDE), flags=flags)
        passed, scores = is_face(peak, threshold), list(peak.scores.values())
        reason = f"{scores[-1]:.2f}" if scores else "" if passed else _UNSCORED.get(peak.rejected_by, "weak")
        verdicts.append(Verdict(crop, f"{'✓' if passed else '✗'} {reason}".strip(), passed))
    return verdicts
