"""Detections that are not yet tracks. A weak one that persists is a face, and a flash is not."""

from typing import NamedTuple

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.tracking.assignment import assign, overlaps

_SAME = 0.15  # IoU from one frame to the next
_NEEDED = 1.0
_MOST_A_FRAME = 0.9  # so that no single frame is enough


class Candidate(NamedTuple):
    box: Box
    evidence: float

    @property
    def confirmed(self) -> bool:
        return self.evidence >= _NEEDED


def evidence(score: float, threshold: float) -> float:
    """What one frame says for a face: ½ at the threshold, 0 at half of it, and -½ without a detection."""
    return min(score / threshold - 0.5, _MOST_A_FRAME) if threshold else _MOST_A_FRAME


def advance(
    candidates: list[Candidate], faces: list[Face], threshold: float
) -> tuple[list[Candidate], list[Candidate]]:
    """A candidate for each of this frame's `faces`, and the earlier ones that were missed but may live on."""
    seen = [Candidate(face.box, evidence(face.score, threshold)) for face in faces]
    missed = dict(enumerate(candidates))
    if candidates and faces:
        costs = 1 - overlaps([old.box for old in candidates], [face.box for face in faces])
        for old, new in assign(costs, 1 - _SAME):
            seen[new] = Candidate(seen[new].box, seen[new].evidence + missed.pop(old).evidence)
    return seen, [Candidate(old.box, old.evidence - 0.5) for old in missed.values() if old.evidence > 0.5]
