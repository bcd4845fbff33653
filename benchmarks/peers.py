"""corrfd and its peers in turn on the same frames, pinned to one core: accuracy beside time.

    python benchmarks/peers.py DATA --weights FOLDER

The peers are installed on first use, into environments of their own. Pinning needs Linux.
docs/figures.md says where their weights come from.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np

from corrfd import Box, Face, open_source
from corrfd.evaluation.detection import score_detections
from corrfd.evaluation.footage import footage_of
from corrfd.evaluation.single_target import OTB_LABELS, otb_sequences, success_auc
from corrfd.images import to_grey
from corrfd.labels import read_coco, read_otb
from corrfd.sources import read_image

HERE = Path(__file__).parent
PACKAGES = {
    "mediapipe": ["mediapipe==0.10.21"],
    "opencv": ["opencv-contrib-python-headless==5.1.*", "dlib-bin"],
    "onnx": ["onnxruntime", "onnx", "opencv-python-headless"],
}
YARDSTICK, DLIB = "YuNet-n, half size", "dlib correlation_tracker"


class Arena:
    def __init__(self, options, scratch):
        self.options = options
        self.scratch = scratch

    def python_for(self, name):
        if name.startswith("corrfd"):
            return sys.executable
        kind = {"Blaze": "mediapipe", "YuNet": "onnx", "SCRFD": "onnx"}.get(name[:5], "opencv")
        folder = self.options.environments / kind
        if not (folder / "ready").exists():
            venv.create(folder, with_pip=True)
            subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *PACKAGES[kind]], check=True)
            (folder / "ready").touch()
        return folder / "bin/python"

    def enter(self, name):
        files = (self.scratch / file for file in ("job.npz", f"{name}.json"))
        command = [self.python_for(name), HERE / "contestants.py", name, *files, self.options.weights]
        with (self.scratch / f"{name}.log").open("w") as log:
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0
            )

    def race(self, names, frames, **start):
        """For each name, its rows on every frame and its milliseconds, each the median over the rounds."""
        np.savez(self.scratch / "job.npz", *frames, **start)
        rounds = {name: [] for name in names}
        for _ in range(self.options.rounds):
            runners = {name: self.enter(name) for name in names}
            waiting = [runner for runner in runners.values() if runner.stdout.readline()]
            while waiting:
                waiting = [
                    runner for runner in waiting if runner.stdin.write(b"\n") and runner.stdout.readline()
                ]
            for name, runner in runners.items():
                runner.communicate()
                if runner.returncode:
                    sys.exit(f"{name} failed:\n{(self.scratch / f'{name}.log').read_text()}")
                rounds[name].append(json.loads((self.scratch / f"{name}.json").read_text()))
        return {
            name: (runs[0]["found"], 1000 * np.median([r["seconds"] for r in runs], axis=0))
            for name, runs in rounds.items()
        }


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def heading(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def detectors(arena, options):
    names = ["corrfd Detector", YARDSTICK]
    if not options.quick:
        names += ["corrfd, bank alone", "corrfd, any roll", "YuNet-n"]
        names += ["SCRFD-500M", "SCRFD-2.5G, half size", "SCRFD-2.5G"]
    if options.older:
        names += ["BlazeFace, full range", "BlazeFace, short range", "OpenCV Haar", "dlib HOG"]
        names += ["corrfd popovici", "corrfd teli"]
    images = read_coco(options.data / "test/wild")
    pictures = [read_image(image.path) for image in images]
    results = arena.race(names, pictures)
    heading("Detector on wild", "Recall", "Dark", "ms", "Of half-size YuNet-n's time")
    for name, (found, times) in results.items():
        faces = [[Face(Box(*r[:4]), r[4], ((0, 0), (0, 0))) for r in rows] for rows in found]
        outcome = score_detections(zip(images, map(to_grey, pictures), faces, strict=True))
        ms = np.median(times)
        row(
            name,
            outcome.recall(),
            outcome.recall(among=outcome.dark()),
            ms,
            ms / np.median(results[YARDSTICK][1]),
        )


def clips(arena, options):
    heading("FaceTracker on", "Size", "Faces", "ms", "99th percentile", "YuNet-n ms", "Of its time")
    for clip in sorted((options.data / "video/clips").iterdir()):
        with open_source(clip) as source:
            frames = [frame.image for frame in source]
        results = arena.race(["corrfd FaceTracker", YARDSTICK], frames)
        (found, times), (_, theirs) = results.values()
        size, faces = (
            f"{frames[0].shape[1]}×{frames[0].shape[0]}",
            round(np.median([len(rows) for rows in found])),
        )
        ms = np.median(times)
        row(clip.stem, size, faces, ms, np.percentile(times, 99), np.median(theirs), ms / np.median(theirs))


def trackers(arena, options):
    names = ["corrfd Tracker", "corrfd grey MOSSE", DLIB]
    names += [] if options.quick else ["OpenCV NanoTrack", "OpenCV CSRT"]
    sets = {"Objects": "objects", "Faces": "tracking"}
    aucs, times = {name: {title: [] for title in sets} for name in names}, {name: [] for name in names}
    for title, folder in sets.items():
        for sequence in otb_sequences(options.data / "video" / folder):
            truth = read_otb(sequence / OTB_LABELS)
            with open_source(footage_of(sequence)) as source:
                frames = [frame.image for frame in source][: len(truth)]
            for name, (found, ms) in arena.race(names, frames, box=truth[0]).items():
                boxes = [truth[0]]
                for rows in found:
                    boxes.append(rows[0] if rows else boxes[-1])
                aucs[name][title].append(success_auc(truth, np.array(boxes)))
                times[name].extend(ms)
    heading("Tracker", *sets, "ms", "Of dlib's time")
    for name in names:
        ms = np.median(times[name])
        row(name, *(np.mean(each) for each in aucs[name].values()), ms, ms / np.median(times[DLIB]))


def main():
    parts = {part.__name__: part for part in (detectors, clips, trackers)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--quick", action="store_true", help="only the peers that ratios are taken against")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument(
        "--older", action="store_true", help="also BlazeFace, Haar, HOG and the papers' models"
    )
    parser.add_argument("--weights", default=".", help="the folder that has the peers' ONNX files")
    parser.add_argument("--environments", type=Path, default=HERE / ".peers")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or parts:
            parts[name](Arena(options, Path(scratch)), options)


if __name__ == "__main__":
    main()
