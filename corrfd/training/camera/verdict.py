"""The last nets' verdicts, fitted again on their hidden features for one camera."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from corrfd.boxes import iou
from corrfd.detection.cascade import Cascade
from corrfd.detection.geometry import to_boxes
from corrfd.detection.stopwatch import Stopwatch
from corrfd.detection.verifier import LOGIT
from corrfd.kernels.network import Network
from corrfd.progress import ProgressCallback
from corrfd.training.camera.samples import Sample

_PRIOR = 3.0  # the cost of a change that moves the logit by 1 for a usual peak, in wrong verdicts
_ON_FACE, _CLEAR = 0.5, 0.15  # IoU


def first_look(model: Cascade) -> int:
    """The number of the first of the stages whose verdicts are averaged."""
    return max((n for n, stage in enumerate(model.stages) if not stage.is_second_look), default=0)


def refit_verdict(
    model: Cascade, samples: Sequence[Sample], min_face: float, unlabelled: float, report: ProgressCallback
) -> Cascade:
    """Logistic regression for each last net, on the peaks that reach it, with its weights as the prior.

    `unlabelled` is the share of faces taken to have no label. Above 0, a sure face without one
    counts for little.
    """
    networks = [stage.network for stage in model.stages]
    for n in range(first_look(model), len(networks)):
        if networks[n] not in networks[:n]:
            model = _refit(model, n, samples, min_face, unlabelled, report)
    return model


def _refit(
    model: Cascade,
    first: int,
    samples: Sequence[Sample],
    min_face: float,
    unlabelled: float,
    report: ProgressCallback,
) -> Cascade:
    network = model.stages[first].network
    *body, head = network.layers
    if not body or len(head.weights) > 1:
        return model
    hidden = replace(model.stages[first], network=Network(network.side, body))
    rows, truths = [], []
    for done, (grey, boxes, unsure, _) in enumerate(samples):
        report("fitting the verifier", done, len(samples))
        scan = model.bank.scan(grey, min_face, Stopwatch())
        sifting = model.sift(scan, model.stages[:first])
        overlaps = iou(to_boxes(sifting.places[sifting.alive]), boxes)
        faces = overlaps[:, ~unsure].max(axis=1, initial=0) > _ON_FACE
        clear = faces | (overlaps < _CLEAR).all(axis=1)
        if clear.any():
            rows.append(np.maximum(hidden.look(model.bank, scan, sifting.alive[clear], sifting.places), 0))
            truths.append(faces[clear])
    if not rows:
        return model

    gain, offset = model.calibration
    weights, bias = head.weights.copy(), head.bias.copy()
    features = np.concatenate(rows).astype(float)
    logits = gain * (features @ weights[0, 0, :, LOGIT] + bias[LOGIT]) + offset
    change = _fit(features, logits, np.concatenate(truths), unlabelled) / gain
    weights[0, 0, :, LOGIT] += change[:-1]
    bias[LOGIT] += change[-1]
    refitted = Network(network.side, [*body, head._replace(weights=weights, bias=bias)])
    stages = (replace(s, network=refitted) if s.network is network else s for s in model.stages)
    return replace(model, stages=tuple(stages))


def _fit(features: np.ndarray, logits: np.ndarray, truths: np.ndarray, unlabelled: float) -> np.ndarray:
    """The change of weights, and last of bias, under which the logits best predict the truths."""
    scale = np.sqrt((features**2).sum(axis=1).mean()) + 1e-9
    inputs = np.column_stack([features / scale, np.ones(len(features))])
    missed = np.log(unlabelled) if unlabelled else -np.inf

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        # With odds r of a face, a peak has a label in proportion to r, and none to 1 + r × unlabelled.
        z = logits + inputs @ change
        surprise = np.logaddexp(0, z) - np.where(truths, z, np.logaddexp(0, z + missed))
        slopes = scipy.special.expit(z) - np.where(truths, 1, scipy.special.expit(z + missed))
        return surprise.sum() + _PRIOR * change @ change, slopes @ inputs + 2 * _PRIOR * change

    change = scipy.optimize.minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return np.append(change[:-1] / scale, change[-1])
