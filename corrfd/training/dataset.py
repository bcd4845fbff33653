"""The folders that a model is trained on, and the part of them that is set aside."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.labels import LabelledImage, read_coco
from corrfd.sources import read_image
from corrfd.training.corpus import Example, Report, Trust

# The sets of the research data, by folder name. Any other set is taken as fully labelled.
_TRUST = {
    "portraits": Trust(complete=False, boxes=0.3, eyes=1.0, frequency=0.3),
    "profiles": Trust(complete=False, boxes=0.1, frequency=0.6),
    "masks": Trust(complete=False, boxes=0.2, frequency=0.8),
}


def label_sets(path: Path) -> list[Path]:
    """A COCO file itself, or the `labels.json` of a folder, or else those of its subfolders."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    found = [path] if path.is_file() else list(path.glob("labels.json")) or sorted(path.glob("*/labels.json"))
    if not found:
        raise InputError(f"{path} has no labels.json, and nor has any folder in it")
    return found


def read_labels(file: Path) -> list[LabelledImage]:
    """The images of a COCO file, all of which must exist."""
    images = read_coco(file)
    if missing := [str(image.path) for image in images if not image.path.is_file()]:
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise InputError(f"{file} points at images that are missing: {', '.join(missing[:3])}{more}")
    return images


def set_aside(image: LabelledImage) -> bool:
    """Whether an image is in the tenth that training never sees. It depends on the file's name alone."""
    return zlib.crc32(image.path.name.encode()) % 10 == 0


def load_examples(paths: Sequence[Path], report: Report) -> list[Example]:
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
