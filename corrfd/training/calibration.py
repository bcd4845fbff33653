"""Finishes a trained model: its stages, its thresholds, and scores that are probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from corrfd.detection.cascade import Cascade
from corrfd.detection.model import SearchOptions
from corrfd.evaluation.detection import match
from corrfd.evaluation.examples import Example
from corrfd.progress import ProgressCallback
from corrfd.settings import Settings

# These trade recall for time, and can be changed without training again.
_MARGIN = 1.1  # See `Bank.margin`.
_BANK_THRESHOLD = -5.0  # The log odds that a peak needs in order to be verified.
_LOOK_THRESHOLD = -3.0  # The logit that it needs in order to get a second look.
_FIRST_LOOK_OVERLAP = 0.45
_FEWEST = 10  # A fit needs this many faces, and as many false alarms.


def calibrate(model: Cascade, held_out: Sequence[Example], progress: ProgressCallback) -> Cascade:
    """Finish a model whose stages are the verifier's two nets, on images that its training never saw.

    The second net sees the mirror image of the face as the first corrected it. The bank and both count alike.
    """
    examples = [example for example in held_out if example.labels.rules.all_faces_labelled]
    # Training shows the bank mostly hard cases, so its responses are timid. The filters take in the gain.
    gain, offset = _platt_scaling(Cascade(model.bank), examples, progress)
    filters, offsets = gain * model.bank.filters, gain * model.bank.offsets + offset
    bank = replace(model.bank, filters=filters, offsets=offsets, threshold=_BANK_THRESHOLD, margin=_MARGIN)
    first = replace(model.stages[0], threshold=_LOOK_THRESHOLD, overlap=_FIRST_LOOK_OVERLAP)
    stages = (
        replace(first, name="first look", earlier_weight=1 / 2),
        replace(model.stages[1], name="second look", earlier_weight=2 / 3, mirrored=True, correction=0.6),
    )
    model = replace(model, bank=bank, stages=stages)
    return replace(model, calibration=_platt_scaling(model, examples, progress))


def _platt_scaling(
    model: Cascade, examples: Sequence[Example], progress: ProgressCallback
) -> tuple[float, float]:
    """The gain and the offset under which a model's logits best predict the faces."""
    scores, truths = [], []
    for done, (labels, grey) in enumerate(examples):
        progress("calibrating", done, len(examples))
        # Faces that are too small to be looked for score low, and would inflate what a low score means.
        ignored = labels.crowd | (labels.boxes[:, 3] < Settings.min_face)
        faces = model.search(grey, SearchOptions(Settings.min_face, 0.0)).faces
        for face, index in zip(faces, match(labels, [face.box for face in faces]), strict=True):
            if index is None or not ignored[index]:
                scores.append(face.score)
                truths.append(index is not None)
    if min(truths.count(True), truths.count(False)) < _FEWEST:
        return 1.0, 0.0
    logits, signs = scipy.special.logit(np.clip(scores, 1e-9, 1 - 1e-9)), np.where(truths, 1, -1)

    def loss(line: np.ndarray) -> float:
        return float(np.logaddexp(0, -signs * (line[0] * logits + line[1])).mean())

    gain, offset = scipy.optimize.minimize(loss, [1, 0], bounds=[(0.2, 8), (-20, 20)]).x
    return float(gain), float(offset)
