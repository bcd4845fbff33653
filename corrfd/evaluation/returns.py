"""Stages short videos from portraits, in which one face leaves and another takes its place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

import cv2
import numpy as np

from corrfd.boxes import Box, iou
from corrfd.errors import InputError
from corrfd.labels import LabelledImage
from corrfd.sources import read_image
from corrfd.tracking.face_tracker import FaceTracker

_SIZE = 256, 224
_PLACE = Box.around(128, 100, 70, 90)
_FRAMES = 9  # Each portrait is shown for this many frames, at 30 a second.
# Each kind of trial has its pairs of frames, and the pauses to try between the two.
_Trials = dict[str, tuple[Sequence[tuple[np.ndarray, ...]], tuple[float, ...]]]


def return_rates(
    pose: Sequence[LabelledImage], studio: Sequence[LabelledImage]
) -> dict[str, dict[float, list[bool]]]:
    """Return whether the identity was passed on in each trial, by kind of trial and by pause in seconds.

    `pose` is Pointing'04, person after person, and `studio` includes the London portraits. Strangers look
    straight ahead. A person who comes back has turned by 15° or 30°, or nods by 15°.
    """

    def posed(yaw: int, pitch: int) -> list[np.ndarray]:
        return [
            _staged(i) for i in pose if (i.attributes[0]["yaw"], i.attributes[0]["pitch"]) == (yaw, pitch)
        ]

    frontal = posed(0, 0)
    london = [_staged(image) for image in studio if image.category(0, "person").startswith("london")]
    turns = (-30, 0), (-15, 0), (15, 0), (30, 0), (0, -15), (0, 15)
    trials: _Trials = {
        "a stranger inherits": ([*permutations(frontal, 2), *list(pairwise(london))[::2]], (0, 1, 10)),
        "the same person keeps": (
            [pair for turn in turns for pair in zip(frontal, posed(*turn), strict=True)],
            (1, 10),
        ),
    }
    return _run(trials)


def fresh_return_rates(studio: Sequence[LabelledImage]) -> dict[str, dict[float, list[bool]]]:
    """Do as `return_rates` does, on the FEI portraits, which played no part in choosing any threshold.

    Each person has a neutral and a smiling portrait. Strangers are neutral, and a person comes back smiling.
    """
    portraits = defaultdict(list)
    for image in studio:
        if (person := image.category(0, "person")).startswith("fei"):
            portraits[person].append(_staged(image))
    strangers = list(pairwise(first for first, _ in portraits.values()))
    same = [(first, second) for first, second in portraits.values()][::4]
    return _run({"FEI, a stranger inherits": (strangers, (1,)), "FEI, the same person keeps": (same, (10,))})


def _run(trials: _Trials) -> dict[str, dict[float, list[bool]]]:
    return {
        kind: {pause: [_keeps_identity(a, b, pause) for a, b in pairs] for pause in pauses}
        for kind, (pairs, pauses) in trials.items()
    }


def _staged(portrait: LabelledImage) -> np.ndarray:
    """Return a BGR frame in which the face of a portrait always has the same place and height."""
    box = Box(*portrait.boxes[0])
    scale = _PLACE.h / box.h
    image = cv2.resize(read_image(portrait.path), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    x, y = np.subtract(_PLACE.centre, np.multiply(box.centre, scale))
    return cv2.warpAffine(image, np.array([(1, 0, x), (0, 1, y)]), _SIZE, borderMode=cv2.BORDER_REPLICATE)


def _keeps_identity(first: np.ndarray, second: np.ndarray, pause: float) -> bool:
    """Show two staged frames, with the bare wall between them for `pause` seconds.

    Return True if the second face has the first one's identity in two frames or more.
    """
    tracker = FaceTracker()
    before = list(_identities(tracker, first, 0))
    start = _FRAMES / 30
    wall = cv2.resize(first[:, [0, -1]], _SIZE)
    for time in np.arange(start, start + pause, 0.5 if pause < 2 else 2):
        tracker.update(wall, time)
    after = list(_identities(tracker, second, start + pause))
    if not (before and after):
        raise InputError("a staged portrait never got a box, so its identity cannot be judged")
    return sum(identity in before for identity in after) >= 2


def _identities(tracker: FaceTracker, image: np.ndarray, start: float) -> Iterator[int]:
    """Show a picture that sways by a pixel, and yield the identity on its face in each frame that has one."""
    for n in range(_FRAMES):
        tracks = tracker.update(np.roll(image, (n // 2 % 2, n % 3), (0, 1)), start + n / 30)
        yield from (track.id for track in tracks if iou(track.box, _PLACE).item() > 0.25)
