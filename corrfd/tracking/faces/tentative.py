"""Detections that are not yet tracks. A weak one that persists is a face, and a single flash is not."""

from dataclasses import dataclass, replace

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Confirmation

MISS = -0.5
"""The evidence of a frame without a detection."""


@packable
@dataclass(frozen=True, slots=True)
class TentativeTrack:
    """The last box of a run of detections, and the evidence that they add up to."""

    box: Box
    evidence: float
    since: float
    """The time of the run's first detection."""

    @property
    def confirmed(self) -> bool:
        """True if the evidence is enough to begin a track."""
        return self.evidence >= Confirmation.evidence


def sure_score(threshold: float) -> float:
    """Return the score from which one detection is enough."""
    return threshold + Confirmation.sure_score * (1 - threshold)


def detection_evidence(score: float, threshold: float) -> float:
    """Return the evidence of one detection: 0 at 0.6 of the threshold, ½ at the threshold, and ¾ at 1."""
    if score < threshold:
        return max(1.25 * (score / threshold - 0.6), MISS)
    return 0.5 + 0.25 * (score - threshold) / max(1 - threshold, 1e-9)


def accumulate(
    earlier: list[TentativeTrack], faces: list[Face], threshold: float, now: float
) -> tuple[list[TentativeTrack], list[TentativeTrack]]:
    """Return a tentative track for each of `faces`, and the earlier ones that were missed but live on."""
    evidence = [detection_evidence(face.score, threshold) for face in faces]
    since = [now] * len(faces)
    missed = dict(enumerate(earlier))
    if earlier and faces:
        costs = 1 - iou([old.box for old in earlier], [face.box for face in faces])
        for old, new in assign(costs, 1 - Confirmation.min_iou):
            since[new] = missed[old].since
            evidence[new] += Confirmation.decay * missed.pop(old).evidence
    seen = [TentativeTrack(face.box, evidence[n], since[n]) for n, face in enumerate(faces)]
    return seen, [
        replace(old, evidence=old.evidence + MISS) for old in missed.values() if old.evidence > -MISS
    ]
