"""Solves the bank's filters again for one camera, on the channels that the model already has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from corrfd.boxes import iou
from corrfd.detection.bank import Bank
from corrfd.detection.cascade import Cascade
from corrfd.detection.geometry import to_boxes
from corrfd.detection.stage import cut_windows
from corrfd.progress import ProgressCallback
from corrfd.training.camera.frames import LabelledFrame

_SCANS = (
    700  # The frames are scanned this many times in all, each time under other light and at other scales.
)
_FALSE_PEAKS = 20  # This many of a scan's highest false peaks are learnt from.
_ON_FACE, _CLEAR = 0.35, 0.15  # A peak is on a face above this overlap, and background below that one.
_PRIOR = 30.0  # This holds the filters to the general ones. It is the precision of a Gaussian on each tap.
_BANK_WEIGHT = 0.5  # A bank that knows the camera counts as much as the verifier's first look.
_GRADIENT_LOG_ODDS = 10.0, -5.0  # This gain and offset turn a response on gradient channels into log odds.


def adapt(
    model: Cascade,
    frames: Sequence[LabelledFrame],
    min_face: float,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> Cascade:
    """The model with one correction added to all its filters, found by logistic regression on their peaks.

    A shared correction leaves unchanged which filter wins in a cell, so sizes and rolls come out as before.
    """
    bank, (first, *others) = model.bank, model.stages
    windows, values, is_face = _peaks(replace(bank, threshold=-100), frames, min_face, rng, progress)
    gain, offset = (1, 0) if bank.gives_log_odds else _GRADIENT_LOG_ODDS

    def loss(taps: np.ndarray) -> tuple[float, np.ndarray]:
        logits = gain * values + offset + windows @ taps.astype(np.float32)
        errors = (scipy.special.expit(logits) - is_face).astype(np.float32)
        surprise = (np.logaddexp(0, logits) - is_face * logits).sum(dtype=float)
        return surprise + _PRIOR / 2 * taps @ taps, errors @ windows + _PRIOR * taps

    progress("solving the filters", 0, 1)
    taps = scipy.optimize.minimize(loss, np.zeros(windows.shape[1]), jac=True, method="L-BFGS-B").x
    if bank.gives_log_odds:
        first = replace(first, earlier_weight=_BANK_WEIGHT)
    filters = bank.filters + taps.reshape(bank.filters.shape[1:]) / gain
    return replace(model, bank=replace(bank, filters=filters), stages=(first, *others))


def _peaks(
    bank: Bank,
    frames: Sequence[LabelledFrame],
    min_face: float,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> tuple[np.ndarray, ...]:
    """The flattened channels under each peak, its height, and whether it is a face."""
    found, count = [], min(_SCANS, 3 * len(frames))
    for done in range(count):
        progress("finding peaks", done, count)
        grey, boxes, unsure, _ = frames[done % len(frames)]
        tones = (255.5 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))).astype(np.uint8)
        scan = bank.scan(tones[grey], min_face * 2 ** rng.uniform(-0.3, 0.2))
        ranked = np.argsort(-scan.peaks.values)
        overlaps = iou(to_boxes(scan.peaks.geometries[ranked]), boxes)
        faces = [ranked[on_face.argmax()] for on_face in (overlaps > _ON_FACE).T[~unsure] if on_face.any()]
        peaks = np.array([*faces, *ranked[(overlaps < _CLEAR).all(axis=1)][:_FALSE_PEAKS]], int)
        windows = cut_windows(scan.channels, scan.peaks.cells[peaks], *bank.filters.shape[2:])
        flat = windows.reshape(len(peaks), bank.filters[0].size)
        found.append((flat, scan.peaks.values[peaks], np.arange(len(peaks)) < len(faces)))
    return tuple(map(np.concatenate, zip(*found, strict=True)))
