"""Pictures that show where a detector fails: its recall curve, and a contact sheet of its worst errors."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from corrfd.evaluation.detection import MISSED, DetectionScores, ScoredBox
from corrfd.sources import read_image

_COLUMNS, _ROWS = 12, 4  # of tiles in each panel of the sheet
_TILE_SIDE, _CAPTION_HEIGHT, _HEADING_HEIGHT = 112, 18, 30  # in pixels
_TILE_SPAN = 1.8  # A tile shows this many times the longer side of its box.
_INK, _BLUE, _ORANGE = (40, 40, 40), (178, 114, 0), (0, 94, 213)  # BGR


def recall_curve(scores: DetectionScores) -> np.ndarray:
    """Plot recall against false alarms, for all faces and for the darkest quarter, as a BGR picture."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    allowed = scores.allowed_false_alarms or 0
    counts = np.unique(np.linspace(0, 4 * max(allowed, 1), 200).round().astype(int)).tolist()
    figure = Figure(figsize=(7, 5), dpi=100, layout="constrained")
    axes = figure.subplots()
    for name, faces in (("all faces", scores.faces), ("darkest quarter", scores.dark())):
        if faces:
            label = f"{name}: {scores.recall(among=faces):.3f}"
            axes.step(counts, [scores.recall(count, faces) for count in counts], where="post", label=label)
    axes.axvline(allowed, color="grey", linestyle="--", label=f"false alarms allowed: {allowed}")
    axes.set(xlabel=f"false alarms in {scores.images} images", ylabel="recall", ylim=(0, 1.01))
    axes.locator_params("x", integer=True)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR)


def error_sheet(scores: DetectionScores, threshold: float) -> np.ndarray:
    """Draw the worst misses above the highest-scoring false alarms, as a BGR picture.

    The misses are those at the allowed false alarms, lowest score and largest first. If false alarms cannot
    be counted, the sheet has only the misses at the detector's `threshold`.
    """
    faces = sorted(scores.faces, key=lambda face: (face.score, -face.box.h))
    if scores.allowed_false_alarms is None:
        missed, others = [face for face in faces if face.score < threshold], []
    else:
        missed = [face for face in faces if face.score <= scores.threshold()]
        others = [_panel("false alarms with the highest scores", scores.false_alarms, _ORANGE)]
    return np.vstack([_panel(f"worst of {len(missed)} misses", missed, _BLUE), *others])


def _panel(title: str, cases: Sequence[ScoredBox], colour: tuple[int, int, int]) -> np.ndarray:
    """A heading over a grid of tiles. Each tile shows one box in its surroundings, with a caption."""
    cases, row_height = cases[: _COLUMNS * _ROWS], _TILE_SIDE + _CAPTION_HEIGHT
    height = _HEADING_HEIGHT + row_height * math.ceil(len(cases) / _COLUMNS)
    panel = np.full((height, _TILE_SIDE * _COLUMNS, 3), 255, np.uint8)
    cv2.putText(panel, title, (4, 21), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 1, cv2.LINE_AA)
    for n, case in enumerate(cases):
        x, y = n % _COLUMNS * _TILE_SIDE, _HEADING_HEIGHT + n // _COLUMNS * row_height
        zoom, middle = _TILE_SIDE / (_TILE_SPAN * max(case.box.w, case.box.h, 1)), _TILE_SIDE / 2
        cx, cy = case.box.centre
        warp = np.array([[zoom, 0, middle - zoom * cx], [0, zoom, middle - zoom * cy]])
        tile = cv2.warpAffine(read_image(case.image.path), warp, (_TILE_SIDE - 2, _TILE_SIDE))
        corners = (middle + np.outer([-0.5, 0.5], [case.box.w, case.box.h]) * zoom).round().astype(int)
        cv2.rectangle(tile, corners[0].tolist(), corners[1].tolist(), colour)
        panel[y : y + _TILE_SIDE, x : x + tile.shape[1]] = tile
        score = "none" if case.score == MISSED else f"{case.score:.2f}"
        caption, start = f"{case.image.path.stem[-8:]} {score}", (x + 2, y + _TILE_SIDE + 13)
        cv2.putText(panel, caption, start, cv2.FONT_HERSHEY_SIMPLEX, 0.4, _INK, 1, cv2.LINE_AA)
    return panel
