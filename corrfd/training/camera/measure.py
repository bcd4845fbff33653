"""Counts a model's errors on held-out frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from corrfd.detection.cascade import Cascade
from corrfd.detection.detector import Detector
from corrfd.evaluation.detection import score_detections
from corrfd.progress import ProgressCallback, no_progress
from corrfd.settings import Settings
from corrfd.training.camera.frames import LabelledFrame


@dataclass(frozen=True)
class Figures:
    """How a model does on some frames."""

    misses: int
    false_alarms: int
    milliseconds: float
    """The mean time that a frame takes."""
    fewest_errors: int
    """The errors at `best_threshold`, which is the threshold that suits these frames best."""
    best_threshold: float
    bank_errors: int = 0
    """The errors of the bank alone, without the verifier."""

    @property
    def errors(self) -> int:
        """Misses and false alarms together."""
        return self.misses + self.false_alarms


def measure(
    model: Cascade,
    frames: Sequence[LabelledFrame],
    settings: Settings,
    progress: ProgressCallback = no_progress,
) -> Figures:
    """Measure a model at the `min_face` and `threshold` of some settings."""

    def figures(verify: bool) -> Figures:
        detector, results, seconds = Detector(model, settings.min_face, 0.0, verify=verify), [], 0.0
        for done, frame in enumerate(frames):
            progress("measuring", done, len(frames))
            search = detector.search(frame.grey)
            results.append((frame.labels(), frame.grey, search.faces))
            seconds += sum(search.seconds.values())
        scores, given = score_detections(results), settings.threshold

        def errors(threshold: float) -> tuple[int, int]:
            misses = sum(face.score < threshold for face in scores.faces)
            return misses, sum(alarm.score >= threshold for alarm in scores.false_alarms)

        thresholds = {given, *(face.score for face in scores.faces if face.score >= 0)}
        best = min(thresholds, key=lambda threshold: (sum(errors(threshold)), abs(threshold - given)))
        return Figures(*errors(given), 1000 * seconds / len(frames), sum(errors(best)), best)

    bank_errors = figures(verify=False).errors
    return replace(figures(verify=True), bank_errors=bank_errors)
