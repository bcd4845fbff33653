"""Reading the labels of still images from a JSON file in the COCO format."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from corrfd.errors import InputError
from corrfd.labels.rules import LabelRules
from corrfd.labels.text import read_text

KEYPOINTS = 5
_ANNOTATION_FIELDS = {"id", "image_id", "category_id", "bbox", "iscrowd", "keypoints"}
_IMAGE_FIELDS = {"id", "file_name", "width", "height"}


@dataclass(frozen=True)
class LabelledImage:
    """One image of a COCO file, with its N annotations.

    Attributes
    ----------
    path : pathlib.Path
        Where the image file should be.
    width, height : int
        Its size in pixels, as the label file states it.
    boxes : (N, 4) float array
        x, y, w, h in pixels, counted from 0.
    crowd : (N,) bool array
        True for a face that is neither a positive nor a negative (`iscrowd`).
    keypoints : (N, 5, 2) float array
        x, y of the eye on the image's left, the other eye, the nose and both mouth corners. NaN if absent.
    attributes : list of dict
        Each annotation's other fields.
    info : dict
        The image's other fields.
    rules : LabelRules
        The rules of the file that lists the image.
    category_names : list of str
        What each annotation shows: the name of its category, or else its `category_id`, or else "".
    """

    path: Path
    width: int
    height: int
    boxes: np.ndarray
    crowd: np.ndarray
    keypoints: np.ndarray
    attributes: list[dict[str, Any]]
    info: dict[str, Any]
    rules: LabelRules = field(default_factory=LabelRules)
    category_names: list[str] = field(default_factory=list)

    def category(self, index: int, name: str) -> str:
        """The field `name` of an annotation, or else of the image, as text. It is "" if absent or null.

        Equal values give equal text however they were typed: 1, 1.0, true and " 1 " all give "1".
        """
        value = (self.info | self.attributes[index]).get(name)
        text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
        text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
        return text.removesuffix(".0")


def read_coco(path: str | os.PathLike[str]) -> list[LabelledImage]:
    """Read the labels of still images.

    Parameters
    ----------
    path : str or path-like
        A COCO file, or a folder that holds one named `labels.json`.

    Returns
    -------
    list of LabelledImage
        The images in the file's order. Their pixels are not read.

    Raises
    ------
    InputError
        If the file cannot be read or is not valid. The message names the entry at fault.

    Examples
    --------
    >>> image = {"id": 1, "file_name": "a.jpg", "width": 640, "height": 480}
    >>> face = {"image_id": 1, "bbox": [10, 20, 30, 40]}
    >>> _ = Path("labels.json").write_text(json.dumps({"images": [image], "annotations": [face]}))
    >>> read_coco("labels.json")[0].boxes.tolist()
    [[10.0, 20.0, 30.0, 40.0]]
    """
    file = Path(path) / "labels.json" if Path(path).is_dir() else Path(path)
    text = read_text(file)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}") from None
    if not isinstance(document, dict) or not all(
        isinstance(document.get(key), list) for key in ("images", "annotations")
    ):
        raise InputError(f'{file} is not a COCO file: it needs the lists "images" and "annotations"')

    entry = "info"  # the part of the file that is being read, for an error message
    try:
        rules = LabelRules.from_info(document.get("info"))
        entry = "categories"
        categories = [each for each in document.get("categories") or () if isinstance(each, dict)]
        names = {str(each.get("id")): each.get("name") for each in categories}
        by_image: dict[str, list[_Annotation]] = {}
        for number, image in enumerate(document["images"]):
            entry = f"images[{number}]"
            if str(image["id"]) in by_image:
                raise ValueError(f"another image has the id {image['id']!r} too")
            by_image[str(image["id"])] = []
        for number, annotation in enumerate(document["annotations"]):
            entry = f"annotations[{number}]"
            if str(annotation["image_id"]) not in by_image:
                raise ValueError(f"no image has the id {annotation['image_id']!r}")
            by_image[str(annotation["image_id"])].append(_Annotation(annotation, names))
        images = []
        for number, image in enumerate(document["images"]):
            entry = f"images[{number}]"
            images.append(_labelled_image(file.parent, image, by_image[str(image["id"])], rules))
    except KeyError as error:
        raise InputError(f'{file}, {entry} has no "{error.args[0]}"') from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{file}, {entry}: {error}") from None
    return images


class _Annotation:
    """One checked entry of a COCO file's annotations."""

    def __init__(self, fields: dict[str, Any], category_names: dict[str, Any]) -> None:
        category_id = "" if fields.get("category_id") is None else str(fields["category_id"])
        self.category_name = " ".join(str(category_names.get(category_id) or category_id).split())
        self.box = np.array(fields["bbox"], np.float64)
        if self.box.shape != (4,) or not np.isfinite(self.box).all() or (self.box[2:] < 0).any():
            raise ValueError(f"bbox must be four numbers x, y, w, h, not {fields['bbox']!r}")
        self.crowd = bool(float(fields.get("iscrowd") or 0))
        triples = np.array(fields.get("keypoints") or (), np.float64)
        if triples.size % 3 or triples.size > 3 * KEYPOINTS:
            raise ValueError(f"keypoints must be x, y, visibility for at most {KEYPOINTS} points of a face")
        triples = triples.reshape(-1, 3)
        self.keypoints = np.full((KEYPOINTS, 2), np.nan)
        self.keypoints[: len(triples)] = np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)
        self.attributes = {key: value for key, value in fields.items() if key not in _ANNOTATION_FIELDS}


def _labelled_image(
    folder: Path, image: dict[str, Any], annotations: list[_Annotation], rules: LabelRules
) -> LabelledImage:
    if not isinstance(image["file_name"], str):
        raise ValueError(f"file_name must be text, not {image['file_name']!r}")
    name = image["file_name"].replace("\\", "/")
    # Most labelling tools name a file relative to an `images` folder beside the labels.
    in_images = folder / "images" / name
    return LabelledImage(
        path=in_images if "/" not in name and in_images.exists() else folder / name,
        width=int(image["width"]),
        height=int(image["height"]),
        boxes=np.array([face.box for face in annotations]).reshape(-1, 4),
        crowd=np.array([face.crowd for face in annotations], bool),
        keypoints=np.array([face.keypoints for face in annotations]).reshape(-1, KEYPOINTS, 2),
        attributes=[face.attributes for face in annotations],
        info={key: value for key, value in image.items() if key not in _IMAGE_FIELDS},
        rules=rules,
        category_names=[face.category_name for face in annotations],
    )
