"""Pictures that show where a detector fails."""

from collections.abc import Sequence

import cv2
import numpy as np

from corrfd.evaluation.detection import MISSED, DetectionScores, ScoredBox
from corrfd.sources import read_image

_TILE, _COLUMNS, _ROWS = 112, 12, 4
_HEADING = 30
_INK, _PAPER, _GRID = (40, 40, 40), (255, 255, 255), (225, 225, 225)
_BLUE, _ORANGE = (178, 114, 0), (0, 94, 213)


def _write(
    picture: np.ndarray,
    text: str,
    x: float,
    y: float,
    colour: tuple[int, int, int] = _INK,
    size: float = 0.45,
) -> None:
    cv2.putText(picture, text, (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def recall_curve(outcome: DetectionScores, allowed: int) -> np.ndarray:
    """Recall against false alarms, for all faces and for the dark quarter, as a BGR picture."""
    left, top, width, height = 60, 40, 620, 400
    picture = np.full((top + height + 60, left + width + 30, 3), _PAPER, np.uint8)
    most = 4 * max(allowed, 1)

    def point(false_alarms: float, recall: float) -> tuple[int, int]:
        return round(left + width * false_alarms / most), round(top + height * (1 - recall))

    for tenth in range(11):
        cv2.line(picture, point(0, tenth / 10), point(most, tenth / 10), _GRID)
        _write(picture, f"{tenth / 10:.1f}", left - 34, point(0, tenth / 10)[1] + 5)
    for count in range(0, most + 1, most // 4):
        cv2.line(picture, point(count, 0), point(count, 1), _INK if count == allowed else _GRID)
        _write(picture, str(count), point(count, 0)[0] - 8, top + height + 20)
    _write(picture, f"false alarms in {outcome.images} images", left + width / 2 - 90, top + height + 46)
    for n, (name, faces, colour) in enumerate(
        [("all", outcome.faces, _BLUE), ("dark", outcome.dark(), _ORANGE)]
    ):
        if faces:
            counts = np.unique(np.linspace(0, most, 200).round())
            points = np.array([point(count, outcome.recall(count, faces)) for count in counts])
            cv2.polylines(picture, [points], False, colour, 2, cv2.LINE_AA)
            _write(
                picture,
                f"recall, {name} faces: {outcome.recall(allowed, faces):.3f}",
                left + 260 * n,
                26,
                colour,
                0.55,
            )
    return picture


def error_sheet(outcome: DetectionScores, allowed: int) -> np.ndarray:
    """The missed faces, lowest score and largest first, and the false alarms that score highest."""
    threshold = outcome.threshold(allowed)
    missed = sorted(
        (face for face in outcome.faces if face.score <= threshold), key=lambda f: (f.score, -f.box.h)
    )
    return np.vstack(
        [
            _panel(f"worst of {len(missed)} misses", missed, _BLUE),
            _panel("false alarms with the highest scores", outcome.false_alarms, _ORANGE),
        ]
    )


def _panel(title: str, cases: Sequence[ScoredBox], colour: tuple[int, int, int]) -> np.ndarray:
    cases = cases[: _COLUMNS * _ROWS]
    pitch = _TILE + 18
    panel = np.full((_HEADING + pitch * -(-len(cases) // _COLUMNS), _TILE * _COLUMNS, 3), _PAPER, np.uint8)
    _write(panel, title, 4, 21, colour, 0.6)
    for n, case in enumerate(cases):
        x, y = n % _COLUMNS * _TILE, _HEADING + n // _COLUMNS * pitch
        zoom, middle = _TILE / (1.8 * max(case.box.w, case.box.h, 1)), _TILE / 2
        cx, cy = case.box.centre
        warp = np.array([[zoom, 0, middle - zoom * cx], [0, zoom, middle - zoom * cy]])
        tile = cv2.warpAffine(read_image(case.image.path), warp, (_TILE - 2, _TILE))
        corners = (middle + np.outer([-0.5, 0.5], [case.box.w, case.box.h]) * zoom).round().astype(int)
        cv2.rectangle(tile, corners[0].tolist(), corners[1].tolist(), colour)
        panel[y : y + _TILE, x : x + _TILE - 2] = tile
        score = "none" if case.score == MISSED else f"{case.score:.2f}"
        _write(panel, f"{case.image.path.stem[-8:]} {score}", x + 2, y + _TILE + 13, size=0.4)
    return panel
