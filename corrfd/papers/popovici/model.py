"""Popovici's cascade as a model that `corrfd.Detector` can run."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from corrfd.detection.model import SearchOptions
from corrfd.detection.results import Search
from corrfd.detection.stopwatch import Stopwatch
from corrfd.papers.alignment import face_at
from corrfd.papers.popovici.cascade import PROPOSAL_STAGES, BoostedCascade
from corrfd.papers.popovici.merging import merge
from corrfd.papers.popovici.tracing import build_trace
from corrfd.papers.popovici.window import COLUMNS, ROWS, faces_in_windows, pyramid


@dataclass(frozen=True, eq=False)
class PopoviciModel:
    """A boosted cascade, and the scale that turns its detections' evidence into scores."""

    cascade: BoostedCascade
    half_score_evidence: float
    """The evidence that scores 0.5. A face's evidence is how far its windows pass the threshold, summed."""

    kind: ClassVar[str] = "popovici"

    def search(self, grey: np.ndarray, options: SearchOptions) -> Search:
        """Scan every level of the pyramid, and merge the windows that pass all stages."""
        watch = Stopwatch()
        cascade = self.cascade if options.verify else self.cascade.first_stages(PROPOSAL_STAGES)
        hits, margins, scans = [np.empty((0, 3))], [np.empty(0)], []
        for level in pyramid(grey, options.min_face):
            passed, scores = cascade.scan(level)
            rows, columns = np.divmod(np.flatnonzero(passed == len(cascade)), passed.shape[1])
            hits.append(faces_in_windows(np.column_stack([rows, columns]), level.shape, grey.shape))
            margins.append(scores[rows, columns] - cascade.thresholds[-1] + 1e-3)
            if options.trace:
                scans.append(passed)
        watch.lap("cascade")

        averages, evidence = merge(np.concatenate(hits), np.concatenate(margins))
        merged = [
            face_at(complex(x, y), size, weight / (weight + self.half_score_evidence))
            for (x, y, size), weight in zip(averages.tolist(), evidence.tolist(), strict=True)
        ]
        faces = [face for face in merged if face.score >= options.threshold]
        watch.lap("merge")
        if not options.trace:
            return Search(faces, watch.seconds)
        trace = build_trace(grey.shape, scans, len(cascade), merged, options.threshold)
        return Search(faces, watch.seconds, trace)

    def filters(self) -> dict[str, np.ndarray]:
        """The features that each stage selected, as (features, ROWS, COLUMNS), for display."""
        kernels = self.cascade.kernels.reshape(-1, ROWS, COLUMNS)
        return {name: kernels[self.cascade.stage(index)] for index, name in enumerate(self.cascade.names)}

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays of the model's file."""
        return {"even_evidence": self.half_score_evidence}, self.cascade.arrays()

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """Undo `pack`. Raises ValueError if the parts do not make a cascade that is safe to run."""
        cascade, half_score_evidence = BoostedCascade(**arrays), float(header["even_evidence"])
        if not len(cascade):
            raise ValueError("it has no stages")
        if not 0 < half_score_evidence < 1e9:
            raise ValueError(f"its even_evidence is {half_score_evidence}")
        return cls(cascade, half_score_evidence)
