"""Models side by side on held-out frames: their errors, their time, and whether one has a blind spot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from time import thread_time

import numpy as np

from corrfd.detection.detector import Detector
from corrfd.evaluation.detection import DetectionScores, match, score_detections
from corrfd.progress import ProgressCallback
from corrfd.training.camera.samples import Sample

_OVERALL, _ANYWHERE = 0.97, 0.85  # shares of the general model's finds that another must keep
_SIZES = 8
_TURN = 10  # frames


@dataclass(frozen=True)
class Figures:
    misses: int
    false_alarms: int
    milliseconds: float
    """Mean processor time for a frame."""

    @property
    def errors(self) -> int:
        return self.misses + self.false_alarms


def best_threshold(detector: Detector, samples: Sequence[Sample]) -> tuple[float, int]:
    """The threshold with the fewest errors on these frames, and their number."""
    outcome = score_detections(
        (s.example().labels, s.grey, detector.search(s.grey, threshold=0).faces) for s in samples
    )
    scores = {detector.threshold, *(face.score for face in outcome.faces if face.score >= 0)}
    errors, _, threshold = min((sum(_errors(outcome, t)), abs(t - detector.threshold), t) for t in scores)
    return threshold, errors


def _errors(outcome: DetectionScores, threshold: float) -> tuple[int, int]:
    """Misses and false alarms."""
    misses = sum(face.score < threshold for face in outcome.faces)
    return misses, sum(alarm.score >= threshold for alarm in outcome.false_alarms)


def measure(
    detectors: Sequence[Detector], samples: Sequence[Sample], report: ProgressCallback
) -> list[Figures]:
    """The detectors take turns, so that a busy machine slows them alike."""
    seconds = np.zeros(len(detectors))
    found: list[list] = [[] for _ in detectors]
    for detector in detectors:
        detector.detect(samples[0].grey)  # plans and compiles
    for first in range(0, len(samples), _TURN):
        report("measuring", first, len(samples))
        turn = samples[first : first + _TURN]
        for n, detector in enumerate(detectors):
            started = thread_time()
            faces = [detector.detect(sample.grey) for sample in turn]
            seconds[n] += thread_time() - started
            found[n] += [(s.example().labels, s.grey, f) for s, f in zip(turn, faces, strict=True)]
    return [
        Figures(*_errors(score_detections(results), 0), 1000 * float(total) / len(samples))
        for results, total in zip(found, seconds, strict=True)
    ]


@dataclass(frozen=True)
class Coverage:
    """Which of some scattered faces each detector found. The first detector is the general one."""

    found: np.ndarray
    """(detectors, faces) bool."""
    places: np.ndarray
    """(faces, 3): the centre as shares of the frame's width and height, and the height in pixels."""

    def keeps_up(self, n: int) -> bool:
        """Whether a detector finds about as many as the general one: in all, by place, and by size."""
        ninths = (self.places[:, :2] * 3).astype(int) @ (1, 3)
        sizes = self.places[:, 2].argsort().argsort() * _SIZES // max(len(ninths), 1)
        general, own = self.found[0], self.found[n]
        return own.sum() >= _OVERALL * general.sum() and all(
            (np.bincount(group, own) + 1 >= _ANYWHERE * np.bincount(group, general)).all()
            for group in (ninths, sizes)
        )


def cover(
    detectors: Sequence[Detector], scattered: Iterable[Sample], total: int, report: ProgressCallback
) -> Coverage:
    found, places = [], []
    for done, sample in enumerate(scattered):
        report("looking for blind spots", done, total)
        labels = sample.example().labels
        taken = [match(labels, [face.box for face in d.detect(sample.grey)]) for d in detectors]
        for index in np.flatnonzero(~sample.unsure):
            x, y, w, h = sample.boxes[index]
            found.append([index in indices for indices in taken])
            places.append(((x + w / 2) / labels.width, (y + h / 2) / labels.height, h))
    return Coverage(np.array(found, bool).reshape(-1, len(detectors)).T, np.array(places).reshape(-1, 3))
