"""The default kind of model: a filter bank whose peaks pass through the stages of a verifier."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.detection import packing, tracing
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import to_boxes
from corrfd.detection.model import SearchOptions
from corrfd.detection.results import Face, Search, Trace, to_probability
from corrfd.detection.stage import EYES, Stage
from corrfd.detection.stopwatch import Stopwatch
from corrfd.detection.suppression import SAME_FACE, non_maximum_suppression
from corrfd.detection.verifier import Verification, verify

_USUAL_EYES = -0.18, -0.11, 0.18, -0.11  # Without an eye net, the eyes are put here, as in `stage.EYES`.
_HOPELESS = -3.5  # A peak with lower log odds than this is remembered as clutter.


@dataclass(frozen=True)
class Cascade:
    """A filter bank, the verifier's stages, and a net that finds the eyes. It implements `Model`."""

    kind: ClassVar[str] = "cascade"

    bank: Bank
    stages: tuple[Stage, ...] = ()
    eyes: Stage | None = None
    calibration: tuple[float, float] = (1.0, 0.0)
    """The gain and offset that turn the last stage's logit into log odds."""

    def search(self, grey: np.ndarray, options: SearchOptions) -> Search:
        watch = Stopwatch()
        scan = self.bank.scan(grey, options.min_face, watch)
        stages = self.stages if options.verify else ()
        gain, offset = self.calibration
        result = verify(self.bank, scan, stages, options.known, options.memory, (_HOPELESS - offset) / gain)
        scores = self._scores(result.logits[-1, result.passed], verified=bool(stages))
        best = non_maximum_suppression(result.geometries[result.passed], scores, *SAME_FACE)
        best = best[scores[best] >= options.threshold]
        peaks, geometries = result.passed[best], result.geometries[result.passed[best]]

        eyes = [_USUAL_EYES] * len(peaks)
        if stages and self.eyes:
            eyes = self.eyes.run(self.bank, scan, peaks, result.geometries)[:, EYES].tolist()
        rows = to_boxes(geometries).tolist(), scores[best].tolist(), geometries.tolist(), eyes
        faces = [face for row in zip(*rows, strict=True) if (face := _face(*row, grey.shape))]
        watch.lap("verifier")
        trace = self._trace(scan, stages, result, peaks, options.threshold) if options.trace else None
        return Search(faces, watch.seconds, trace, result.rejections)

    def _scores(self, logits: np.ndarray, *, verified: bool) -> np.ndarray:
        """Turn the last stage's logits, or the bank's responses, into scores from 0 to 1."""
        if verified:
            return to_probability(self.calibration[0] * logits + self.calibration[1])
        return to_probability(logits) if self.bank.gives_log_odds else logits.clip(0, 1)

    def _trace(
        self, scan: Scan, stages: Sequence[Stage], result: Verification, faces: np.ndarray, threshold: float
    ) -> Trace:
        scores = to_probability(result.logits[1:])
        needs = {"bank": self.bank.threshold} | {s.name: float(to_probability(s.threshold)) for s in stages}
        if stages:
            scores[-1], needs[stages[-1].name] = self._scores(result.logits[-1], verified=True), threshold
        elif self.bank.gives_log_odds:
            needs["bank"] = max(
                self.bank.threshold, float(np.log((threshold + 1e-12) / (1 - threshold + 1e-12)))
            )
        else:
            needs["bank"] = max(self.bank.threshold, threshold)
        return tracing.trace(self.bank, scan, result, scores, needs, set(faces.tolist()))

    def filters(self) -> dict[str, np.ndarray]:
        return dict(zip(self.bank.names, self.bank.filters, strict=True))

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = packing.pack(self.bank, (*self.stages, self.eyes) if self.eyes else self.stages)
        return header | {"last_stage_finds_eyes": bool(self.eyes), "calibration": self.calibration}, arrays

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        bank, stages = packing.unpack(header, arrays)
        eyes = stages.pop() if header["last_stage_finds_eyes"] else None
        gain, offset = map(packing.number, header["calibration"])
        if gain <= 0:
            raise ValueError(f"its calibration's gain must be above 0, not {gain}")
        return cls(bank, tuple(stages), eyes, (gain, offset))


def _face(
    box: list[float], score: float, geometry: list[float], eyes: Sequence[float], shape: tuple[int, ...]
) -> Face | None:
    """One face, clipped to a frame of this shape. None if it lies outside."""
    visible = Box(*box).clipped(shape[1], shape[0])
    if visible.w <= 0 or visible.h <= 0:
        return None
    x, y, size, _, roll = geometry
    # As complex numbers, one product scales and rotates a point of the patch into the frame.
    points = (complex(x, y) + cmath.rect(size, roll) * complex(*eye) for eye in (eyes[:2], eyes[2:]))
    left, right = sorted((point.real, point.imag) for point in points)
    return Face(visible, score, (left, right))
