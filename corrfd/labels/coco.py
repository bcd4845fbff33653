"""The labels of still images, in COCO's JSON."""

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
    path: Path
    width: int
    height: int
    boxes: np.ndarray
    """(N, 4) x, y, w, h."""
    crowd: np.ndarray
    """(N,) bool: a face that is neither a positive nor a negative."""
    keypoints: np.ndarray
    """(N, 5, 2): the eye on the image's left, the other eye, the nose, two mouth corners. NaN if absent."""
    attributes: list[dict[str, Any]]
    """Each annotation's other fields."""
    info: dict[str, Any]
    """The image's other fields."""
    rules: LabelRules = field(default_factory=LabelRules)
    """The rules of the file that lists the image."""


def read_coco(path: str | os.PathLike[str]) -> list[LabelledImage]:
    """The images of a COCO file, or of the `labels.json` in a folder, in the file's order."""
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

    where = "info"
    try:
        rules = LabelRules.from_info(document.get("info"))
        by_image: dict[str, list[_Annotation]] = {}
        for number, image in enumerate(document["images"]):
            where = f"images[{number}]"
            if str(image["id"]) in by_image:
                raise ValueError(f"another image has the id {image['id']!r} too")
            by_image[str(image["id"])] = []
        for number, annotation in enumerate(document["annotations"]):
            where = f"annotations[{number}]"
            if str(annotation["image_id"]) not in by_image:
                raise ValueError(f"no image has the id {annotation['image_id']!r}")
            by_image[str(annotation["image_id"])].append(_Annotation(annotation))
        images = []
        for number, image in enumerate(document["images"]):
            where = f"images[{number}]"
            images.append(_labelled(file.parent, image, by_image[str(image["id"])], rules))
    except KeyError as error:
        raise InputError(f'{file}, {where} has no "{error.args[0]}"') from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{file}, {where}: {error}") from None
    return images


class _Annotation:
    def __init__(self, fields: dict[str, Any]) -> None:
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
        self.others = {key: value for key, value in fields.items() if key not in _ANNOTATION_FIELDS}


def _labelled(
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
        boxes=np.array([a.box for a in annotations]).reshape(-1, 4),
        crowd=np.array([a.crowd for a in annotations], bool),
        keypoints=np.array([a.keypoints for a in annotations]).reshape(-1, KEYPOINTS, 2),
        attributes=[a.others for a in annotations],
        info={key: value for key, value in image.items() if key not in _IMAGE_FIELDS},
        rules=rules,
    )
