"""Detections that are not yet tracks. A weak one that persists is a face, and a flash is not."""

from typing import NamedTuple

from corrfd.boxes import Box, iou
from corrfd.detection.results import Face
from corrfd.tracking.assignment import assign

_SAME = 0.15  # IoU from one frame to the next
# A sure face needs two frames, one at the threshold three, and one below 0.77 of it is never confirmed.
_NEEDED = 1.2
_FADE = 0.82


class Candidate(NamedTuple):
    box: Box
    evidence: float

    @property
    def confirmed(self) -> bool:
        return self.evidence >= _NEEDED


def evidence(score: float, threshold: float) -> float:
    """What one frame says for a face: from -½ without a detection, through ½ at the threshold, to ¾."""
    if score < threshold:
        return max(1.25 * (score / threshold - 0.6), -0.5)
    return 0.5 + 0.25 * (score - threshold) / max(1 - threshold, 1e-9)


def advance(
    candidates: list[Candidate], faces: list[Face], threshold: float
) -> tuple[list[Candidate], list[Candidate]]:
    """A candidate for each of this frame's `faces`, and the earlier ones that were missed but may live on."""
    seen = [Candidate(face.box, evidence(face.score, threshold)) for face in faces]
    missed = dict(enumerate(candidates))
    if candidates and faces:
        costs = 1 - iou([old.box for old in candidates], [face.box for face in faces])
        for old, new in assign(costs, 1 - _SAME):
            seen[new] = Candidate(seen[new].box, seen[new].evidence + _FADE * missed.pop(old).evidence)
    return seen, [Candidate(old.box, old.evidence - 0.5) for old in missed.values() if old.evidence > 0.5]
