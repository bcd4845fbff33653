"""The cascade as a model of the engine."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from corrfd.detection.model import SearchOptions
from corrfd.detection.results import Search
from corrfd.detection.stopwatch import Stopwatch
from corrfd.papers.alignment import face_at
from corrfd.papers.popovici.cascade import FIRST_STAGES, Cascade
from corrfd.papers.popovici.merging import merge
from corrfd.papers.popovici.tracing import trace_of
from corrfd.papers.popovici.window import COLUMNS, ROWS, place_faces, pyramid


@dataclass(frozen=True, eq=False)
class PopoviciModel:
    cascade: Cascade
    even_evidence: float
    """The evidence that scores 0.5. A face's evidence is the sum of its windows' margins."""

    kind: ClassVar[str] = "popovici"

    def search(self, grey: np.ndarray, request: SearchOptions) -> Search:
        watch = Stopwatch()
        cascade = self.cascade if request.verify else self.cascade.first(FIRST_STAGES)
        hits, margins, scans = [np.empty((0, 3))], [np.empty(0)], []
        for level in pyramid(grey, request.min_face):
            passed, scores = cascade.scan(level)
            rows, columns = np.divmod(np.flatnonzero(passed == len(cascade)), passed.shape[1])
            hits.append(place_faces(np.column_stack([rows, columns]), level.shape, grey.shape))
            margins.append(scores[rows, columns] - cascade.thresholds[-1] + 1e-3)
            if request.trace:
                scans.append(passed)
        watch.lap("cascade")

        places, evidence = merge(np.concatenate(hits), np.concatenate(margins))
        merged = [
            face_at(complex(x, y), size, weight / (weight + self.even_evidence))
            for (x, y, size), weight in zip(places.tolist(), evidence.tolist(), strict=True)
        ]
        faces = [face for face in merged if face.score >= request.threshold]
        watch.lap("merge")
        trace = (
            trace_of(grey.shape, scans, len(cascade), merged, request.threshold) if request.trace else None
        )
        return Search(faces, watch.seconds, trace)

    def filters(self) -> dict[str, np.ndarray]:
        """The features that each stage selected, one to a channel."""
        kernels = self.cascade.kernels.reshape(-1, ROWS, COLUMNS)
        return {name: kernels[self.cascade.stage(index)] for index, name in enumerate(self.cascade.names)}

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"even_evidence": self.even_evidence}, self.cascade.arrays()

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        cascade, even_evidence = Cascade(**arrays), float(header["even_evidence"])
        if not len(cascade):
            raise ValueError("it has no stages")
        if not 0 < even_evidence < 1e9:
            raise ValueError(f"its even_evidence is {even_evidence}")
        return cls(cascade, even_evidence)
