"""What the two reproductions share: options, resumable steps, the Viola-Jones peer and plots."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from corrfd.boxes import Box
from corrfd.detection.results import Face

SEED = 0
TimedDetector = Callable[[np.ndarray], tuple[list[Face], float]]
"""A detector that also tells the CPU seconds it took."""


def parse_options(description: str | None) -> argparse.Namespace:
    """Read the command line, make the output folders, and limit OpenCV to one thread."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with train/, test/ and video/")
    parser.add_argument("--haar-python", required=True, help="a Python with opencv-contrib-python-headless")
    parser.add_argument("--work", type=Path, default="papers.work", help="where finished steps are kept")
    parser.add_argument("--plots", type=Path, default=Path("docs/papers"), help="where plots go")
    options = parser.parse_args()
    for folder in (options.work, options.plots):
        folder.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    return options


def cached(file: Path, compute: Callable[[], Any]) -> Any:
    """Compute a step's result, or read it from its JSON file. Delete the file to run the step again."""
    if not file.exists():
        print(f"computing {file}", file=sys.stderr)
        file.write_text(json.dumps(compute(), default=lambda array: array.tolist()))
    return json.loads(file.read_text())


def timed(detect: Callable[[np.ndarray], list[Face]]) -> TimedDetector:
    """Wrap a detector so that it also returns the CPU seconds of each call."""

    def run(grey: np.ndarray) -> tuple[list[Face], float]:
        start = time.thread_time()
        return detect(grey), time.thread_time() - start

    return run


@contextmanager
def viola_jones(python: str, min_face: int) -> Iterator[TimedDetector]:
    """OpenCV's `alt2` cascade in a process of its own. A face's score grows with its neighbours."""
    command = [python, str(Path(__file__).with_name("opencv_haar.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def detect(grey: np.ndarray) -> tuple[list[Face], float]:
            assert peer.stdin is not None
            assert peer.stdout is not None
            peer.stdin.write(f"{grey.shape[0]} {grey.shape[1]} {min_face}\n".encode() + grey.tobytes())
            peer.stdin.flush()
            boxes, neighbours, seconds = json.loads(peer.stdout.readline())
            faces = [
                Face(Box(x, y, w, h), n / (n + 3), ((x + 0.3 * w, y + 0.38 * h), (x + 0.7 * w, y + 0.38 * h)))
                for (x, y, w, h), n in zip(boxes, neighbours, strict=True)
            ]
            return sorted(faces, key=lambda face: -face.score), seconds

        yield detect


@contextmanager
def plot(file: Path, *panels: tuple[str, str]) -> Iterator[list[Any]]:
    """Yield axes side by side, one for each pair of x and y labels, and then save them with legends."""
    figure = Figure(figsize=(5.5 * len(panels), 3.8), layout="constrained")
    (axes,) = figure.subplots(1, len(panels), squeeze=False)
    yield list(axes)
    for panel, (x, y) in zip(axes, panels, strict=True):
        panel.set(xlabel=x, ylabel=y)
        panel.grid(alpha=0.3)
        panel.legend(fontsize=8)
    figure.savefig(file, dpi=90)


def print_table(title: str, heads: list[str], rows: list[list[Any]]) -> None:
    """Print a table in Markdown, with one decimal for each float."""
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(f"\n{title}\n")
    for row in (heads, ["---"] * len(heads), *cells):
        print(f"| {' | '.join(row)} |")
