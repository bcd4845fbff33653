"""Turning the last stage's logit into a probability, on images that training never saw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from corrfd.detection.cascade import Cascade
from corrfd.detection.model import SearchOptions
from corrfd.evaluation.detection import match
from corrfd.progress import ProgressCallback
from corrfd.settings import Settings
from corrfd.training.corpus import Example

_FEWEST = 10  # of faces and of false alarms, to fit anything


def calibrate(model: Cascade, examples: Sequence[Example], report: ProgressCallback) -> Cascade:
    """Platt scaling: the gain and offset under which the scores best predict which detections are faces."""
    raw = replace(model, calibration=(1.0, 0.0), eyes=None)
    complete = [example for example in examples if example.trust.complete]
    scores, truths = [], []
    for done, example in enumerate(complete):
        report("calibrating", done, len(complete))
        # Faces that are too small to be looked for score low, and would inflate what a low score means.
        ignored = example.labels.crowd | (example.labels.boxes[:, 3] < Settings.min_face)
        faces = raw.search(example.grey, SearchOptions(Settings.min_face, 0.0)).faces
        for face, index in zip(faces, match(example.labels, [face.box for face in faces]), strict=True):
            if index is None or not ignored[index]:
                scores.append(face.score)
                truths.append(index is not None)
    if min(truths.count(True), truths.count(False)) < _FEWEST:
        return model
    logits, signs = scipy.special.logit(np.clip(scores, 1e-9, 1 - 1e-9)), np.where(truths, 1, -1)

    def loss(p: np.ndarray) -> float:
        return float(np.logaddexp(0, -signs * (p[0] * logits + p[1])).mean())

    gain, offset = scipy.optimize.minimize(loss, [1, 0], bounds=[(0.2, 5), (-10, 10)]).x
    return replace(model, calibration=(float(gain), float(offset)))
