"""Samples from a user's labels: COCO for stills, MOTChallenge for a video."""

import os
from pathlib import Path

import numpy as np

from corrfd.boxes import iou
from corrfd.detection.detector import Detector
from corrfd.detection.geometry import to_boxes, to_geometry
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.labels import read_mot
from corrfd.labels.sets import label_sets, labels_within, read_labels
from corrfd.progress import ProgressCallback
from corrfd.sources import SeekableSource, read_image
from corrfd.training.camera.samples import Sample, frames_of, frames_to_keep, spread

_NEAR, _ALIKE = 0.2, 0.6  # IoU of a label with a detection: on the same head, and drawn the same way
_FEWEST_ON_FACES = 0.15


def is_coco(source: str | os.PathLike[str]) -> bool:
    path = Path(source)
    if os.path.isdir(path):
        return bool(labels_within(path))
    return path.suffix.lower() == ".json"


def coco_samples(path: Path, min_face: float, report: ProgressCallback) -> list[Sample]:
    images = [image for file in label_sets(path) for image in read_labels(file)]
    pixels = np.mean([image.width * image.height for image in images] or 0)
    useful = [(~image.crowd & (image.boxes[:, 3] >= min_face)).any() for image in images]
    chosen = _pick(np.array(useful, bool), frames_to_keep(float(pixels), min_face))

    samples, people = [], dict[str, int]()
    for done, image in enumerate(images[n] for n in chosen):
        report("reading images", done, len(chosen))
        grey = to_grey(read_image(image.path))
        if grey.shape != (image.height, image.width):
            raise InputError(
                f"{image.path} is {grey.shape[1]}×{grey.shape[0]},"
                f" but its labels are for {image.width}×{image.height}"
            )
        person = people.setdefault(str(image.info["person"]), len(people)) if "person" in image.info else -1
        samples.append(Sample(grey, image.boxes, image.crowd, np.full(len(image.boxes), person)))
    return samples


def mot_samples(
    source: SeekableSource, path: str | os.PathLike[str], min_face: float, report: ProgressCallback
) -> list[Sample]:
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
        report("reading frames", done, len(chosen))
        try:
            frame = source.read_or_report(index)
        except IndexError:
            raise InputError(f"{path} labels frame {index + 1}, but {source.name} ends before it") from None
        if frame is None:
            continue
        rows = slice(*np.searchsorted(labels.frames, (index, index + 1)))
        samples.append(
            Sample(to_grey(frame.image), labels.boxes[rows], labels.ignored[rows], labels.ids[rows])
        )
    return samples


def _pick(useful: np.ndarray, room: int) -> list[int]:
    """Evenly spaced frames, of which those without a face to learn from crowd out at most a quarter."""
    full, empty = np.flatnonzero(useful), np.flatnonzero(~useful)
    full = full[spread(len(full), room - min(len(empty), room // 4))]
    return sorted([*full, *empty[spread(len(empty), room - len(full))]])


def on_faces(
    samples: list[Sample], detector: Detector, name: str, report: ProgressCallback
) -> tuple[list[Sample], bool]:
    """The samples with boxes from forehead to chin, and whether they had to be redrawn for that.

    Boxes that are drawn another way, such as around the whole head, all get the same correction.
    """
    pairs, overlaps = [], []
    chosen = spread(len(samples), 40)
    for done, sample in enumerate(samples[n] for n in chosen):
        report("checking the labels", done, len(chosen))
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
    change[:, :3] /= drawn[:, 2:3]
    usual = np.median(change, axis=0)

    def redrawn(sample: Sample) -> Sample:
        places = to_geometry(np.maximum(sample.boxes, (-np.inf, -np.inf, 0.1, 0.1)))
        places[:, :3] += usual[:3] * places[:, 2:3]
        places[:, 3] += usual[3]
        return sample._replace(boxes=to_boxes(places))

    return list(map(redrawn, samples)), True
