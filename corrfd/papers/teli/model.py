"""Teli's bank as a model that `corrfd.Detector` can run. Its one face is the highest peak of all."""

import itertools
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cv2
import numpy as np

from corrfd.boxes import Box
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.geometry import to_geometry
from corrfd.detection.model import SearchOptions
from corrfd.detection.results import DUPLICATE, Face, Level, Peak, Search, Trace
from corrfd.detection.stopwatch import Stopwatch
from corrfd.detection.suppression import non_maximum_suppression
from corrfd.errors import InputError
from corrfd.papers.alignment import face_at
from corrfd.papers.teli.bank import EYE_DISTANCES, POSES, GreyFilter
from corrfd.papers.teli.methods import METHODS, FilterPeak

MAX_PIXELS = 25_000_000
_PSR_DISPLAY_TOP = 0.4  # the height of a good face's peak under the method "psr"
_SIZE_STEP = EYE_DISTANCES[1] / EYE_DISTANCES[0]
_MAX_IOU, _MAX_CONTAINMENT = 0.3, 0.7  # between two faces that both survive non-maximum suppression


@dataclass(frozen=True, eq=False)
class TeliModel:
    """A bank of grey filters, and the method that runs it."""

    bank: tuple[GreyFilter, ...]
    """Sorted by size, with the same poses at each."""
    design: str
    method: str
    """One of `METHODS`."""
    half_score_strength: float
    """The correlation coefficient or PSR that scores 0.5."""

    kind: ClassVar[str] = "teli"

    def search(self, grey: np.ndarray, options: SearchOptions) -> Search:
        """Report the best peak, as the dissertation does.

        Without `verify`, report each filter's highest peak, less those that overlap a better one.
        """
        watch = Stopwatch()
        picture = self._rescale(grey, options.min_face)
        zoom = grey.shape[1] / picture.shape[1], grey.shape[0] / picture.shape[0]
        # A face may be somewhat larger than the frame, and the smallest size always runs.
        largest = max(0.5 * min(picture.shape), self.bank[0].eye_distance)
        candidates = METHODS[self.method](picture, [f for f in self.bank if f.eye_distance <= largest])
        watch.lap("bank")

        faces = [self._face(candidate, zoom) for candidate in candidates]
        boxes, scores = np.array([face.box for face in faces]), np.array([face.score for face in faces])
        best = non_maximum_suppression(to_geometry(boxes), scores, _MAX_IOU, _MAX_CONTAINMENT).tolist()
        found = [
            faces[n]
            for n in best[: 1 if options.verify else None]
            if scores[n] >= options.threshold and scores[n] > 0
        ]
        watch.lap("peaks")
        trace = self._trace(candidates, faces, found, zoom, options.threshold) if options.trace else None
        return Search(found, watch.seconds, trace)

    def _rescale(self, grey: np.ndarray, min_face: float) -> np.ndarray:
        """Rescale a frame so that the smallest filter fits faces of `min_face`, unless it nearly does."""
        scale = self.bank[0].eye_distance * self.bank[0].box.h / min_face
        if 1 <= scale < _SIZE_STEP:
            scale = 1
        height, width = (max(round(side * scale), 1) for side in grey.shape)
        if height * width > MAX_PIXELS:
            raise InputError(
                f"for min_face={min_face:g} Teli's bank would search {width}×{height} pixels, past its limit "
                f"of {MAX_PIXELS // 10**6} megapixels: raise min_face"
            )
        interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        return cv2.resize(grey, (width, height), interpolation=interpolation)

    def _face(self, candidate: FilterPeak, zoom: tuple[float, float]) -> Face:
        """The face of a peak, in the frame's pixels. Its score rises steeply around `half_score_strength`."""
        point, member, power = candidate.between_eyes, candidate.filter, max(candidate.strength, 0) ** 4
        score = power / (power + self.half_score_strength**4)
        in_frame = complex(point.real * zoom[0], point.imag * zoom[1])
        return face_at(in_frame, member.eye_distance * zoom[1], score, member.box)

    def _trace(
        self,
        candidates: list[FilterPeak],
        faces: list[Face],
        found: list[Face],
        zoom: tuple[float, float],
        threshold: float,
    ) -> Trace:
        """Record a level of surfaces for each size, and whether each filter's peak became a face."""
        poses = tuple(dict.fromkeys(member.pose for member in self.bank))
        levels, peaks = [], []
        for n, (candidate, face) in enumerate(zip(candidates, faces, strict=True)):
            level, pose = divmod(n, len(poses))
            if pose == 0:
                surfaces = np.array([c.surface for c in candidates[n : n + len(poses)]])
                step, (rows, columns) = candidate.filter.stride, candidate.surface.shape
                extent = np.multiply([(1 - step) / 2, (1 - step) / 2, columns * step, rows * step], zoom * 2)
                levels.append(Level(face.box.h, surfaces, Box(*extent.tolist())))
            cell = candidate.row, candidate.column
            if any(face is other for other in found):
                rejected_by = None
            else:
                rejected_by = DUPLICATE if face.score >= threshold and face.score > 0 else self.method
            position, value = levels[-1].position(*cell), float(candidate.surface[cell])
            ratio = peak_psr(levels[-1].surfaces[pose], *cell)
            scores = {self.method: face.score}
            peaks.append(Peak(position, level, pose, value, ratio, face.box, scores, rejected_by))
        top = min(2.5 * self.half_score_strength, 1.0) if self.method == "ncc" else _PSR_DISPLAY_TOP
        return Trace(poses, levels, peaks, {"bank": 0.0, self.method: threshold}, (0.0, top))

    def filters(self) -> dict[str, np.ndarray]:
        """Each filter's taps by its name, for display."""
        return {member.name: member.taps[None] for member in self.bank}

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of the model's file."""
        names: dict[int, str] = {}  # Enlarged filters share their taps, which are stored once.
        arrays, entries = {}, []
        for member in self.bank:
            name = names.setdefault(id(member.taps), f"taps{len(names)}")
            arrays[name] = member.taps.astype(np.float16)
            entries.append([name, member.eye_distance, member.pose, member.box])
        header = {"design": self.design, "method": self.method, "even_merit": self.half_score_strength}
        return {"bank": entries, **header}, arrays

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Undo `pack`. Raises ValueError if the parts do not make a bank that is safe to run."""
        for name, taps in arrays.items():
            square = taps.ndim == 2 and 8 <= len(taps) == taps.shape[1] <= 1024
            if taps.dtype != np.float16 or not square or not np.isfinite(taps).all():
                raise ValueError(f"its filter {name} is not a square of finite 16-bit floats")
        taps_by_name = {name: taps.astype(np.float32) for name, taps in arrays.items()}
        bank = tuple(
            GreyFilter(taps_by_name[name], float(eye_distance), pose, Box(*map(float, box)))
            for name, eye_distance, pose, box in header["bank"]
        )
        sizes = sorted({member.eye_distance for member in bank})
        poses = [pose for pose in POSES if any(member.pose == pose for member in bank)]
        if not bank or [(f.eye_distance, f.pose) for f in bank] != list(itertools.product(sizes, poses)):
            raise ValueError("its filters do not cover the same poses at every size, in order")
        if len(sizes) > len(EYE_DISTANCES) or not all(4 <= size <= EYE_DISTANCES[-1] for size in sizes):
            raise ValueError(f"it needs up to {len(EYE_DISTANCES)} sizes, from 4 to {EYE_DISTANCES[-1]:g} px")
        if len({(f.eye_distance, len(f.taps)) for f in bank}) != len(sizes):
            raise ValueError("its filters of one size differ in shape")
        if not all(abs(side) < 100 and min(f.box.w, f.box.h) > 0.1 for f in bank for side in f.box):
            raise ValueError("a filter has an impossible box")
        method, half_score_strength = header["method"], float(header["even_merit"])
        if method not in METHODS or not 1e-6 <= half_score_strength < 1e6:
            raise ValueError(f"it has no such method or strength: {method!r}, {half_score_strength}")
        return cls(bank, str(header["design"]), method, half_score_strength)
