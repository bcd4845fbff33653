"""Puts together the trace of a cascade's search. This happens only when somebody asks for it."""

import math

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import psr
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import X, Y, to_boxes
from corrfd.detection.peaks import FILTER, LEVEL, ROW
from corrfd.detection.results import DUPLICATE, LazyPeaks, Level, Peak, Trace
from corrfd.detection.verifier import Verification

_LOG_ODDS_RANGE, _PLAIN_RANGE = (-16.0, 8.0), (0.0, 1.4)


def trace(
    bank: Bank, scan: Scan, result: Verification, scores: np.ndarray, needs: dict[str, float], faces: set[int]
) -> Trace:
    """The trace of one search.

    `scores` is (stages, peaks), from 0 to 1. `needs` has the threshold of the bank and of each stage, and
    `faces` the indices of the peaks that were reported.
    """
    levels = bank.levels(scan)

    def peaks() -> list[Peak]:
        stages = list(needs)[1:]
        skipped = {peak: reason for reason, indices in result.skipped.items() for peak in indices.tolist()}
        positions, boxes = scan.peaks.geometries[:, [X, Y]], to_boxes(result.geometries)
        columns = scan.peaks.cells, positions, scan.peaks.values, _psrs(levels, scan), boxes, scores.T
        found = []
        for n, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            cell, position, value, ratio, box, stage_scores = row
            seen = {name: s for name, s in zip(stages, stage_scores, strict=True) if not math.isnan(s)}
            failed = (name for name, score in ({"bank": value} | seen).items() if score < needs[name])
            fate = None if n in faces else skipped.get(n, next(failed, DUPLICATE))
            found.append(
                Peak(tuple(position), cell[LEVEL], cell[FILTER], value, ratio, Box(*box), seen, fate)
            )
        return found

    value_range = _LOG_ODDS_RANGE if bank.gives_log_odds else _PLAIN_RANGE
    return Trace(bank.names, levels, LazyPeaks(peaks), needs, value_range, bank.gives_log_odds)


def _psrs(levels: list[Level], scan: Scan) -> np.ndarray:
    """The peak-to-sidelobe ratio of each peak, within its own surface."""
    cells = scan.peaks.cells
    ratios = np.zeros(len(cells))
    in_level = cells[:, ROW:] - scan.layout.rectangles[cells[:, LEVEL], :2]
    for level, k in set(map(tuple, cells[:, [LEVEL, FILTER]].tolist())):
        same = (cells[:, LEVEL] == level) & (cells[:, FILTER] == k)
        ratios[same] = psr(levels[level].surfaces[k], in_level[same], 5)
    return ratios
