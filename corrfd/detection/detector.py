"""The public face detector."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.detection.model import Model, SearchOptions, load_model
from corrfd.detection.results import Face, Search, Trace
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.settings import Settings


class Detector:
    """Finds faces in images. It keeps nothing between calls, so threads may share it; it can be pickled.

    `model` is the name of a shipped model, the path of a model file or a loaded model. `min_face` is the
    height in pixels of the smallest face to look for, and `threshold` the lowest score to report.
    `verify=False` reports the bank's raw peaks. `region` limits the search to a box.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = Settings.model,
        min_face: float = Settings.min_face,
        threshold: float = Settings.threshold,
        *,
        verify: bool = True,
        region: Iterable[float] | None = None,
    ) -> None:
        Settings(min_face=min_face, threshold=threshold)  # checks both
        self.min_face = min_face
        self.threshold = threshold
        self.verify = verify
        self.region = None if region is None else as_box(region, "region")
        if isinstance(model, str | os.PathLike):
            model = load_model(model)
        elif not hasattr(model, "search"):
            raise InputError(f"model must be a name or a path, not {model!r}")
        self.model = model

    @classmethod
    def from_settings(cls, s: Settings, loaded: Model | None = None) -> Self:
        """`loaded` is the settings' model, if it is at hand."""
        return cls(loaded or s.model, s.min_face, s.threshold, verify=s.verify, region=s.region)

    def detect(self, image: np.ndarray) -> list[Face]:
        """The faces in a uint8 grey, BGR or BGRA image, by falling score."""
        return self.search(image).faces

    def trace(self, image: np.ndarray) -> Trace:
        """The correlation surfaces of an image, and the fate of each of their peaks."""
        trace = self.search(image, trace=True).trace
        assert trace is not None
        return trace

    def search(
        self,
        image: np.ndarray,
        *,
        threshold: float | None = None,
        trace: bool = False,
        known: Sequence[Box] = (),
        memory: object = None,
    ) -> Search:
        """`detect` with its timings and, if asked, its trace. A trace never changes the faces.

        On video, pass the boxes of the faces being tracked as `known`, and the last search's `memory`.
        The bank still covers the whole frame, but the verifier skips peaks that these two explain.
        """
        grey = to_grey(image)
        threshold = self.threshold if threshold is None else threshold
        request = SearchOptions(self.min_face, threshold, self.verify, trace, known, memory)
        if self.region is None:
            return self.model.search(grey, request)

        height, width = grey.shape
        x, y, w, h = self.region.clipped(width, height)
        if w == 0 or h == 0:
            raise InputError(f"region {tuple(self.region)} lies outside the {width}×{height} frame")
        left, top = int(x), int(y)
        crop = np.ascontiguousarray(grey[top : math.ceil(y + h), left : math.ceil(x + w)])
        found = self.model.search(crop, replace(request, known=[box.shifted(-left, -top) for box in known]))
        faces = [face.shifted(left, top) for face in found.faces]
        return replace(found, faces=faces, trace=found.trace and found.trace.shifted(left, top))
