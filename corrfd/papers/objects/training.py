"""Building a filter from marked examples of an object, and finding what its responses mean."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corrfd.boxes import Box, as_box, iou
from corrfd.errors import InputError
from corrfd.features.patches import Octaves
from corrfd.images import to_grey
from corrfd.labels import LabelledImage
from corrfd.labels.sets import label_sets, read_labels
from corrfd.papers.designs import CONSTRAINED, check_design, design_filter
from corrfd.papers.objects.model import ObjectModel
from corrfd.papers.objects.window import TargetShape
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import read_image

SMALLEST_EXAMPLE, MAX_ASPECT = 6, 16
"""An example's sides are at least this many pixels, and one is at most this many times the other."""
DEFAULTS = {"sigma": 1.5, "regulariser": 3.0, "alpha": 0.9}
"""The parameters of `design_filter`. A few examples need a stronger regulariser than Teli's thousands."""
_MAX_EXAMPLES, _MAX_CONSTRAINTS = 2000, 100
_CALIBRATION_PICTURES = 4
_MARGIN = 0.25  # A score of 0.5 lies this far from the background's highest peak to the examples' usual one.


class MarkedPicture(NamedTuple):
    """A picture, and where the object is in it.

    Parameters
    ----------
    picture : uint8 array, or a function that returns one
        Grey, BGR or BGRA. With a function, many large pictures need not be in memory at once.
    boxes : sequence of (x, y, w, h)
        In pixels. The rest of the picture counts as background.
    """

    picture: np.ndarray | Callable[[], np.ndarray]
    boxes: Sequence[Box]

    def grey(self) -> np.ndarray:
        """The picture in grey."""
        return to_grey(self.picture() if callable(self.picture) else self.picture)


def is_usable(box: Box) -> bool:
    """True if a box is neither too small nor too thin to be an example."""
    return min(box.w, box.h) >= max(SMALLEST_EXAMPLE, max(box.w, box.h) / MAX_ASPECT)


def cut_examples(
    pictures: Sequence[MarkedPicture], progress: ProgressCallback = no_progress
) -> tuple[np.ndarray, TargetShape]:
    """The preprocessed window around every box, as (N, rows, columns), and the target's shape in them."""
    shape, patches = TargetShape.of([box for each in pictures for box in each.boxes]), []
    for done, each in enumerate(pictures):
        progress("cutting examples", done, len(pictures))
        grey = each.grey()
        if outside := [box for box in each.boxes if min(box.clipped(*grey.shape[::-1])[2:]) <= 0]:
            raise InputError(f"box {tuple(outside[0])} lies outside its {grey.shape[1]}×{len(grey)} picture")
        octaves = Octaves(grey)
        patches += [shape.cut(octaves, box) for box in each.boxes]
    return np.array(patches), shape


