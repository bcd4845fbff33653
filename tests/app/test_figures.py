"""Enlarging pictures, and saving them as figures."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt

from corrfd.boxes import Box
from corrfd.errors import InputError, OutputError
from corrfd_app.models.figures import FigureStyle, parse_size, save_figure
from corrfd_app.models.plots import Curve, Plot, Viewpoint, ticks
from corrfd_app.models.relief import render_relief

VALUES = np.float32([[0, 0.1, 0], [0.2, 1.92, -0.3]])
PLOT = Plot("cost $1 or $2", VALUES, (0, 2), Box(0, 0, 30, 20))
CURVE = Curve(
    "PSR", np.arange(3), np.array([9, 4.5, 8]), "frame", "PSR", (0, 2), (2, 300), {"limit": 7}, log_y=True
)


@pytest.mark.parametrize(("subject", "viewpoint"), [(PLOT, None), (PLOT, Viewpoint()), (CURVE, None)])
def test_a_figure_has_the_chosen_size_and_its_labels_as_text(tmp_path, subject, viewpoint):
    for name in ("a.png", "a.svg"):
        save_figure(tmp_path / name, subject, FigureStyle((431, 297), viewpoint=viewpoint), overwrite=False)
    assert cv2.imread(tmp_path / "a.png").shape[:2] == (297, 431)
    labels = ("x (px)", "response") if subject is PLOT else ("frame", "limit", "100")
    assert all(f">{text}<" in (tmp_path / "a.svg").read_text("utf-8") for text in (subject.title, *labels))


def test_numbers_are_exact_and_replace_nothing_unasked(tmp_path):
    for subject, name in ((PLOT, "a.npy"), (PLOT, "a.csv"), (CURVE, "b.csv")):
        save_figure(tmp_path / name, subject, FigureStyle(), overwrite=False)
    assert np.array_equal(np.load(tmp_path / "a.npy"), VALUES)
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", np.float32, delimiter=","), VALUES)
    assert (tmp_path / "b.csv").read_text().split() == ["frame,PSR", "0.0,9.0", "1.0,4.5", "2.0,8.0"]
    with pytest.raises(OutputError, match="exists"):
        save_figure(tmp_path / "a.npy", CURVE, FigureStyle(), overwrite=False)


def test_sizes_are_read_as_people_type_them():
    assert {parse_size(text) for text in ("800×600", " 800 X 600 px", "800,600", "800 600")} == {(800, 600)}
    for text in ("800", "9x9", "99999x600"):
        with pytest.raises(InputError, match="is no size"):
            parse_size(text)


@given(st.floats(-1e4, 1e4), st.floats(1e-2, 1e4), st.integers(1, 10))
def test_ticks_are_few_and_inside(low, span, most):
    values = ticks(low, low + span, most)
    assert len(values) <= most + 1
    assert all(low - 1e-5 * span <= value <= low + span * (1 + 1e-5) for value in values)


@settings(max_examples=10)
@given(st.floats(0, 360), st.floats(10, 40))
def test_a_relief_has_its_summit_where_the_axes_say(azimuth, elevation):
    values, pixels = np.zeros((6, 12), np.float32), np.zeros((300, 300, 4), np.uint8)
    values[1, 9], viewpoint = 1, Viewpoint(azimuth, elevation)
    render_relief(Plot("", values, (0, 1), Box(0, 0, 40, 20)), "grey", viewpoint, (150, 170, 200), pixels)
    rows, columns = np.nonzero(pixels[..., 0] > 170)
    summit = np.array(viewpoint.project(9.5 / 12 - 0.5, 1.5 / 12 - 0.25, 1)) * 200 + (150, 170)
    assert (columns[rows.argmin()], rows.min()) == pytest.approx(summit, abs=4)


def test_the_saved_surface_has_the_legends_peak(paused, answers, tmp_path):
    (id, view), surface = next(iter(paused.result.views.items())), paused.window.display.surface
    for title, name in (
        (surface.title, "bank"),
        (f"Tracker #{id}, surface", "own"),
        (f"Tracker #{id}, PSR", "psr"),
    ):
        answers.given = [title, tmp_path / f"{name}.npy"]
        paused.press("Shift+S")
    highest = max(level.surfaces.max() for level in paused.result.trace.levels)
    assert np.load(tmp_path / "bank.npy").max() == surface.peak.value == highest
    assert np.array_equal(np.load(tmp_path / "own.npy"), view.surface)
    assert dict(np.load(tmp_path / "psr.npy"))[5] == pytest.approx(view.psr)


@pytest.mark.parametrize("name", ["trackers", "bank", "filters"])
def test_a_click_enlarges_a_picture(paused, answers, tmp_path, name):
    panel, enlarged = getattr(paused.window.docks, name), paused.window.figures.enlarged
    paused.window.docks.reveal(panel)
    paused.wait(lambda: len(panel.tiles.painted) > 2)
    tile = panel.tiles.painted[2]
    paused.qtbot.mouseClick(panel, Qt.MouseButton.LeftButton, pos=tile.area.center().toPoint())
    assert enlarged.isVisible()
    answers.given = [tmp_path / "a.npy"]
    enlarged.save.click()
    assert np.array_equal(np.load(tmp_path / "a.npy"), tile.source().numbers)


def test_an_enlarged_relief_follows_the_video_turns_and_is_saved(paused, answers, tmp_path):
    paused.window.docks.relief.enlarge.click()
    enlarged = paused.window.figures.enlarged
    paused.go_to(9)
    assert enlarged.view.in_relief
    assert np.array_equal(enlarged.view.plot.values, paused.window.display.surface.values)
    before = enlarged.view.grab().toImage()
    paused.qtbot.mousePress(enlarged.view, Qt.MouseButton.LeftButton, pos=QPoint(50, 50))
    paused.qtbot.mouseMove(enlarged.view, QPoint(150, 50))
    paused.qtbot.mouseRelease(enlarged.view, Qt.MouseButton.LeftButton, pos=QPoint(150, 50))
    assert enlarged.view.grab().toImage() != before
    answers.given = [tmp_path / "a.png", "tiny", tmp_path / "a.png", "400x300"]
    enlarged.save.click()
    assert "is no size" in paused.notice
    enlarged.save.click()
    assert cv2.imread(tmp_path / "a.png").shape[:2] == (300, 400)
