"""The text formats."""

import csv
import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from corrfd.export.records import Record, face_fields, pixels

_COCO_FACE = {
    "id": 1,
    "name": "face",
    "supercategory": "",
    "keypoints": ["right_eye", "left_eye", "nose", "right_mouth", "left_mouth"],
    "skeleton": [[1, 2]],
}
_COCO_HEADER = {"info": {"description": "Faces found by corrfd"}, "licenses": [], "categories": [_COCO_FACE]}


class Writer(Protocol):
    def write(self, record: Record, image: np.ndarray | None) -> None: ...

    def close(self) -> None:
        """Make the file whole, and release it."""


class LineWriter:
    """Writes each frame's lines at once, so that the file is whole at any moment, even on a full disk."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)
        self._length = 0

    def text(self, record: Record) -> str:
        return record.json_line()

    def write(self, record: Record, image: np.ndarray | None) -> None:
        rest = self.text(record).encode(errors="backslashreplace")
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self._length)
            raise
        self._length = self._file.tell()

    def close(self) -> None:
        self._file.close()


class MotWriter(LineWriter):
    """MOTChallenge counts frames and pixels from 1. A detection has the identity -1."""

    def text(self, record: Record) -> str:
        rows = []
        for face in map(face_fields, record.faces):
            box = pixels(np.add(face["box"], (1, 1, 0, 0)))
            rows.append((record.frame + 1, face.get("id", -1), *box, face["score"], 1, 1, -1))
        return _csv(rows)


class CsvWriter(LineWriter):
    """One row for each face."""

    _FRAME = ("source", "frame", "time", "utc", "file")
    _FACE = ("id", "x", "y", "w", "h", "score", "psr", "eye1_x", "eye1_y", "eye2_x", "eye2_y")

    def text(self, record: Record) -> str:
        heading = record.heading()
        frame = [_inert(heading.get(column)) for column in self._FRAME]
        rows: list[Iterable[Any]] = [] if self._length else [self._FRAME + self._FACE]
        for face in map(face_fields, record.faces):
            first, second = face["eyes"] or [(None, None)] * 2
            rows.append(
                [*frame, face.get("id"), *face["box"], face["score"], face.get("psr"), *first, *second]
            )
        return _csv(rows)


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A name that a spreadsheet would run as a formula is a relative path, so it can be spelled otherwise."""
    return f"./{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


class CocoWriter:
    """Annotations wait in a second file while the images are listed, so that memory stays flat."""

    def __init__(self, path: Path, *, several_sources: bool) -> None:
        self._folder, self._several_sources = path.parent, several_sources
        self._file = path.open("w", encoding="ascii")
        self._waiting = tempfile.TemporaryFile("w+", encoding="ascii", dir=path.parent)  # noqa: SIM115
        self._images = self._annotations = 0
        self._file.write(json.dumps(_COCO_HEADER).removesuffix("}") + ',\n"images": [')

    def write(self, record: Record, image: np.ndarray | None) -> None:
        self._images += 1
        name = self._relative(record.file) if record.file else f"frame_{record.frame:06d}.jpg"
        if self._several_sources and not record.file:
            name = f"{record.source}/{name}"
        width, height = record.size
        entry = {"id": self._images, "file_name": name, "width": width, "height": height, **record.heading()}
        self._file.write(_item(entry))
        for face in map(face_fields, record.faces):
            self._annotations += 1
            eyes = [value for eye in face["eyes"] or () for value in (*eye, 2)]
            entry = {
                "id": self._annotations,
                "image_id": self._images,
                "category_id": 1,
                "iscrowd": 0,
                "segmentation": [],
                "bbox": face["box"],
                "area": round(face["box"][2] * face["box"][3], 2),
                "score": face["score"],
                "keypoints": eyes + [0] * (15 - len(eyes)),
                "num_keypoints": len(eyes) // 3,
            }
            if "id" in face:
                entry |= {"track_id": face["id"], "psr": face["psr"]}
                entry["attributes"] = {"track_id": face["id"], "keyframe": True}
            self._waiting.write(_item(entry))

    def close(self) -> None:
        with self._file, self._waiting:
            self._file.write('\n],\n"annotations": [')
            self._waiting.seek(0)
            shutil.copyfileobj(self._waiting, self._file)
            self._file.write("\n]}\n")

    def _relative(self, file: str) -> str:
        image = Path(file).parent.resolve() / Path(file).name
        same_drive = image.anchor == self._folder.anchor
        return Path(os.path.relpath(image, self._folder) if same_drive else image).as_posix()


def _item(entry: dict[str, Any]) -> str:
    return ("\n" if entry["id"] == 1 else ",\n") + json.dumps(entry)
