"""The default kind of model: a filter bank whose peaks pass through the verifier's stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.detection import packing, tracing
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.geometry import non_maximum_suppression, to_boxes
from corrfd.detection.model import SearchOptions
from corrfd.detection.results import Face, Search, Trace
from corrfd.detection.sifting import Sifting, sift
from corrfd.detection.stopwatch import Stopwatch
from corrfd.detection.verifier import EYES, Stage

_SAME_FACE = 0.3, 0.65  # the IoU, or the share of one inside the other, past which two boxes are one face
_USUAL_EYES = np.array([-0.18, -0.11, 0.18, -0.11], np.float32)
_HOPELESS = -3.5  # log odds below which a peak is remembered as clutter


def _probability(logits: Any) -> np.ndarray:
    return (1 + np.tanh(np.asarray(logits, float) / 2)) / 2


@dataclass(frozen=True)
class Cascade:
    kind: ClassVar[str] = "cascade"

    bank: Bank
    stages: tuple[Stage, ...] = ()
    eyes: Stage | None = None
    calibration: tuple[float, float] = (1.0, 0.0)
    """Gain and offset that turn the last stage's logit into log odds."""

    def search(self, grey: np.ndarray, request: SearchOptions) -> Search:
        watch = Stopwatch()
        scan = self.bank.scan(grey, request.min_face, watch)
        stages = self.stages if request.verify else ()
        sifting = self.sift(scan, stages, request.known, request.memory)
        peaks = sifting.alive
        scores = self._score(sifting.logits[-1, peaks]) if stages else scan.values[peaks].clip(0, 1)
        best = non_maximum_suppression(sifting.places[peaks], scores, *_SAME_FACE)
        best = best[scores[best] >= request.threshold]
        peaks, scores = peaks[best], scores[best]

        places = sifting.places[peaks]
        offsets = _USUAL_EYES
        if stages and self.eyes:
            offsets = self.eyes.look(self.bank, scan, peaks, sifting.places)[:, EYES]
        eyes = places[:, None, :2] + places[:, None, 2:3] * offsets.reshape(-1, 2, 2)
        faces = []
        for box, score, pair in zip(to_boxes(places).tolist(), scores.tolist(), eyes.tolist(), strict=True):
            seen = Box(*box).clipped(grey.shape[1], grey.shape[0])
            if seen.w > 0 and seen.h > 0:
                left, right = sorted(map(tuple, pair))
                faces.append(Face(seen, score, (left, right)))
        watch.lap("verifier")
        trace = self._trace(scan, stages, sifting, peaks, request.threshold) if request.trace else None
        return Search(faces, watch.seconds, trace, sifting.memory)

    def sift(
        self, scan: Scan, stages: Sequence[Stage], known: Sequence[Box] = (), memory: object = None
    ) -> Sifting:
        """Pass a scan's peaks through some stages."""
        gain, offset = self.calibration
        return sift(self.bank, scan, stages, known, memory, (_HOPELESS - offset) / gain)

    def _score(self, logits: np.ndarray) -> np.ndarray:
        gain, offset = self.calibration
        return _probability(gain * logits + offset)

    def _trace(
        self, scan: Scan, stages: Sequence[Stage], sifting: Sifting, faces: np.ndarray, threshold: float
    ) -> Trace:
        scores = _probability(sifting.logits)
        needs = {"bank": self.bank.threshold} | {s.name: float(_probability(s.threshold)) for s in stages}
        if stages:
            scores[-1], needs[stages[-1].name] = self._score(sifting.logits[-1]), threshold
        else:
            needs["bank"] = max(self.bank.threshold, threshold)
        return tracing.trace(self.bank, scan, sifting, scores, needs, set(faces.tolist()))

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
