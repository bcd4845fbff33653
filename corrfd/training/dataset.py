"""The folders that a model is trained on, and the part of them that is set aside."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from corrfd.images import to_grey
from corrfd.labels import LabelledImage
from corrfd.labels.sets import label_sets, read_labels
from corrfd.progress import ProgressCallback
from corrfd.sources import read_image
from corrfd.training.corpus import Example, Trust

# The sets of the research data, by folder name. Any other set is taken as fully labelled.
_TRUST = {
    "portraits": Trust(complete=False, boxes=0.3, eyes=1.0, frequency=0.3),
    "profiles": Trust(complete=False, boxes=0.1, frequency=0.6),
    "masks": Trust(complete=False, boxes=0.2, frequency=0.8),
}


def set_aside(image: LabelledImage) -> bool:
    """Whether an image is in the tenth that training never sees. It depends on the file's name alone."""
    return zlib.crc32(image.path.name.encode()) % 10 == 0


def load_examples(paths: Sequence[Path], report: ProgressCallback) -> list[Example]:
    labelled = [
        (image, _TRUST.get(file.resolve().parent.name, Trust()))
        for path in paths
        for file in label_sets(path)
        for image in read_labels(file)
    ]
    examples = []
    for done, (image, trust) in enumerate(labelled):
        report("reading images", done, len(labelled))
        examples.append(Example(image, to_grey(read_image(image.path)), trust))
    return examples
