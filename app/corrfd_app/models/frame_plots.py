"""The plots that can be made of a frame's results, and of a model's filters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corrfd.boxes import Box
from corrfd.detection.model import Model
from corrfd.detection.results import Level, Trace
from corrfd.images import to_grey
from corrfd.mending.track_set import Trajectory
from corrfd.tracking.results import View
from corrfd_app.models.filter_pictures import SPECTRUM_DECIBELS, filter_picture, spectrum
from corrfd_app.models.plots import Curve, Plot, cells_of

PlotSource = Callable[[], Plot | None]
"""Gives the latest version of a plot, or None while there is none."""


class ViewPlots(NamedTuple):
    """What one tracker sees, holds and answers."""

    patch: Plot
    filter: Plot
    surface: Plot


class FilterPlots(NamedTuple):
    """One of a model's filters: a picture that a person can read, its spectrum, and its channels by name."""

    picture: Plot
    spectrum: Plot
    channels: dict[str, Plot]


def level_name(level: Level) -> str:
    """The size that a level serves, and by how much the frame was turned for it."""
    return f"{level.face_height:.0f} px" + (f", {level.turn}°" if level.turn else "")


def bank_plot(trace: Trace | None, level: int, filter: int) -> Plot | None:
    """The surface of one filter on one level, or None if the trace has no such surface."""
    if trace is None or level >= len(trace.levels) or filter >= len(trace.filter_names):
        return None
    chosen = trace.levels[level]
    title = f"Filter “{trace.filter_names[filter]}”, {level_name(chosen)}"
    return raw_plot(title, chosen.surfaces[filter], chosen.extent, trace)


def raw_plot(title: str, values: np.ndarray, extent: Box, trace: Trace) -> Plot:
    """One of a trace's surfaces with no curve between value and colour, so that weak responses show too."""
    return Plot(
        title, values, trace.value_range, extent, quantity="log odds" if trace.log_odds else "response"
    )


def grey_plot(title: str, grey: np.ndarray) -> Plot:
    """A uint8 picture."""
    return Plot(title, grey, (0, 255), cells_of(grey), quantity="grey level", is_surface=False)


def filter_plot(title: str, filter: np.ndarray, top: float = 0) -> Plot:
    """A (channels, rows, columns) filter, with 0 as mid-grey. `top` is white, or else its largest weight."""
    values, quantity = (
        (filter[0], "weight") if len(filter) == 1 else (filter_picture(filter), "picture of weights")
    )
    top = top or float(abs(values).max()) or 1.0
    weights = filter if len(filter) > 1 else None
    return Plot(
        title, values, (-top, top), cells_of(values), "cells", quantity, is_surface=False, weights=weights
    )


def spectrum_plot(title: str, values: np.ndarray) -> Plot:
    """The power spectrum of a (channels, rows, columns) array."""
    extent = Box(-0.5, -0.5, 1, 1)
    return Plot(title, spectrum(values), (-SPECTRUM_DECIBELS, 0), extent, "cycles a cell", "power (dB)")


def view_plots(name: str, view: View) -> ViewPlots:
    """The plots of a tracker's view, with titles that begin with `name`. Their axes are the frame's."""
    patch = Plot(
        f"{name}, patch", to_grey(view.patch), (0, 255), view.extent, "px", "grey level", is_surface=False
    )
    surface = Plot(f"{name}, surface", view.surface, (0, 1), view.extent)
    return ViewPlots(patch, filter_plot(f"{name}, filter", view.filter), surface)


def model_filter_plots(model: Model, name: str) -> FilterPlots:
    """The plots of one of a model's filters. Learned channels cannot be read, so its mean face is shown."""
    from corrfd.detection.cascade import Cascade

    filter, title = model.filters()[name], f"Filter “{name}”"
    picture, channels = filter_plot(title, filter), {}
    if isinstance(model, Cascade):
        bank, top = model.bank, float(abs(filter).max())
        for n, channel in enumerate(bank.channels.names):
            channels[channel] = filter_plot(f"{title}, channel “{channel}”", filter[n : n + 1], top)
        if bank.mean_faces is not None:
            face = (255 * bank.mean_faces[bank.names.index(name)]).clip(0, 255).astype(np.uint8)
            picture = grey_plot(f"The mean face of filter “{name}”", face)
    return FilterPlots(picture, spectrum_plot(f"{title}, spectrum", filter), channels)


def psr_curve(track: Trajectory) -> Curve | None:
    """A track's PSR in each frame in which it has a box, or None if there are not two of those."""
    id, rows = track.id, track.rows
    if len(rows) < 2:
        return None
    frames, ratios = rows["frame"], rows["psr"]
    gaps = [(float(frames[n]), float(frames[n + 1])) for n in np.flatnonzero(np.diff(frames) > 1)]
    ranges = (float(frames[0]), float(frames[-1])), (0, 1.1 * max(float(ratios.max()), 1))
    return Curve(
        f"Tracker #{id}, PSR", frames, ratios, "frame", "tracker PSR", *ranges, spans=gaps, span_name="lost"
    )
