"""The public face detector."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.detection.model import Model, SearchOptions, load_model
from corrfd.detection.results import Face, Rejections, Search, Trace
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.settings import Settings


class Detector:
    """Finds the faces in images.

    A detector keeps nothing between calls and releases the GIL, so threads may share one. It can be pickled.

    Parameters
    ----------
    model : str, path or Model, default "faces"
        The name of a shipped model ("faces", "teli", "teli-psr" or "popovici"), the path of a model file, or
        a loaded model.
    min_face : float, default 40
        The height in pixels of the smallest face to look for, from 10. Somewhat smaller ones are often found.
    threshold : float, default 0.5
        The lowest score to report, from 0 to 1.
    verify : bool, default True
        False leaves out the verifier, and reports the peaks of the filter bank.
    region : (x, y, w, h), optional
        Search only this box, given in pixels. Results stay in the frame's coordinates.
    any_roll : bool, default False
        True finds faces at every angle, even upside down, in about twice the time.

    Raises
    ------
    InputError
        If an argument is out of range, or the model cannot be read.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     image = next(iter(source)).image
    >>> faces = corrfd.Detector(min_face=60).detect(image)
    >>> faces[0].score > 0.9
    True
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = Settings.model,
        min_face: float = Settings.min_face,
        threshold: float = Settings.threshold,
        *,
        verify: bool = True,
        region: Iterable[float] | None = None,
        any_roll: bool = False,
    ) -> None:
        Settings(min_face=min_face, threshold=threshold)  # This checks both.
        self.min_face = min_face
        self.threshold = threshold
        self.verify = verify
        self.any_roll = any_roll
        self.region = None if region is None else as_box(region, "region")
        if isinstance(model, str | os.PathLike):
            model = load_model(model)
        elif not hasattr(model, "search"):
            raise InputError(f"model must be a name or a path, not {model!r}")
        self.model = model

    @classmethod
    def from_settings(cls, settings: Settings, loaded: Model | None = None) -> Self:
        """Make the detector that some settings describe. Pass their model as `loaded` if it is at hand."""
        return cls(
            loaded or settings.model,
            settings.min_face,
            settings.threshold,
            verify=settings.verify,
            region=settings.region,
            any_roll=settings.any_roll,
        )

    def detect(self, image: np.ndarray) -> list[Face]:
        """Find the faces in an image.

        Parameters
        ----------
        image : ndarray of uint8, shape (H, W), (H, W, 3) or (H, W, 4)
            Grey, BGR or BGRA, of up to 250 megapixels.

        Returns
        -------
        list of Face
            By falling score.

        Raises
        ------
        InputError
            If the image is not such an array, or the detector's region lies outside it.

        Examples
        --------
        >>> Detector().detect(np.zeros((480, 640), np.uint8))
        []
        """
        return self.search(image).faces

    def trace(self, image: np.ndarray) -> Trace:
        """Search an image, and return the working instead of the faces.

        Parameters
        ----------
        image : ndarray of uint8
            As for `detect`, which also lists the errors.

        Returns
        -------
        Trace
            The correlation surfaces, and the fate of each of their peaks.

        Examples
        --------
        >>> trace = Detector().trace(np.zeros((480, 640), np.uint8))
        >>> len(trace.levels[0].surfaces) == len(trace.filter_names)
        True
        """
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
        memory: Rejections | None = None,
    ) -> Search:
        """Do what `detect` does, and return the timings and, if asked, the trace as well.

        Parameters
        ----------
        image : ndarray of uint8
            As for `detect`, which also lists the errors.
        threshold : float, optional
            The lowest score to report, in place of the detector's own.
        trace : bool, default False
            Whether to keep the working. That never changes the faces.
        known : sequence of Box, optional
            On video, the faces that are being tracked. The verifier skips small peaks inside them.
        memory : ndarray, optional
            On video, the `memory` of the last frame's search. The verifier skips the peaks that it has just
            rejected. The bank always covers the whole frame.

        Returns
        -------
        Search

        Examples
        --------
        >>> list(Detector().search(np.zeros((480, 640), np.uint8)).seconds)
        ['channels', 'bank', 'verifier']
        """
        from corrfd.detection.turning import search_at_any_roll  # The window must start without Numba.

        grey = to_grey(image)
        threshold = self.threshold if threshold is None else threshold
        options = SearchOptions(self.min_face, threshold, self.verify, trace, known, memory)
        search = partial(search_at_any_roll, self.model) if self.any_roll else self.model.search
        if self.region is None:
            return search(grey, options)

        height, width = grey.shape
        x, y, w, h = self.region.clipped(width, height)
        if w == 0 or h == 0:
            raise InputError(f"region {tuple(self.region)} lies outside the {width}×{height} frame")
        left, top = int(x), int(y)
        crop = np.ascontiguousarray(grey[top : math.ceil(y + h), left : math.ceil(x + w)])
        found = search(crop, replace(options, known=[box.shifted(-left, -top) for box in known]))
        faces = [face.shifted(left, top) for face in found.faces]
        return replace(found, faces=faces, trace=found.trace and found.trace.shifted(left, top))
