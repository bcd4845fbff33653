"""The bank as a model of the engine. It has no verifier: its faces are its filters' highest peaks."""

import itertools
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.geometry import non_maximum_suppression, to_geometry
from corrfd.detection.model import SearchOptions
from corrfd.detection.results import DUPLICATE, Face, Level, Peak, Search, Trace
from corrfd.detection.stopwatch import Stopwatch
from corrfd.errors import InputError
from corrfd.papers.alignment import face_at
from corrfd.papers.teli.bank import EYE_DISTANCES, POSES, Filter
from corrfd.papers.teli.methods import METHODS, Candidate

MAX_PIXELS = 25_000_000
_HIGH_CORRELATION = 0.4  # of a good face, in the units of the method "psr"
_STEP = 2**0.25  # between the bank's sizes


@dataclass(frozen=True, eq=False)
class TeliModel:
    bank: tuple[Filter, ...]
    """By size, with the same poses at each."""
    design: str
    method: str
    """One of `METHODS`."""
    even_merit: float
    """The correlation coefficient or PSR that scores 0.5."""

    kind: ClassVar[str] = "teli"

    def search(self, grey: np.ndarray, request: SearchOptions) -> Search:
        watch = Stopwatch()
        picture = self._fit(grey, request.min_face)
        zoom = grey.shape[1] / picture.shape[1], grey.shape[0] / picture.shape[0]
        # A face may be somewhat larger than the frame, and the smallest size always runs.
        largest = max(0.5 * min(picture.shape), self.bank[0].eye_distance)
        candidates = METHODS[self.method](picture, [f for f in self.bank if f.eye_distance <= largest])
        watch.lap("bank")

        faces = [self._face(candidate, zoom) for candidate in candidates]
        scores = np.array([face.score for face in faces])
        best = non_maximum_suppression(
            to_geometry(np.array([face.box for face in faces])), scores, 0.3, 0.7
        ).tolist()
        found = [faces[n] for n in best if scores[n] >= request.threshold and scores[n] > 0]
        watch.lap("peaks")
        trace = self._trace(candidates, faces, found, zoom, request.threshold) if request.trace else None
        return Search(found, watch.seconds, trace)

    def _fit(self, grey: np.ndarray, min_face: float) -> np.ndarray:
        """The frame, rescaled unless the smallest filter suits faces of `min_face` as it is."""
        scale = self.bank[0].eye_distance * self.bank[0].box.h / min_face
        if 1 <= scale < _STEP:
            scale = 1
        height, width = (max(round(side * scale), 1) for side in grey.shape)
        if height * width > MAX_PIXELS:
            raise InputError(
                f"for min_face={min_face:g} Teli's bank would search {width}×{height} pixels, past its limit "
                f"of {MAX_PIXELS // 10**6} megapixels: raise min_face"
            )
        return cv2.resize(
            grey, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        )

    def _face(self, candidate: Candidate, zoom: tuple[float, float]) -> Face:
        point, member, strength = candidate.between_eyes, candidate.filter, max(candidate.merit, 0) ** 4
        score = strength / (strength + self.even_merit**4)
        place = complex(point.real * zoom[0], point.imag * zoom[1])
        return face_at(place, member.eye_distance * zoom[1], score, member.box)

    def _trace(
        self,
        candidates: list[Candidate],
        faces: list[Face],
        found: list[Face],
        zoom: tuple[float, float],
        threshold: float,
    ) -> Trace:
        poses = tuple(dict.fromkeys(member.pose for member in self.bank))
        levels, peaks = [], []
        for n, (candidate, face) in enumerate(zip(candidates, faces, strict=True)):
            level, pose = divmod(n, len(poses))
            if pose == 0:
                surfaces = np.array([c.surface for c in candidates[n : n + len(poses)]])
                k, (rows, columns) = candidate.filter.stride, candidate.surface.shape
                extent = np.multiply([(1 - k) / 2, (1 - k) / 2, columns * k, rows * k], zoom * 2)
                levels.append(Level(face.box.h, surfaces, Box(*extent.tolist())))
            place = candidate.row, candidate.column
            if any(face is other for other in found):
                fate = None
            else:
                fate = DUPLICATE if face.score >= threshold and face.score > 0 else self.method
            position, value = levels[-1].position(*place), float(candidate.surface[place])
            ratio = peak_psr(levels[-1].surfaces[pose], *place)
            peaks.append(Peak(position, level, pose, value, ratio, face.box, {self.method: face.score}, fate))
        top = min(2.5 * self.even_merit, 1.0) if self.method == "ncc" else _HIGH_CORRELATION
        return Trace(poses, levels, peaks, {"bank": 0.0, self.method: threshold}, (0.0, top))

    def filters(self) -> dict[str, np.ndarray]:
        return {member.name: member.taps[None] for member in self.bank}

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names: dict[int, str] = {}  # the sizes above the training faces' share their taps
        arrays, entries = {}, []
        for member in self.bank:
            name = names.setdefault(id(member.taps), f"taps{len(names)}")
            arrays[name] = member.taps.astype(np.float16)
            entries.append([name, member.eye_distance, member.pose, member.box])
        return {
            "bank": entries,
            "design": self.design,
            "method": self.method,
            "even_merit": self.even_merit,
        }, arrays

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        for name, taps in arrays.items():
            square = taps.ndim == 2 and 8 <= len(taps) == taps.shape[1] <= 1024
            if taps.dtype != np.float16 or not square or not np.isfinite(taps).all():
                raise ValueError(f"its filter {name} is not a square of finite 16-bit floats")
        taps_by_name = {name: taps.astype(np.float32) for name, taps in arrays.items()}
        bank = tuple(
            Filter(taps_by_name[name], float(eye_distance), pose, Box(*map(float, box)))
            for name, eye_distance, pose, box in header["bank"]
        )
        sizes = sorted({member.eye_distance for member in bank})
        poses = [pose for pose in POSES if any(member.pose == pose for member in bank)]
        if not bank or [(f.eye_distance, f.pose) for f in bank] != list(itertools.product(sizes, poses)):
            raise ValueError("its filters do not cover the same poses at every size, in order")
        if len(sizes) > len(EYE_DISTANCES) or not all(4 <= size <= EYE_DISTANCES[-1] for size in sizes):
            raise ValueError(
                f"it needs at most {len(EYE_DISTANCES)} sizes, from 4 to {EYE_DISTANCES[-1]:g} px"
            )
        if len({(f.eye_distance, len(f.taps)) for f in bank}) != len(sizes):
            raise ValueError("its filters of one size differ in shape")
        if not all(abs(side) < 100 and min(f.box.w, f.box.h) > 0.1 for f in bank for side in f.box):
            raise ValueError("a filter has an impossible box")
        method, even_merit = header["method"], float(header["even_merit"])
        if method not in METHODS or not 1e-6 <= even_merit < 1e6:
            raise ValueError(f"it has no such method or merit: {method!r}, {even_merit}")
        return cls(bank, str(header["design"]), method, even_merit)
