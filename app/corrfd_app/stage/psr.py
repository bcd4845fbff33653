"""The parts of a tracker's peak-to-sidelobe ratio, and the curves that show them."""

import itertools
from typing import NamedTuple, Self

import numpy as np

from corrfd.tracking.results import View
from corrfd_app.models.plots import Curve
from corrfd_app.stage.following import HISTORY_SECONDS, Followed

_PSR_RANGE = 2, 300  # A still target gives over 100, so only a logarithmic axis shows the threshold too.


class Sidelobe(NamedTuple):
    """A peak's height, and the mean and deviation of the rest of its surface. PSR is made of these three."""

    peak: float
    mean: float
    deviation: float

    @classmethod
    def of(cls, view: View) -> Self:
        """Measure a tracker's surface as the tracker did."""
        (row, column), reach = view.peak, view.psr_window // 2
        outside = np.ones(view.surface.shape, bool)
        outside[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1] = False
        values = view.surface[outside]
        return cls(float(view.surface[row, column]), float(values.mean()), float(values.std()))


def section_curve(view: View, *, mirrored: bool) -> Curve:
    """The row of the surface that holds the peak, over a band of one deviation around the sidelobe's mean."""
    (row, column), (peak, mean, deviation) = view.peak, Sidelobe.of(view)
    width = view.surface.shape[1]
    values, at = (view.surface[row, ::-1], width - 1 - column) if mirrored else (view.surface[row], column)
    x, reach = np.arange(width) - width // 2, view.psr_window / 2
    return Curve(
        "Section through the peak",
        x,
        values,
        "x (cells)",
        "response",
        (float(x[0]), float(x[-1])),
        (-0.2, max(1.05, 1.02 * peak)),
        lines={"mean ± deviation": mean},
        band=(mean - deviation, mean + deviation),
        spans=[(x[at] - reach, x[at] + reach)],
        span_name="left out of the sidelobe",
    )


def history_curve(followed: Followed) -> Curve:
    """The PSR of the last seconds with its threshold. The times at which the target was lost are shaded."""
    now, threshold = followed.frame.time, followed.view.min_psr
    times, ratios, _ = np.array(followed.readings).T
    runs = (list(run) for lost, run in itertools.groupby(followed.readings, lambda each: each.lost) if lost)
    return Curve(
        f"Tracker #{followed.id}, PSR",
        times - now,
        ratios,
        "seconds",
        "PSR",
        (-HISTORY_SECONDS, 0),
        _PSR_RANGE,
        lines={f"threshold {threshold:g}": threshold},
        spans=[(run[0].time - now - 0.02, run[-1].time - now + 0.02) for run in runs],
        span_name="lost",
        log_y=True,
    )
