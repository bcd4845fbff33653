"""Labelled images loaded into memory, and the tenth of them that is held out from training."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corrfd.images import to_grey
from corrfd.labels import LabelledImage
from corrfd.labels.sets import label_sets, read_labels
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import read_image


class Example(NamedTuple):
    """An image's labels together with its pixels, as an (H, W) uint8 array."""

    labels: LabelledImage
    grey: np.ndarray


def set_aside(image: LabelledImage) -> bool:
    """True if an image is in the tenth that training never sees. Only the file's name decides."""
    return zlib.crc32(image.path.name.encode()) % 10 == 0


def load_examples(
    paths: Iterable[str | os.PathLike[str]], progress: ProgressCallback = no_progress
) -> list[Example]:
    """Read every image of some COCO files, or of the folders that hold them."""
    images = [image for path in paths for file in label_sets(Path(path)) for image in read_labels(file)]
    examples = []
    for done, image in enumerate(images):
        progress("reading images", done, len(images))
        examples.append(Example(image, to_grey(read_image(image.path))))
    return examples
