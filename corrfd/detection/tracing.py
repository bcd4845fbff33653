"""The trace of a cascade's search, which is put together only when somebody asks for it."""

import math

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import psr
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import to_boxes
from corrfd.detection.results import DUPLICATE, LazyPeaks, Level, Peak, Trace
from corrfd.detection.sifting import Sifting

_VALUE_RANGE = 0.0, 1.4


def trace(
    bank: Bank, scan: Scan, sifting: Sifting, scores: np.ndarray, needs: dict[str, float], faces: set[int]
) -> Trace:
    """`scores` are the logits as probabilities, `needs` the thresholds, and `faces` the peaks that won."""
    levels = bank.levels(scan)
    peaks = LazyPeaks(lambda: _peaks(levels, scan, sifting, scores, needs, faces))
    return Trace(bank.names, levels, peaks, needs, _VALUE_RANGE)


def _peaks(
    levels: list[Level],
    scan: Scan,
    sifting: Sifting,
    scores: np.ndarray,
    needs: dict[str, float],
    faces: set[int],
) -> list[Peak]:
    cells = scan.cells.tolist()
    ratios = np.zeros(len(cells))
    in_level = scan.cells[:, 2:] - scan.layout.places[scan.cells[:, 0], :2]
    surfaces = scan.cells[:, 0] * len(scan.surfaces) + scan.cells[:, 1]
    for surface in set(surfaces.tolist()):
        (level, k), same = divmod(surface, len(scan.surfaces)), surfaces == surface
        ratios[same] = psr(levels[level].surfaces[k], in_level[same], 5)

    stages = list(needs)[1:]
    skipped = {peak: reason for reason, peaks in sifting.skipped.items() for peak in peaks.tolist()}
    columns = (scan.places[:, :2], scan.values, ratios, to_boxes(sifting.places), scores.T)
    peaks = []
    for n, (position, value, ratio, box, row) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        seen = {name: score for name, score in zip(stages, row, strict=True) if not math.isnan(score)}
        failed = next(
            (name for name, score in ({"bank": value} | seen).items() if score < needs[name]), DUPLICATE
        )
        fate = None if n in faces else skipped.get(n, failed)
        peaks.append(Peak(tuple(position), cells[n][0], cells[n][1], value, ratio, Box(*box), seen, fate))
    return peaks
