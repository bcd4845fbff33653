"""Saving a plot or a curve as a figure for a report, or as numbers."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corrfd.errors import InputError
from corrfd.export import COLOUR_MAPS, colour_table
from corrfd.files import atomic_write, check_suffix, naming_write_errors
from corrfd_app.models.plots import Curve, Plot, Viewpoint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = {".png": "PNG figure", ".svg": "SVG figure", ".npy": "NumPy array", ".csv": "CSV table"}
PICTURE_SUFFIXES = (".png", ".svg")
_SMALLEST_SIDE, _LARGEST_SIDE = 200, 8000
_SMOOTH_SIDE, _MESH_SIDE = 600, 140
_SHORTER_INCHES = 4  # A figure's text has the same share of it at every size.


@dataclass(frozen=True)
class FigureStyle:
    """How a figure is drawn."""

    size: tuple[int, int] = (1600, 1200)
    """The width and height in pixels. An SVG file gets their proportions."""
    colour_map: str = COLOUR_MAPS[0]
    viewpoint: Viewpoint | None = None
    """From where a surface is seen in relief. None draws it flat."""


def parse_size(text: str) -> tuple[int, int]:
    """Read a width and a height in pixels, such as 1600×1200 or 800 x 600."""
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*[x×*, ]\s*([0-9]{1,9})\s*(px)?\s*", text.lower())
    if found and all(_SMALLEST_SIDE <= int(side) <= _LARGEST_SIDE for side in found.group(1, 2)):
        return int(found[1]), int(found[2])
    raise InputError(
        f"'{text}' is no size: give two numbers from {_SMALLEST_SIDE} to {_LARGEST_SIDE}, such as 1600×1200"
    )


def save_figure(path: Path, subject: Plot | Curve, style: FigureStyle, *, overwrite: bool) -> None:
    """Write one of `FIGURE_FORMATS`. As numbers, a plot has its exact values, and a curve its x and y."""
    suffix, buffer = check_suffix(path, FIGURE_FORMATS), io.BytesIO()
    numbers = subject.numbers if isinstance(subject, Plot) else np.column_stack([subject.x, subject.y])
    if suffix == ".npy":
        np.save(buffer, numbers, allow_pickle=False)
    elif suffix == ".csv":
        text = io.StringIO()
        header = [] if isinstance(subject, Plot) else [[subject.x_name, subject.y_name]]
        csv.writer(text).writerows([*header, *numbers.reshape(-1, numbers.shape[-1])])
        buffer.write(text.getvalue().encode())
    else:
        _draw(subject, style, suffix[1:], buffer)
    with naming_write_errors(path), atomic_write(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(buffer.getvalue())


def _draw(subject: Plot | Curve, style: FigureStyle, kind: str, buffer: io.BytesIO) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    dpi = min(style.size) / _SHORTER_INCHES
    width, height = ((side + 0.01) / dpi for side in style.size)  # Matplotlib rounds sizes down.
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}):
        figure = Figure((width, height), dpi, layout="compressed")
        if isinstance(subject, Curve):
            _draw_curve(figure, subject)
        else:
            _draw_plot(figure, subject, style)
        figure.savefig(buffer, format=kind)


def _draw_plot(figure: "Figure", plot: Plot, style: FigureStyle) -> None:
    from matplotlib.colors import ListedColormap

    x, y, w, h = plot.extent
    low, high = plot.shown_range
    table = colour_table(style.colour_map if plot.is_surface else "grey")
    colouring: dict[str, Any] = {"cmap": ListedColormap(table / 255), "vmin": low, "vmax": high}
    axes: Any
    if style.viewpoint and plot.is_surface:
        axes, values = figure.add_subplot(projection="3d"), plot.shown(_MESH_SIDE)
        grid = np.meshgrid(np.linspace(x, x + w, values.shape[1]), np.linspace(y, y + h, len(values)))
        drawn = axes.plot_surface(*grid, values, rcount=_MESH_SIDE, ccount=_MESH_SIDE, **colouring)
        drawn.set(antialiased=False, linewidth=0, rasterized=True)
        axes.set(xlim=(x, x + w), ylim=(y + h, y), zlim=(min(low, values.min()), max(high, values.max())))
        axes.set_box_aspect((w, h, 0.45 * max(w, h)), zoom=0.9)
        axes.view_init(style.viewpoint.elevation, style.viewpoint.azimuth - 90)
        axes.locator_params(nbins=5)
        shrink = 0.6
    else:
        axes, shrink = figure.add_subplot(), 1.0
        drawn = axes.imshow(plot.shown(_SMOOTH_SIDE), extent=(x, x + w, y + h, y), **colouring)
    axes.set(title=plot.title, xlabel=f"x ({plot.unit})", ylabel=f"y ({plot.unit})")
    figure.colorbar(drawn, ax=axes, label=plot.shown_quantity, shrink=shrink)


def _draw_curve(figure: "Figure", curve: Curve) -> None:
    axes = figure.add_subplot()
    if curve.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
    axes.plot(curve.x, curve.y, color="#0072b2")
    if curve.band:
        axes.axhspan(*curve.band, color="#e69f00", alpha=0.25, linewidth=0)
    for number, span in enumerate(curve.spans):
        axes.axvspan(*span, color="grey", alpha=0.25, linewidth=0, label="" if number else curve.span_name)
    for name, height in curve.lines.items():
        axes.axhline(height, color="#d55e00", linestyle="--", linewidth=1, label=name)
    axes.set(
        title=curve.title, xlabel=curve.x_name, ylabel=curve.y_name, xlim=curve.x_range, ylim=curve.y_range
    )
    if curve.lines or curve.spans:
        axes.legend()
