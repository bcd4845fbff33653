"""What each rule of the single tracker buys, and how much of its AUC is owed to choosing among settings.

    python benchmarks/tracker_rules.py DATA

Each variant turns one rule off, or moves one constant. It runs on every sequence of `video/objects` and
`video/tracking` in the standard way, and from further starts, since one slip can decide a whole run.
For the leave-some-out figure, the best variant on twelve sequences is scored on the other two, seven times.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np

from corrfd import Tracker, open_source
from corrfd.evaluation.footage import footage_of
from corrfd.evaluation.single_target import OTB_LABELS, astray_share, otb_sequences, success_auc
from corrfd.labels import read_otb
from corrfd.tracking.parameters import Colours, Following, Memory, Sizing

VARIANTS = {
    "as shipped": (Following, {"spread": Following.spread}),
    "no colour histograms": (Colours, {"power": 0}),
    "no chroma channels": (Colours, {"chroma_weight": 0}),
    "the box stretched to a square": (Sizing, {"max_aspect": 1}),
    "no change of size": (Sizing, {"scale_gain": 0}),
    "no change of proportions": (Sizing, {"aspect_gain": 0}),
    "no anchor for size": (Sizing, {"anchor": 0, "aspect_return": 0}),
    "size trusts weak peaks": (Sizing, {"trust_power": 0}),
    "no momentum": (Following, {"momentum": 0}),
    "no wider search": (Following, {"rival_margin": np.inf}),
    "no inner peak": (Following, {"min_inner_peak": -np.inf}),
    "no search from memory before a loss": (Memory, {"doubt_familiarity": -np.inf}),
    "no loss when unfamiliar": (Memory, {"lost_familiarity": -np.inf, "faint": -np.inf}),
    "colours count for more": (Colours, {"power": 1.2}),
    "lost sooner": (Following, {"lost_peak": 0.3, "found_peak": 0.4}),
}


def runs(length):
    """The frames of the standard run, of one backwards at twice the speed, and of one at three times."""
    return [range(length), range(length - 1, -1, -2), range(length // 5, length, 3)]


def score(frames, truth, numbers):
    tracker = Tracker(frames[numbers[0]], truth[numbers[0]])
    states = [tracker.state, *(tracker.update(frames[n]) for n in numbers[1:])]
    boxes, lost = np.array([state.box for state in states]), np.array([state.lost for state in states])
    return success_auc(truth[list(numbers)], boxes), astray_share(truth[list(numbers)], boxes, lost)


def score_variants(sequence):
    """(variants, runs, 2): the AUC and the share astray on one sequence."""
    truth = read_otb(sequence / OTB_LABELS)
    with open_source(footage_of(sequence)) as source:
        frames = [frame.image for frame in source]
    scores = []
    for group, values in VARIANTS.values():
        with patch.multiple(group, **values):
            scores.append([score(frames, truth, numbers) for numbers in runs(len(truth))])
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    sets = [otb_sequences(parser.parse_args().data / "video" / name) for name in ("objects", "tracking")]
    # Both are (sets, sequences, variants, runs).
    aucs, astray = np.moveaxis([[score_variants(sequence) for sequence in each] for each in sets], -1, 0)
    print("| Variant | Objects | Faces | All runs | Astray in all runs |\n|---|---|---|---|---|")
    for n, name in enumerate(VARIANTS):
        figures = *aucs[:, :, n, 0].mean(axis=1), aucs[:, :, n].mean(), astray[:, :, n].mean()
        print("|", " | ".join([name, *(f"{figure:.3f}" for figure in figures)]), "|")
    folds = range(aucs.shape[1])
    chosen = [np.delete(aucs, fold, axis=1).mean(axis=(0, 1, 3)).argmax() for fold in folds]
    objects, faces = np.mean([aucs[:, fold, chosen[fold], 0] for fold in folds], axis=0)
    print(f"\nLeaving two sequences out at a time: objects {objects:.3f}, faces {faces:.3f}")


if __name__ == "__main__":
    main()
