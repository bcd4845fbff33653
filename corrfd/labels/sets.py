"""Finding and reading the COCO files that the user means by a file or folder."""

from pathlib import Path

from corrfd.errors import InputError
from corrfd.labels.coco import LabelledImage, read_coco


def labels_within(folder: Path) -> list[Path]:
    """The `labels.json` of a folder, or else those of its subfolders."""
    return list(folder.glob("labels.json")) or sorted(folder.glob("*/labels.json"))


def label_sets(path: Path) -> list[Path]:
    """The COCO files at a path: the file itself, or those within the folder. Finding none is an error."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    found = [path] if path.is_file() else labels_within(path)
    if not found:
        raise InputError(f"{path} has no labels.json, and nor has any folder in it")
    return found


def read_labels(file: Path) -> list[LabelledImage]:
    """Read a COCO file, and raise InputError if any image that it lists is missing."""
    images = read_coco(file)
    if missing := [str(image.path) for image in images if not image.path.is_file()]:
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise InputError(f"{file} points at images that are missing: {', '.join(missing[:3])}{more}")
    return images
