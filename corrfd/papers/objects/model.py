"""One grey filter for any object, as a model that `corrfd.Detector` can run."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import cv2
import numpy as np

from corrfd.boxes import Box, iou
from corrfd.correlation.peaks import peak_psr
from corrfd.detection.explain import summit_position
from corrfd.detection.model import SearchOptions
from corrfd.detection.results import DUPLICATE, Face, LazyPeaks, Level, Peak, Search, Trace
from corrfd.detection.stopwatch import Stopwatch
from corrfd.errors import InputError
from corrfd.features.patches import Octaves
from corrfd.papers.designs import check_design
from corrfd.papers.objects.window import MAX_SIDE, SlidingFilters, TargetShape

MAX_SAMPLES = 25_000_000
"""The most samples on the finest level."""
MAX_DETECTIONS = 100
_SIZE_STEP = 2**0.25
_FINEST_STEP = 2**-0.5  # The picture is never enlarged by more than this allows.
_SMALL_SHARE = 1 / 8  # Targets down to this share of the frame are sought, however large the examples were.
_SURE_LOG_ODDS = 5.0
_SAME_OBJECT = 0.1  # Of two boxes with a higher intersection over union, the weaker is suppressed.


class Summit(NamedTuple):
    """A local maximum of one level's surface."""

    value: float
    level: int
    cell: tuple[int, int]
    box: Box


@dataclass(frozen=True, eq=False)
class ObjectModel:
    """A filter that is run over the whole frame at every quarter octave of size. It has no verifier.

    It ignores `min_face`, since its examples say which sizes to look for.
    """

    taps: np.ndarray
    """(rows, columns), from `design_filter`."""
    shape: TargetShape
    design: str
    smallest: float
    """The height in pixels of the smallest target to look for."""
    even_response: float = 0.5
    """The response that scores 0.5."""
    sure_response: float = 1.0
    """The usual response to the examples, which scores 0.99."""

    kind: ClassVar[str] = "object"

    @cached_property
    def _filter(self) -> SlidingFilters:
        return SlidingFilters(self.taps[None], self.shape)

    def levels(self, grey: np.ndarray) -> list[Level]:
        """The surface at each size, from the smallest target to one that fills the frame."""
        height, width = grey.shape
        fills_frame = min(width / self.shape.width, height / self.shape.height)
        step = max(min(self.smallest / self.shape.height, _SMALL_SHARE * fills_frame), _FINEST_STEP)
        if grey.size / step**2 > MAX_SAMPLES:
            raise InputError(
                f"a filter for so small an object searches at most {MAX_SAMPLES * step**2 / 1e6:.0f} "
                f"megapixels, and the image is {width}×{height}: give a region"
            )
        count = max(math.floor(math.log(fills_frame / step, _SIZE_STEP)) + 1, 1)
        octaves = Octaves(grey)
        return [self._filter.level(octaves, step * _SIZE_STEP**n) for n in range(count)]

    def summits(self, levels: list[Level], lowest: float) -> list[Summit]:
        """The highest local maxima of all levels that reach the response `lowest`, by falling height."""
        found = []
        for index, level in enumerate(levels):
            surface = level.surfaces[0]
            if surface.max() >= lowest:
                is_top = (surface >= lowest) & (surface == cv2.dilate(surface, np.ones((5, 5), np.uint8)))
                cells = np.flatnonzero(is_top)
                best = cells[np.argsort(-surface.flat[cells])[:MAX_DETECTIONS]].tolist()
                found += [(float(surface.flat[n]), index, divmod(n, surface.shape[1])) for n in best]
        found = sorted(found, reverse=True)[: 3 * MAX_DETECTIONS]
        return [Summit(value, n, cell, self._box(levels[n], *cell)) for value, n, cell in found]

    def search(self, grey: np.ndarray, options: SearchOptions) -> Search:
        """Report each peak that reaches the threshold, unless it overlaps a higher one."""
        watch = Stopwatch()
        levels = self.levels(grey)
        watch.lap("bank")
        needed = self._response_for(options.threshold)
        summits = self.summits(levels, needed)
        boxes = [summit.box for summit in summits]
        overlaps, kept = iou(boxes, boxes) > _SAME_OBJECT, list[int]()
        for n in range(len(summits)):
            if len(kept) < MAX_DETECTIONS and not overlaps[n, kept].any():
                kept.append(n)
        faces = [Face(boxes[n], self._score(summits[n].value), None) for n in kept]
        watch.lap("peaks")

        def peaks() -> list[Peak]:
            return [
                self._peak(levels, each, None if n in kept else DUPLICATE) for n, each in enumerate(summits)
            ]

        needs = {"bank": needed, "score": options.threshold}
        trace = Trace((self.design,), levels, LazyPeaks(peaks), needs, (0.0, self.sure_response))
        return Search(faces, watch.seconds, trace if options.trace else None)

    def _peak(self, levels: list[Level], summit: Summit, rejected_by: str | None) -> Peak:
        value, index, cell, box = summit
        position, ratio = levels[index].position(*cell), peak_psr(levels[index].surfaces[0], *cell)
        return Peak(position, index, 0, value, ratio, box, {"score": self._score(value)}, rejected_by)

    def _box(self, level: Level, row: int, column: int) -> Box:
        """The target's box at a peak, to a fraction of a sample."""
        height = level.face_height
        return Box.around(
            *summit_position(level, 0, row, column), height * self.shape.width / self.shape.height, height
        )

    def _score(self, response: float) -> float:
        log_odds = (
            _SURE_LOG_ODDS * (response - self.even_response) / (self.sure_response - self.even_response)
        )
        return (1 + math.tanh(log_odds / 2)) / 2

    def _response_for(self, score: float) -> float:
        """The inverse of `_score`. It stays above 0, so that a flat picture matches nothing."""
        share = math.log((score + 1e-12) / (1 - score + 1e-12)) / _SURE_LOG_ODDS
        response = self.even_response + share * (self.sure_response - self.even_response)
        return max(response, self.even_response / 10)

    def filters(self) -> dict[str, np.ndarray]:
        """The taps by the name of their design, for display."""
        return {self.design: self.taps[None]}

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of the model's file."""
        header = {"design": self.design, "shape": self.shape, "smallest": self.smallest}
        return header | {"responses": [self.even_response, self.sure_response]}, {"taps": self.taps}

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Undo `pack`. Raises ValueError if the parts do not make a filter that is safe to run."""
        taps, shape = arrays["taps"], TargetShape(*map(float, header["shape"]))
        if not all(0.5 <= side <= MAX_SIDE / 2 for side in shape) or taps.shape != shape.window:
            raise ValueError(f"its filter of shape {taps.shape} does not fit its target")
        if taps.dtype != np.float32 or not (abs(taps) <= 1).all():
            raise ValueError("its taps are not 32-bit floats from -1 to 1")
        smallest, (even, sure) = float(header["smallest"]), map(float, header["responses"])
        if not (0 < smallest < 1e6 and 0 < even < sure <= 1):
            raise ValueError("its sizes or its responses are impossible")
        return cls(taps, shape, check_design(header["design"]), smallest, even, sure)
