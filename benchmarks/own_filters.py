"""How often a filter from ten examples has its highest peak on the target in the later frames.

python benchmarks/own_filters.py DATA [DESIGN ...]

The examples are spread evenly over the first third of each video, and every frame after them is searched
whole, at all sizes. The eye's boxes are model-labelled: they lie around the eye that `faces` tracks.
"""

import math
import sys
import time
from pathlib import Path

import numpy as np

import corrfd
from corrfd.boxes import Box
from corrfd.images import to_grey
from corrfd.labels import read_otb
from corrfd.papers.objects import MarkedPicture, train_object
from corrfd.papers.objects.trial import is_on_target

EXAMPLES = 10


def frames_of(spec):
    with corrfd.open_source(spec) as source:
        return [to_grey(frame.image) for frame in source]


def eye(path):
    """The eye on the image's left, in a square as wide as the eyes are apart."""
    frames, tracker, boxes = frames_of(path), corrfd.FaceTracker(), []
    for frame in frames:
        left, right = tracker.update(frame)[0].eyes
        boxes.append(Box.around(*left, *[math.dist(left, right)] * 2))
    return frames, boxes


def cup():
    """The demo's cup, on a card that sways and is partly hidden for a while."""
    frames = frames_of("demo")
    return frames, [Box.around(850 + 14 * math.sin(2 * math.pi * n / 360), 422, 100, 100) for n in range(360)]


def car(folder):
    return frames_of(folder / "video.mp4"), [Box(*row) for row in read_otb(folder / "groundtruth_rect.txt")]


def measure(frames, boxes, design):
    """The table's row: the number of later frames, and the mean over them of each further column."""
    last = len(frames) // 3
    chosen = np.linspace(0, last, EXAMPLES).round().astype(int)
    model = train_object([MarkedPicture(frames[n], [boxes[n]]) for n in chosen], design)
    detector, rows = corrfd.Detector(model), []
    for frame, box in zip(frames[last + 1 :], boxes[last + 1 :], strict=True):
        start = time.process_time()
        search = detector.search(frame, trace=True)
        seconds = time.process_time() - start
        level = max(search.trace.levels, key=lambda level: level.surfaces.max())
        highest = level.position(*divmod(level.surfaces.argmax(), level.surfaces.shape[2]))
        found = sum(is_on_target(face.box.centre, box) for face in search.faces)
        rows.append((is_on_target(highest, box), found > 0, len(search.faces) - found, 1000 * seconds))
    return len(rows), *np.mean(rows, axis=0)


def main(data, *designs):
    video = Path(data) / "video"
    targets = {
        "an eye, webcam-book": lambda: eye(video / "clips/webcam-book.mkv"),
        "an eye, webcam-hungry": lambda: eye(video / "clips/webcam-hungry.mkv"),
        "the demo's cup": cup,
        "the car of Car4": lambda: car(video / "objects/Car4"),
    }
    print("| Target | Design | Later frames | Highest peak on it | Reported | Other boxes a frame | CPU ms |")
    for name, load in targets.items():
        frames, boxes = load()
        for design in designs or ["mosse"]:
            count, highest, reported, others, ms = measure(frames, boxes, design)
            print(
                f"| {name} | {design} | {count} | {highest:.1%} | {reported:.1%} | {others:.2f} | {ms:.0f} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
