"""The way of a scan's peaks through the verifier's stages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.memory import NOTHING, recall, remember, within_faces
from corrfd.detection.results import EXPLAINED, REMEMBERED
from corrfd.detection.verifier import Stage, judge

_SECOND_LOOK = 0.6  # the share of the box that a stage contributes if it `is_second_look`


@dataclass(frozen=True)
class Sifting:
    places: np.ndarray
    """Each peak's, as the last stage that saw it corrected it."""
    logits: np.ndarray
    """(stages, peaks), NaN where a stage did not see the peak."""
    alive: np.ndarray
    """Indices of the peaks that passed every stage, best first."""
    skipped: dict[str, np.ndarray]
    """Indices of the peaks that needed no more than the first stage, by the reason."""
    memory: np.ndarray


def sift(
    bank: Bank, scan: Scan, stages: Sequence[Stage], known: Sequence[Box], memory: object, hopeless: float
) -> Sifting:
    """`known` and `memory` apply after the first, cheapest stage.

    A peak is remembered as clutter if a later stage turns it down, or its last logit is below `hopeless`.
    """
    places = scan.places.copy()
    logits = np.full((len(stages), len(places)), np.nan, np.float32)

    def run(n: int, peaks: np.ndarray) -> np.ndarray:
        stage = stages[n]
        outputs = stage.look(bank, scan, peaks, places)
        if not stage.span:
            places[:, :2] = scan.centres  # where the windows were
        weight = _SECOND_LOOK if stage.is_second_look else 1.0
        rules = float(stage.span), stage.threshold, stage.overlap, stage.carry, weight
        return judge(outputs, peaks, places, logits[n - 1] if n else scan.values, logits[n], rules)

    alive = run(0, np.arange(len(places))) if stages else np.arange(len(places))
    if len(stages) < 2:
        return Sifting(places, logits, alive, {}, NOTHING)

    first_places, first_logits = places[alive], logits[0, alive]
    old, memory = recall(memory if isinstance(memory, np.ndarray) else NOTHING, first_places, first_logits)
    parts = within_faces(first_places, np.array(known, float).reshape(-1, 4))
    skipped = {REMEMBERED: alive[old], EXPLAINED: alive[parts]}
    first, alive = alive, alive[~(old | parts)]
    for n in range(1, len(stages)):
        alive = run(n, alive)
    limits = np.array([stage.threshold for stage in stages[1:-1]] + [hopeless])
    clutter = np.flatnonzero((logits[1:, first] < limits[:, None]).any(axis=0))
    return Sifting(places, logits, alive, skipped, remember(memory, first_places, first_logits, clutter))
