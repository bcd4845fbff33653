"""Writing results as COCO JSON that pycocotools, Datumaro and CVAT can read."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from corrfd.export.records import Record, face_fields

_KEYPOINTS = ["right_eye", "left_eye", "nose", "right_mouth", "left_mouth"]  # only the eyes are ever given
_VISIBLE = 2  # COCO's flag for a keypoint that is labelled and can be seen
_CATEGORY = {"id": 1, "name": "face", "supercategory": "", "keypoints": _KEYPOINTS, "skeleton": [[1, 2]]}
_HEADER = {"info": {"description": "Faces found by corrfd"}, "licenses": [], "categories": [_CATEGORY]}


class CocoWriter:
    """Writes an image for each frame and an annotation for each face.

    COCO lists all images before all annotations. The annotations therefore wait in a temporary file, so that
    a long video takes no more memory than a short one.
    """

    def __init__(self, path: Path, *, several_sources: bool) -> None:
        self._folder, self._several_sources = path.parent, several_sources
        self._file = path.open("w", encoding="ascii")
        self._annotations = tempfile.TemporaryFile("w+", encoding="ascii", dir=path.parent)  # noqa: SIM115
        self._image_id = self._annotation_id = 0
        self._file.write(json.dumps(_HEADER).removesuffix("}") + ',\n"images": [')

    def write(self, record: Record, image: np.ndarray | None) -> None:
        """Add a frame and its faces."""
        self._image_id += 1
        width, height = record.size
        entry = {"id": self._image_id, "file_name": self._file_name(record), "width": width, "height": height}
        self._file.write(_list_item(entry | record.frame_fields()))
        for face in map(face_fields, record.faces):
            self._annotation_id += 1
            self._annotations.write(_list_item(self._annotation(face)))

    def close(self) -> None:
        """Append the annotations, which completes the JSON, and close the file."""
        with self._file, self._annotations:
            self._file.write('\n],\n"annotations": [')
            self._annotations.seek(0)
            shutil.copyfileobj(self._annotations, self._file)
            self._file.write("\n]}\n")

    def _file_name(self, record: Record) -> str:
        """A photo's path relative to the output, or the name by which CVAT knows a video's frame."""
        frame_name = f"frame_{record.frame:06d}.jpg"
        if not record.file:
            return f"{record.source}/{frame_name}" if self._several_sources else frame_name
        photo = Path(record.file).parent.resolve() / Path(record.file).name
        same_drive = photo.anchor == self._folder.anchor
        name = Path(os.path.relpath(photo, self._folder) if same_drive else photo).as_posix()
        return name if record.page is None else f"{name}/frame_{record.page:06d}.jpg"

    def _annotation(self, face: dict[str, Any]) -> dict[str, Any]:
        eyes = face["eyes"] or []
        keypoints = [(*eye, _VISIBLE) for eye in eyes] + [(0, 0, 0)] * (len(_KEYPOINTS) - len(eyes))
        annotation = {
            "id": self._annotation_id,
            "image_id": self._image_id,
            "category_id": _CATEGORY["id"],
            "iscrowd": 0,
            "segmentation": [],  # CVAT requires the field, and imports the box only if it is empty
            "bbox": face["box"],
            "area": round(face["box"][2] * face["box"][3], 2),
            "score": face["score"],
            "keypoints": [value for keypoint in keypoints for value in keypoint],
            "num_keypoints": len(eyes),
        }
        if "id" in face:
            # CVAT joins boxes into a track only if they have both of these attributes.
            attributes = {"track_id": face["id"], "keyframe": True}
            attributes |= {"name": face["name"]} if "name" in face else {}
            annotation |= {"track_id": face["id"], "psr": face["psr"], "attributes": attributes}
        return annotation


def _list_item(entry: dict[str, Any]) -> str:
    return ("\n" if entry["id"] == 1 else ",\n") + json.dumps(entry)
