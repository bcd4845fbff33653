"""Saving a picture of each face that is detected, or the best picture of each track."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from corrfd.boxes import Box
from corrfd.errors import OutputError
from corrfd.export.records import Record
from corrfd.export.stills import save_snapshot
from corrfd.files import naming_write_errors
from corrfd.tracking.results import Track

_MARGIN = 0.25  # of the box's size, on each side
_MAX_NAME_CHARACTERS = 50  # even at four bytes each, they fit in a file's name
_NO_EYES = 0.1  # the distance between the eyes, in heights of the box, that counts for a box without eyes


def picture_quality(
    boxes: np.ndarray, scores: np.ndarray, eyes: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """How good a picture each of N boxes makes: a sure, large and frontal face that no edge cuts off.

    `boxes` and `eyes` have the shape (N, 4), with NaN for no eyes. `size` is the frame's width and height.
    """
    x, y, w, h = boxes.T
    eye_distance = np.fmax(np.hypot(*(eyes[:, :2] - eyes[:, 2:]).T), _NO_EYES * h)
    is_whole = (x > 0) & (y > 0) & (x + w < size[0]) & (y + h < size[1])
    return scores**4 * eye_distance * np.where(is_whole, 1, 0.25)


def crop(image: np.ndarray, box: Box) -> np.ndarray:
    """A copy of the part of an image around a box. It has at least one pixel."""
    height, width = image.shape[:2]
    x, y, w, h = Box.around(*box.centre, *(side * (1 + 2 * _MARGIN) for side in box[2:])).clipped(
        width, height
    )
    left, top = min(round(x), width - 1), min(round(y), height - 1)
    return image[top : max(round(y + h), top + 1), left : max(round(x + w), left + 1)].copy()


class _Best(NamedTuple):
    quality: float
    file_stem: str
    picture: np.ndarray


class CropFolder:
    """Writes PNG files to a folder. A track's is written when the track or the ``with`` block ends.

    The folder is made if need be. It must be empty unless `overwrite` is true, and must not hold any of the
    `inputs`.
    """

    needs_images = True

    def __init__(
        self,
        path: str | os.PathLike[str],
        inputs: Iterable[str | os.PathLike[str]],
        *,
        overwrite: bool = False,
    ) -> None:
        self._path, self._overwrite = Path(path), overwrite
        self._best: dict[int, _Best] = {}
        self._counts: Counter[str] = Counter()
        with naming_write_errors(path):
            if not self._path.exists():
                return
            folders = {
                each if each.is_dir() else each.parent for each in map(Path, inputs) if os.path.exists(each)
            }
            if any(folder.samefile(path) for folder in folders):
                raise OutputError(f"cannot write crops to {path}: it holds the input; choose another folder")
            if any(self._path.iterdir()) and not overwrite:
                raise OutputError(
                    f"{path} is not empty: choose another folder, or ask to overwrite its files"
                )

    def write(self, record: Record, image: np.ndarray | None) -> None:
        """Save each of a frame's detections, and keep each track's picture if it is the best so far."""
        assert image is not None
        for face in record.faces:
            if isinstance(face, Track):
                self._keep_if_best(face, record, image)
            else:
                self._save(self._stem_for_face(record), crop(image, face.box))
        for event in record.events or ():
            if event.kind == "end" and (best := self._best.pop(event.id, None)):
                self._save(best.file_stem, best.picture)

    def __enter__(self) -> Self:
        with naming_write_errors(self._path):
            self._path.mkdir(exist_ok=True)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if error_type is not OutputError:
            for best in self._best.values():
                self._save(best.file_stem, best.picture)

    def _keep_if_best(self, track: Track, record: Record, image: np.ndarray) -> None:
        eyes = np.reshape(track.eyes or (np.nan,) * 4, (1, 4))
        quality = picture_quality(np.array([track.box]), np.array([track.score]), eyes, record.size).item()
        if track.id not in self._best or quality > self._best[track.id].quality:
            file_stem = f"{track.id:04d}-{_file_safe(track.name)}".rstrip("-")
            self._best[track.id] = _Best(quality, file_stem, crop(image, track.box))

    def _stem_for_face(self, record: Record) -> str:
        """The photo's name, or the video's and the frame's number, and then a count that makes it unique."""
        stem = _file_safe(Path(record.file or record.source).stem) or "face"
        if not record.file or record.page is not None:
            stem += f"-{record.page if record.file else record.frame:06d}"
        self._counts[stem.casefold()] += 1
        return f"{stem}-{self._counts[stem.casefold()]}"

    def _save(self, file_stem: str, picture: np.ndarray) -> None:
        save_snapshot(self._path / f"{file_stem}.png", picture, overwrite=self._overwrite)


def _file_safe(text: str) -> str:
    """Keep letters and digits, and put one hyphen in place of each run of anything else."""
    return re.sub(r"\W+", "-", text)[:_MAX_NAME_CHARACTERS].strip("-")
