"""The verifier, which passes the bank's peaks through a cascade of stages and keeps those that are faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import FIELDS, X, Y
from corrfd.detection.memory import NO_REJECTIONS, inside_faces, look_up, remember
from corrfd.detection.results import EXPLAINED, REMEMBERED, Rejections
from corrfd.detection.stage import LOGIT, Stage
from corrfd.detection.suppression import suppress
from corrfd.kernels.jit import short_kernel


@dataclass(frozen=True)
class Verification:
    """What the verifier made of each peak of a scan."""

    geometries: np.ndarray
    """The face that each peak stands for, as corrected by the last stage that saw it."""
    logits: np.ndarray
    """(1 + stages, peaks): the bank's responses, then each stage's logits, or NaN for a peak not seen."""
    passed: np.ndarray
    """The indices of the peaks that passed every stage."""
    skipped: dict[str, np.ndarray]
    """The indices of the peaks that needed no verifying, under the reason."""
    rejections: Rejections
    """What to remember for the next frame of a video."""


def verify(
    bank: Bank,
    scan: Scan,
    stages: Sequence[Stage],
    known: Sequence[Box] = (),
    rejections: Rejections | None = None,
    hopeless: float = -np.inf,
) -> Verification:
    """Pass a scan's peaks through the stages.

    On video, the costly stages, which see pixels, skip the peaks inside the `known` faces and those among the
    recent `rejections`. A peak is remembered as rejected if one of these stages turns it down, or if its
    last logit is below `hopeless`.
    """
    geometries, passed = scan.peaks.geometries.copy(), np.arange(len(scan.peaks.values))
    logits = np.full((1 + len(stages), len(passed)), np.nan, np.float32)
    logits[0] = scan.peaks.values

    def apply(n: int, peaks: np.ndarray) -> np.ndarray:
        stage = stages[n]
        outputs = stage.run(bank, scan, peaks, geometries)
        if stage.span is None:
            geometries[:, X : Y + 1] = scan.peaks.centres  # The net saw whole cells.
        stage.correct(outputs, peaks, geometries)
        rules = stage.earlier_weight, stage.threshold, stage.overlap
        return _score(outputs, peaks, geometries, logits[n], logits[n + 1], *rules)

    cheap = next((n for n, stage in enumerate(stages) if stage.span is not None), len(stages))
    for n in range(cheap):
        passed = apply(n, passed)
    if cheap == len(stages):
        return Verification(geometries, logits, passed, {}, NO_REJECTIONS)

    candidates, faces, first_logits = passed, geometries[passed], logits[cheap, passed]
    remembered, rejections = look_up(NO_REJECTIONS if rejections is None else rejections, faces, first_logits)
    explained = inside_faces(faces, np.array(known, float).reshape(-1, 4))
    passed = candidates[~(remembered | explained)]
    for n in range(cheap, len(stages)):
        passed = apply(n, passed)

    limits = np.array([stage.threshold for stage in stages[cheap:-1]] + [hopeless])
    rejected = np.flatnonzero((logits[cheap + 1 :, candidates] < limits[:, None]).any(axis=0))
    skipped = {REMEMBERED: candidates[remembered], EXPLAINED: candidates[explained]}
    return Verification(
        geometries, logits, passed, skipped, remember(rejections, faces, first_logits, rejected)
    )


@short_kernel
def _score(
    outputs: np.ndarray,
    peaks: np.ndarray,
    geometries: np.ndarray,
    earlier: np.ndarray,
    logits: np.ndarray,
    earlier_weight: float,
    threshold: float,
    overlap: float,
) -> np.ndarray:
    """Fill in one stage's `logits` for these peaks, and return the peaks that go on, best first."""
    passed, scores, count = np.empty(len(peaks), np.int64), np.empty(len(peaks)), 0
    faces = np.empty((len(peaks), FIELDS), np.float32)
    for n, peak in enumerate(peaks):
        logits[peak] = (1 - earlier_weight) * outputs[n, LOGIT] + earlier_weight * earlier[peak]
        if logits[peak] >= threshold:
            passed[count], scores[count] = peak, logits[peak]
            for field in range(FIELDS):
                faces[count, field] = geometries[peak, field]
            count += 1
    kept = suppress(faces[:count], scores[:count], overlap, 1.0)
    for n in range(len(kept)):
        kept[n] = passed[kept[n]]
    return kept
