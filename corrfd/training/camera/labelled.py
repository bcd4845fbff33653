"""Reads frames with a user's labels: COCO for stills, MOTChallenge for a video."""

import os
from pathlib import Path

import numpy as np

from corrfd.boxes import iou
from corrfd.detection.detector import Detector
from corrfd.detection.geometry import SHAPE, SIZE, X, Y, to_boxes, to_geometry
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.labels import read_mot
from corrfd.labels.sets import label_sets, labels_within, read_labels
from corrfd.progress import ProgressCallback
from corrfd.sources import SeekableSource, read_image
from corrfd.training.camera.frames import LabelledFrame, frames_of, frames_to_keep, spread

_NEAR = 0.2  # A label and a detection that overlap this much are on the same head.
_ALIKE = 0.6  # If they overlap this much, they are also drawn the same way.
_FEWEST_ON_FACES = 0.15  # Labels are refused unless the model sees a face in this share of them.


def is_coco(source: str | os.PathLike[str]) -> bool:
    """True if a path is a COCO file, or a folder that holds one."""
    path = Path(source)
    if os.path.isdir(path):
        return bool(labels_within(path))
    return path.suffix.lower() == ".json"


def coco_frames(path: Path, min_face: float, progress: ProgressCallback) -> list[LabelledFrame]:
    """An evenly spaced choice of the images of some COCO labels."""
    images = [image for file in label_sets(path) for image in read_labels(file)]
    pixels = np.mean([image.width * image.height for image in images] or 0)
    useful = [(~image.crowd & (image.boxes[:, 3] >= min_face)).any() for image in images]
    chosen = _pick(np.array(useful, bool), frames_to_keep(float(pixels), min_face))

    samples, people = [], dict[str, int]()
    for done, image in enumerate(images[n] for n in chosen):
        progress("reading images", done, len(chosen))
        grey = to_grey(read_image(image.path))
        if grey.shape != (image.height, image.width):
            raise InputError(
                f"{image.path} is {grey.shape[1]}×{grey.shape[0]},"
                f" but its labels are for {image.width}×{image.height}"
            )
        person = people.setdefault(str(image.info["person"]), len(people)) if "person" in image.info else -1
        samples.append(LabelledFrame(grey, image.boxes, image.crowd, np.full(len(image.boxes), person)))
    return samples


def mot_frames(
    source: SeekableSource, path: str | os.PathLike[str], min_face: float, progress: ProgressCallback
) -> list[LabelledFrame]:
    """Only frames that have a row are used, so a file may label just some of the video."""
    labels = read_mot(path)
    frames = np.unique(labels.frames)
    if not len(frames):
        return []
    if source.frame_count and frames[-1] >= source.frame_count:
        raise InputError(f"{path} labels frame {frames[-1] + 1}, but {source.name} has {source.frame_count}")
    useful = np.isin(frames, labels.frames[~labels.ignored & (labels.boxes[:, 3] >= min_face)])
    chosen = frames[_pick(useful, frames_of(source, min_face))]
    samples = []
    for done, index in enumerate(chosen.tolist()):
        progress("reading frames", done, len(chosen))
        try:
            frame = source.read_or_report(index)
        except IndexError:
            raise InputError(f"{path} labels frame {index + 1}, but {source.name} ends before it") from None
        if frame is None:
            continue
        rows = slice(*np.searchsorted(labels.frames, (index, index + 1)))
        samples.append(
            LabelledFrame(to_grey(frame.image), labels.boxes[rows], labels.ignored[rows], labels.ids[rows])
        )
    return samples


def _pick(useful: np.ndarray, room: int) -> list[int]:
    """Evenly spaced frames, of which those without a face to learn from crowd out at most a quarter."""
    full, empty = np.flatnonzero(useful), np.flatnonzero(~useful)
    full = full[spread(len(full), room - min(len(empty), room // 4))]
    return sorted([*full, *empty[spread(len(empty), room - len(full))]])


def on_faces(
    samples: list[LabelledFrame], detector: Detector, name: str, progress: ProgressCallback
) -> tuple[list[LabelledFrame], bool]:
    """The samples with boxes from forehead to chin, and whether they had to be redrawn for that.

    Boxes that are drawn another way, such as around the whole head, all get the same correction.
    """
    pairs, overlaps = [], []
    chosen = spread(len(samples), 40)
    for done, sample in enumerate(samples[n] for n in chosen):
        progress("checking the labels", done, len(chosen))
        found = [face.box for face in detector.search(sample.grey, threshold=0.05).faces]
        for box in sample.boxes[~sample.unsure & (sample.boxes[:, 3] >= detector.min_face)]:
            row = iou(box, found)[0]
            overlaps.append(row.max(initial=0))
            if overlaps[-1] >= _NEAR:
                pairs.append(to_geometry(np.array([box, found[row.argmax()]])))
    if len(pairs) < _FEWEST_ON_FACES * len(overlaps):
        raise InputError(
            f"the boxes of {name} do not lie on faces: the model sees one in only {len(pairs)} of the"
            f" {len(overlaps)} that were checked. They must belong to these pictures,"
            " and go around faces, not bodies"
        )
    if not pairs or np.median([overlap for overlap in overlaps if overlap >= _NEAR]) >= _ALIKE:
        return samples, False

    drawn, seen = np.array(pairs).transpose(1, 0, 2)
    change = seen - drawn
    change[:, [X, Y, SIZE]] /= drawn[:, [SIZE]]
    median = np.median(change, axis=0)

    def redrawn(sample: LabelledFrame) -> LabelledFrame:
        geometries = to_geometry(np.maximum(sample.boxes, (-np.inf, -np.inf, 0.1, 0.1)))
        geometries[:, [X, Y, SIZE]] += median[[X, Y, SIZE]] * geometries[:, [SIZE]]
        geometries[:, SHAPE] += median[SHAPE]
        return sample._replace(boxes=to_boxes(geometries))

    return list(map(redrawn, samples)), True