def train_object(
    pictures: Iterable[MarkedPicture],
    design: str = "mosse",
    *,
    progress: ProgressCallback = no_progress,
    **parameters: float,
) -> ObjectModel:
    """Build a model of one filter from examples of any object.

    Parameters
    ----------
    pictures : iterable of MarkedPicture
        One or more. The first 2,000 boxes are used, or the first 100 by "sdf", "mvsdf", "mace" and "otf".
    design : str, default "mosse"
        One of the nine designs of `corrfd.papers.designs.design_filter`.
    progress : callable, optional
        Is called with a description, the work that is done, and the total.
    **parameters
        `sigma` (default 1.5, in the filter's samples), `regulariser` (3) and `alpha` (0.9), as for
        `design_filter`.

    Returns
    -------
    ObjectModel
        For `corrfd.Detector`, or for `corrfd.detection.model.save_model`.

    Raises
    ------
    InputError
        If there is no box, a box is too small, too thin or outside its picture, the examples are flat, or a
        parameter is out of range.

    Examples
    --------
    >>> import corrfd
    >>> with corrfd.open_source("demo") as source:
    ...     first, later = source.read(0).image, source.read(90).image
    >>> model = train_object([MarkedPicture(first, [(800, 368, 100, 100)])])
    >>> cup = corrfd.Detector(model).detect(later)[0]
    >>> 855 < cup.box.centre[0] < 875, cup.eyes
    (True, None)
    """
    design = check_design(design)
    pictures = _checked(pictures, _MAX_CONSTRAINTS if design in CONSTRAINED else _MAX_EXAMPLES)
    patches, shape = cut_examples(pictures, progress)
    taps = design_filter(design, patches, **DEFAULTS | parameters)
    if abs(patches).max() < 1e-3:
        raise InputError("the examples are flat: mark something that has some contrast")
    smallest = min(shape.step(box) for each in pictures for box in each.boxes) * shape.height / 2
    model = ObjectModel((taps / abs(taps).max()).astype(np.float32), shape, design, smallest)
    return _calibrated(model, pictures[:: -(-len(pictures) // _CALIBRATION_PICTURES)])


def _checked(pictures: Iterable[MarkedPicture], limit: int) -> list[MarkedPicture]:
    """The pictures that have boxes, up to the one with which there are `limit` boxes."""
    checked, count = [], 0
    for picture, given in pictures:
        boxes = [as_box(box) for box in given]
        if unusable := [box for box in boxes if not is_usable(box)]:
            raise InputError(
                f"box {tuple(unusable[0])} is no example: each side must be at least {SMALLEST_EXAMPLE} "
                f"pixels, and at most {MAX_ASPECT} times the other"
            )
        if boxes and count < limit:
            checked.append(MarkedPicture(picture, boxes[: limit - count]))
            count += len(boxes)
    if not checked:
        raise InputError("a filter needs at least one example, and no box is marked")
    return checked


def _calibrated(model: ObjectModel, pictures: Sequence[MarkedPicture]) -> ObjectModel:
    """Set a model's scores from its highest peaks on the targets and off them, in some of its pictures."""
    on_target, elsewhere = [], []
    for each in pictures:
        summits = model.summits(model.levels(each.grey()), 1e-3)
        overlaps = iou([summit.box for summit in summits], each.boxes).max(axis=1)
        values = np.array([summit.value for summit in summits])
        on_target.append(values[overlaps > 0.4].max(initial=0))
        elsewhere.append(values[overlaps < 0.1].max(initial=0))
    sure = min(max(float(np.median(on_target)), 0.01), 1.0)
    background = min(float(np.median(elsewhere)), 0.9 * sure)
    return replace(model, even_response=background + _MARGIN * (sure - background), sure_response=sure)


def train_object_from_labels(
    paths: Iterable[str | os.PathLike[str]],
    design: str = "mosse",
    *,
    category: str | None = None,
    seed: int = 0,
    progress: ProgressCallback = no_progress,
    **parameters: float,
) -> ObjectModel:
    """`train_object` on COCO files or their folders. Labels of several categories need the name of one.

    Crowds, and boxes that are too small or too thin, are left out.
    """
    images = [image for path in paths for file in label_sets(Path(path)) for image in read_labels(file)]
    names = sorted({name for image in images for name in image.category_names})
    if (category is None and len(names) > 1) or (category is not None and category not in names):
        raise InputError(f"a filter is for one category: choose it from {', '.join(map(repr, names))}")
    pictures = [MarkedPicture(partial(read_image, image.path), _boxes(image, category)) for image in images]
    order = np.random.default_rng(seed).permutation(len(pictures))
    return train_object([pictures[n] for n in order], design, progress=progress, **parameters)


def _boxes(image: LabelledImage, category: str | None) -> list[Box]:
    rows = zip(image.boxes.tolist(), image.crowd, image.category_names, strict=True)
    boxes = [Box(*box) for box, crowd, name in rows if not crowd and category in (None, name)]
    return [box for box in boxes if is_usable(box.clipped(image.width, image.height)) and is_usable(box)]
