"""The default kind of model: a filter bank whose peaks pass through the verifier's stages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import psr
from corrfd.detection import memory as video
from corrfd.detection.bank import Bank, Scan
from corrfd.detection.model import Request
from corrfd.detection.network import Layer, Network
from corrfd.detection.places import distinct, to_boxes
from corrfd.detection.results import DUPLICATE, EXPLAINED, REMEMBERED, Face, Peak, Search, Trace
from corrfd.detection.stopwatch import Stopwatch
from corrfd.detection.verifier import EYES, Stage, judge
from corrfd.features.pyramid import LEVELS_PER_OCTAVE

_SAME_FACE = 0.3, 0.65  # the IoU, or the share of one inside the other, past which two boxes are one face
_USUAL_EYES = np.array([-0.18, -0.11, 0.18, -0.11], np.float32)
_SURE = 0.03  # a peak that scores less is remembered as clutter
_SECOND_LOOK = 0.6  # the share of its box that a second look contributes
_MAX_STAGES = 8


def probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


@dataclass
class Sifting:
    """The peaks of one scan on their way through the stages. Arrays have a row for each peak."""

    places: np.ndarray
    logits: np.ndarray
    """(stages, peaks), NaN where a stage did not see the peak."""
    alive: np.ndarray
    """Indices of the peaks still in the running, best first."""
    skipped: dict[str, np.ndarray]
    memory: np.ndarray


@dataclass(frozen=True)
class Cascade:
    """A stage that has the same net as the one before it takes a second look, and the two boxes are blended."""

    kind: ClassVar[str] = "cascade"

    bank: Bank
    stages: tuple[Stage, ...] = ()
    eyes: Stage | None = None
    calibration: tuple[float, float] = (1.0, 0.0)
    """Gain and offset that turn the last stage's logit into log odds."""

    def search(self, grey: np.ndarray, request: Request) -> Search:
        watch = Stopwatch()
        scan = self.bank.scan(grey, request.min_face, watch)
        stages = self.stages if request.verify else ()
        sifting = self.sift(scan, stages, request.known, request.memory)
        peaks, places = sifting.alive, sifting.places
        if stages:
            gain, offset = self.calibration
            scores = (1 + np.tanh((gain * sifting.logits[-1, peaks].astype(float) + offset) / 2)) / 2
        else:
            scores = scan.values[peaks].clip(0, 1)
        peaks, scores = peaks[scores >= request.threshold], scores[scores >= request.threshold]
        best = distinct(places[peaks], scores, *_SAME_FACE)
        peaks, scores = peaks[best], scores[best]

        faces = []
        if len(peaks):
            offsets = (
                self.eyes.look(self.bank, scan, peaks, places)[:, EYES]
                if stages and self.eyes
                else _USUAL_EYES
            )
            found = places[peaks]
            eyes = found[:, None, :2] + found[:, None, 2:3] * offsets.reshape(-1, 2, 2)
            for box, score, (left, right) in zip(
                to_boxes(found).tolist(), scores.tolist(), eyes.tolist(), strict=True
            ):
                seen = Box(*box).clipped(grey.shape[1], grey.shape[0])
                if seen.w > 0 and seen.h > 0:
                    faces.append(Face(seen, score, (tuple(left), tuple(right))))
        watch.lap("verifier")
        trace = (
            self._trace(scan, stages, sifting, set(peaks.tolist()), request.threshold)
            if request.trace
            else None
        )
        return Search(faces, watch.seconds, trace, sifting.memory)

    def sift(
        self, scan: Scan, stages: Sequence[Stage], known: Sequence[Box] = (), memory: object = None
    ) -> Sifting:
        """Pass a scan's peaks through some stages. `known` and `memory` apply after the first, cheapest one."""
        places, alive = scan.places.copy(), np.arange(len(scan.places))
        logits = np.full((len(stages), len(places)), np.nan, np.float32)
        skipped = {}
        memory = memory if isinstance(memory, np.ndarray) else video.NOTHING
        for n, stage in enumerate(stages):
            if n == 1:
                first_places = places[alive]
                old, memory = video.recall(memory, first_places, logits[0, alive])
                parts = video.within_faces(first_places, np.array(known, float).reshape(-1, 4))
                skipped = {REMEMBERED: alive[old], EXPLAINED: alive[parts]}
                fresh = ~(old | parts)
                alive = examined = alive[fresh]
            if not len(alive):
                continue
            outputs = stage.look(self.bank, scan, alive, places)
            if not stage.span:
                places[:, :2] = scan.centres  # where the windows were
            weight = _SECOND_LOOK if n and stage.network is stages[n - 1].network else 1.0
            rules = float(stage.span), stage.threshold, stage.overlap, stage.carry, weight
            alive = judge(outputs, alive, places, logits[n - 1] if n else scan.values, logits[n], rules)
        if len(stages) > 1:
            # Clutter is what a stage turned down, not what lost to a better peak on the same face.
            sure = (math.log(_SURE / (1 - _SURE)) - self.calibration[1]) / self.calibration[0]
            limits = np.array([stage.threshold for stage in stages[1:-1]] + [sure])
            clutter = (logits[1:, examined] < limits[:, None]).any(axis=0)
            memory = video.remember(memory, first_places[fresh][clutter], logits[0, examined[clutter]])
        return Sifting(places, logits, alive, skipped, memory)

    def _trace(
        self, scan: Scan, stages: Sequence[Stage], sifting: Sifting, faces: set[int], threshold: float
    ) -> Trace:
        levels = self.bank.levels(scan)
        ratios = np.zeros(len(scan.cells))
        in_level = scan.cells[:, 2:] - scan.layout.places[scan.cells[:, 0], :2]
        for level, k in set(map(tuple, scan.cells[:, :2].tolist())):
            same = (scan.cells[:, 0] == level) & (scan.cells[:, 1] == k)
            ratios[same] = psr(levels[level].surfaces[k], in_level[same], 5)

        needs = {stage.name: probability(stage.threshold) for stage in stages}
        logits = sifting.logits.astype(float)
        if stages:
            gain, offset = self.calibration
            logits[-1] = gain * logits[-1] + offset
            needs[stages[-1].name] = threshold
        skipped = {peak: reason for reason, peaks in sifting.skipped.items() for peak in peaks.tolist()}
        boxes = to_boxes(sifting.places).tolist()
        columns = (
            scan.places.tolist(),
            scan.cells.tolist(),
            scan.values.tolist(),
            ratios.tolist(),
            logits.T.tolist(),
        )
        peaks = []
        for n, (place, cell, value, ratio, verdicts) in enumerate(zip(*columns, strict=True)):
            scores = {
                name: probability(v) for name, v in zip(needs, verdicts, strict=True) if not math.isnan(v)
            }
            failed = next((name for name, score in scores.items() if score < needs[name]), DUPLICATE)
            if not stages and value < threshold:
                failed = "bank"
            fate = None if n in faces else skipped.get(n, failed)
            peaks.append(
                Peak((place[0], place[1]), cell[0], cell[1], value, ratio, Box(*boxes[n]), scores, fate)
            )
        bank_needs = self.bank.threshold if stages else max(self.bank.threshold, threshold)
        return Trace(self.bank.names, levels, peaks, {"bank": bank_needs, **needs}, (0.0, 1.4))

    def filters(self) -> dict[str, np.ndarray]:
        return dict(zip(self.bank.names, self.bank.filters, strict=True))

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        bank = self.bank
        stages = [*self.stages, *([self.eyes] if self.eyes else [])]
        networks = list(dict.fromkeys(stage.network for stage in stages))
        arrays = {"bank.filters": bank.filters, "bank.offsets": bank.offsets}
        for n, network in enumerate(networks):
            for k, layer in enumerate(network.layers):
                arrays[f"net{n}.{k}.weights"], arrays[f"net{n}.{k}.bias"] = layer.weights, layer.bias
        described = [vars(stage) | {"network": networks.index(stage.network)} for stage in stages]
        header = {
            "bank": {
                "names": bank.names,
                "face": bank.face,
                "threshold": bank.threshold,
                "per_octave": bank.per_octave,
            },
            "networks": [{"side": n.side, "strides": [layer.stride for layer in n.layers]} for n in networks],
            "stages": described[: len(self.stages)],
            "eyes": described[-1] if self.eyes else None,
            "calibration": self.calibration,
        }
        return header, arrays

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        if not all(a.dtype.kind == "f" and (abs(a) < 1e4).all() for a in arrays.values()):
            raise ValueError("its weights are not all finite numbers of a sane size")
        about = header["bank"]
        names = tuple(map(str, about["names"]))
        bank = Bank(
            names,
            arrays["bank.filters"],
            arrays["bank.offsets"],
            _number(about["face"]),
            _number(about["threshold"]),
            _number(about.get("per_octave", LEVELS_PER_OCTAVE)),
        )
        networks = [
            Network(
                int(net["side"]),
                [
                    Layer(arrays[f"net{n}.{k}.weights"], arrays[f"net{n}.{k}.bias"], int(stride))
                    for k, stride in enumerate(net["strides"])
                ],
            )
            for n, net in enumerate(header["networks"][:_MAX_STAGES])
        ]

        def stage(about: dict[str, Any]) -> Stage:
            network, span = networks[about["network"]], _number(about["span"])
            fits = (
                network.depth == 1 and 0.5 <= abs(span) <= 4
                if span
                else (network.side, network.depth) == (1, bank.filters[0].size)
            )
            if not fits:
                raise ValueError(f"the net of stage {about['name']!r} does not fit its input")
            numbers = (_number(about.get(key, 0)) for key in ("threshold", "overlap", "carry"))
            return Stage(str(about["name"]), network, span, *numbers)

        stages = tuple(map(stage, header["stages"]))
        gain, offset = map(_number, header["calibration"])
        if len({s.name for s in stages}) != len(stages) or len(stages) > _MAX_STAGES or gain <= 0:
            raise ValueError(f"it needs up to {_MAX_STAGES} stages with different names, and a positive gain")
        return cls(bank, stages, header["eyes"] and stage(header["eyes"]), (gain, offset))


def _number(value: Any) -> float:
    if not abs(float(value)) < 1e4:
        raise ValueError(f"{value!r} is out of range")
    return float(value)
