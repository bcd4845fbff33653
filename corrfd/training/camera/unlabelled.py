"""Labels a video by the model itself: confident tracks are faces, and what never moves is background."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from corrfd.boxes import Box, iou
from corrfd.detection.detector import Detector
from corrfd.images import to_grey
from corrfd.progress import ProgressCallback
from corrfd.settings import SMALLEST_FACE, Settings
from corrfd.sources import Frame, SeekableSource
from corrfd.tracking.face_tracker import FaceTracker
from corrfd.training.camera.frames import LabelledFrame, frames_of, spread

_SURE, _DOUBTFUL = 0.9, 0.05  # A detection is sure from the first score, and worth a doubt from the second.
_SIGHTINGS = 5  # This many sure detections make a track confident.
_GAP = 12  # A confident track is believed across this many frames between two sure detections.
_KEEP_EVERY = 3  # One frame in this many is kept, unless the video is so short that more fit.
_CLIP = 30  # A long video is followed in clips of this many frames.
_GLANCE = 0.5  # While nobody is in view, a frame is searched every this many seconds.
_STILL = 0.97  # A thing keeps this correlation with its own past, and a living face does not.
_PATIENCE = 5  # Someone may hold that still for up to this many seconds.


class _Seen(NamedTuple):
    """A frame that is kept, and its tracks."""

    number: int
    grey: np.ndarray
    tracks: dict[int, Box]


def tracked_frames(
    source: SeekableSource, settings: Settings, progress: ProgressCallback
) -> list[LabelledFrame]:
    """Frames whose faces are the confident tracks. Other detections are unsure, unless they never move."""
    # Searching from a smaller size finds more, and keeps the labels from favouring the model's own pyramid.
    teacher = Settings(settings.model, max(settings.min_face * 0.9, SMALLEST_FACE))
    detector = Detector.from_settings(teacher)
    total = source.frame_count or source.index_at(source.duration or 1e9) + 1
    room = frames_of(source, settings.min_face)
    every = min(math.ceil(total / room), _KEEP_EVERY)
    kept, people = [], 0
    sure = defaultdict(list)
    for _, clip in groupby(_clips(source, total, room * every, detector, progress), key=lambda pair: pair[0]):
        tracker, first = FaceTracker.from_settings(teacher, detector=detector), people
        for n, (_, frame) in enumerate(clip):
            grey = to_grey(frame.image)
            tracks = {first + track.id: track.box for track in tracker.update(grey, frame.time)}
            people = max([people, *tracks])
            assert tracker.search
            found = [face.box for face in tracker.search.faces if face.score >= _SURE]
            for person, box in tracks.items():
                if (iou(box, found) > 0.5).any():
                    sure[person].append(frame.index)
            if n % every == 0:
                kept.append(_Seen(frame.index, grey, tracks))

    def believed(person: int, index: int) -> bool:
        frames = np.array(sure[person])
        if len(frames) < _SIGHTINGS or not frames[0] <= index <= frames[-1]:
            return False
        return frames[frames >= index][0] - frames[frames <= index][-1] <= _GAP

    long_enough = kept and kept[-1].number - kept[0].number >= _PATIENCE * source.fps
    scenery = Scenery([seen.grey for seen in kept] if long_enough else [])
    samples = []
    for done, (index, grey, tracks) in enumerate(kept):
        progress("telling faces from background", done, len(kept))
        faces = {person: box for person, box in tracks.items() if believed(person, index)}
        doubts = [box for person, box in tracks.items() if person not in faces and sure[person]]
        for face in detector.search(grey, threshold=_DOUBTFUL).faces:
            known = (iou(face.box, [*faces.values(), *doubts]) > 0.4).any()
            if not known and (face.score >= _SURE or not scenery.holds(face.box, grey)):
                doubts.append(face.box)
        boxes = np.array([*faces.values(), *doubts]).reshape(-1, 4)
        ids = np.array([*faces, *[-1] * len(doubts)], int)
        samples.append(LabelledFrame(grey, boxes, ids < 0, ids))
    return samples


def _clips(
    source: SeekableSource, total: int, room: int, detector: Detector, progress: ProgressCallback
) -> Iterator[tuple[int, Frame]]:
    """Up to `room` of the `total` frames, each with the number of its clip. A short video is one clip.

    A longer one is divided into equal spans, and each gives a clip from its first face on.
    """
    spans, length = (1, total) if total <= room else (room // _CLIP, _CLIP)
    for span in range(spans):
        index, end, left = total * span // spans, total * (span + 1) // spans, length
        while index < end and left:
            progress("following faces", index, total)
            if (frame := source.read_or_report(index)) is None:
                index += 1
                continue
            if spans > 1 and left == length and not detector.search(frame.image, threshold=_SURE).faces:
                index += max(round(_GLANCE * source.fps), 1)
                continue
            yield span, frame
            index, left = index + 1, left - 1


class Scenery:
    """What stays the same in a fixed camera's frames."""

    def __init__(self, frames: list[np.ndarray]) -> None:
        self._frames = [frames[n] for n in spread(len(frames), 15)]

    def holds(self, box: Box, grey: np.ndarray) -> bool:
        """Whether this part of a frame looks as it does in nearly all the others."""
        x, y, w, h = box
        patches = np.array(
            [
                cv2.resize(
                    frame[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1],
                    (24, 24),
                    interpolation=cv2.INTER_AREA,
                ).ravel()
                for frame in (grey, *self._frames)
                if frame.shape == grey.shape
            ],
            float,
        )
        patches -= patches.mean(axis=1, keepdims=True)
        patches /= np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6
        return len(patches) > 3 and np.mean(patches[1:] @ patches[0] > _STILL) > 0.7
