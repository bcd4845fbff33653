"""Showing the filters to a room."""

import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QLabel

from corrfd import Detector
from corrfd.boxes import Box, iou
from corrfd.detection.model import SHIPPED, save_model
from corrfd.detection.results import Level, Trace
from corrfd.papers.objects import MarkedPicture, train_object
from corrfd.settings import FEATURES, Settings
from corrfd_app.models import model_choice
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.plots import Plot
from corrfd_app.models.preferences import Preferences
from corrfd_app.widgets.heat_map import heat_image
from corrfd_app.widgets.images import pixels_of
from corrfd_app.widgets.panel import scroll_area
from corrfd_app.widgets.toolbars import TransportBar
from corrfd_app.window import Window
from scene import CUP, SIZE, images


def snapshot(user):
    image = user.window.video.snapshot()
    return pixels_of(image)[..., :3].copy()


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_heat_map_is_registered_to_the_pixel(paused, mirrored):
    surfaces = np.zeros((1, 20, 30), np.float32)
    surfaces[0, 4, 7], surfaces[0, 15, 3] = 0.9, 1  # the higher gets the peak's marker
    level = Level(40, surfaces, Box(10, 20, 30 * 9, 20 * 9))
    result = paused.result
    search = replace(result.search, trace=Trace(("planted",), [level], [], {}, (0, 1)))
    black = replace(result.frame, image=np.zeros_like(result.frame.image))
    planted = replace(result, frame=black, search=search, tracks=[])
    paused.session._channel.publish(result=planted)
    paused.window.display.set_options(mirrored=mirrored, opacity=1.0, colour_map="grey")
    upper = snapshot(paused)[:100, :, 0].astype(float)
    rows, columns = np.indices(upper.shape) + 0.5
    x, y = level.position(4, 7)
    centre = np.average(columns, weights=upper), np.average(rows, weights=upper)
    assert centre == pytest.approx((SIZE[0] - x if mirrored else x, y), abs=0.25)


def test_the_best_response_peaks_on_a_face(paused):
    x, y = paused.window.display.surface.peak.position
    assert any(0 < x - f.box.x < f.box.w and 0 < y - f.box.y < f.box.h for f in paused.result.faces)


def test_the_bank_picks_the_surface_that_the_engine_used(paused):
    bank, trace = paused.window.docks.bank, paused.result.trace
    paused.press("2")
    cell = bank.cell(trace, 2, 1).center().toPoint()
    paused.qtbot.mouseClick(bank, Qt.MouseButton.LeftButton, pos=cell)
    assert np.array_equal(paused.window.display.surface.values, trace.levels[2].surfaces[1])
    paused.qtbot.mouseClick(bank, Qt.MouseButton.LeftButton, pos=cell)
    assert paused.window.display.surface.title == "Best filter, best scale"


@pytest.mark.parametrize("model", SHIPPED)
def test_every_panel_shows_every_model(paused, model):
    docks = paused.window.docks
    paused.window.transport.go_to(0)
    docks.controls.model.activated.emit(docks.controls.model.findText(model))
    paused.wait(lambda: paused.session.settings.model == model)
    result = paused.settle()
    assert result.plan.settings.model == model
    paused.click(240, 135)
    paused.press("K")
    for panel in (docks.trackers, docks.bank, docks.relief, docks.filters, docks.why):
        docks.reveal(panel)
        panel.refresh()
        assert not paused.window.grab().isNull()
    assert docks.filters.plots.keys() == paused.session.analysis.detector.model.filters().keys()
    assert docks.why.chart.report.facts
    assert docks.trackers.views is result.views


@pytest.mark.parametrize("features", FEATURES)
def test_the_learning_rate_that_is_shown_is_the_one_that_faces_use(paused, features):
    controls = paused.window.docks.controls
    paused.session.configure(features=features)
    controls.refresh()
    assert controls.drawn_rate.isVisible()
    by_default = paused.go_to(12).tracks
    paused.session.configure(learning_rate=float(controls.learning_rate.readout.text()))
    assert paused.settle().tracks == by_default != []
    controls.refresh()
    assert not controls.drawn_rate.isVisible()


def test_without_the_verifier_the_raw_peaks_show(paused):
    verified = [face.box for face in paused.result.faces]
    paused.press("V")
    result = paused.settle()
    assert not any(peak.scores for peak in result.trace.peaks)
    assert (iou(verified, [face.box for face in result.faces]).max(axis=1) > 0.3).all()
    assert any("Verifier off" in badge.text for badge in paused.window.video.badges())


def test_working_that_nobody_looks_at_is_not_computed(paused):
    paused.press("H", "4", "Space")
    paused.wait(lambda: paused.result.frame.index > 7)
    assert (paused.result.trace, paused.result.views) == (None, None)
    paused.press("L", "2")
    paused.wait(lambda: paused.session.state.playing and paused.result.trace)


def test_a_control_that_does_nothing_for_a_model_is_disabled(paused, tmp_path):
    controls = paused.window.docks.controls
    save_model(train_object([MarkedPicture(images()[5], [CUP])]), tmp_path / "cup.npz")
    for model, enabled in ((str(tmp_path / "cup.npz"), False), ("faces", True)):
        paused.window.models.choose(model)
        paused.wait(lambda model=model: paused.result.plan.settings.model == model)
        controls.refresh()
        widgets = controls.verify, controls.min_face, controls.filter, paused.window.action_set["verify"]
        assert [widget.isEnabled() for widget in widgets] == [enabled] * 4


def test_the_video_plays_on_while_a_model_is_prepared(paused, monkeypatch):
    ready, detector = threading.Event(), Detector("teli")
    monkeypatch.setattr(model_choice, "warmed_up", lambda settings, image: ready.wait(60) and detector)
    paused.window.models.choose("teli")
    paused.press("Space")
    paused.wait(lambda: paused.result.frame.index > 8)
    assert paused.session.settings.model == "faces"
    ready.set()
    paused.wait(lambda: paused.session.status.model is detector.model)


def test_a_chosen_model_that_does_not_load_changes_nothing(paused, video):
    paused.window.models.choose(str(video))
    paused.wait(lambda: "not a corrfd model" in paused.notice)
    assert (paused.session.settings, paused.window.models.pending) == (Settings(), None)


def test_any_roll_has_a_control(paused):
    paused.window.docks.controls.any_roll.click()
    assert any(level.turn for level in paused.settle().trace.levels)


@pytest.mark.parametrize(("log_odds", "low", "high"), [(True, -4, 3), (False, 0.2, 1)])
def test_the_heat_map_is_clear_but_for_its_peaks(qapp, log_odds, low, high):
    values = np.full((30, 40), low, np.float32)
    values[10, 10] = high
    image = heat_image(Plot("", values, (0, 1), Box(0, 0, 4, 3), log_odds=log_odds), DisplayOptions())
    alpha = cv2.resize(pixels_of(image)[..., 3], (40, 30), interpolation=cv2.INTER_NEAREST_EXACT)
    assert alpha[10, 10] > 150
    alpha[8:13, 8:13] = 0
    assert not alpha.any()


def test_the_frames_number_shows_in_a_narrow_window(paused):
    bar = paused.window.centralWidget().findChild(TransportBar)
    paused.window.setWindowState(Qt.WindowState.WindowNoState)
    paused.window.resize(960, 520)
    paused.wait(lambda: paused.window.width() == 960)
    paused.go_to(5)
    paused.session.ticked.emit()
    assert bar.position.isVisible()
    assert "5" in bar.position.text().split()
    assert bar.position.fontMetrics().horizontalAdvance(bar.position.text()) <= bar.position.width()


def test_the_status_bar_has_the_rate_and_each_stage(paused):
    paused.press("L", "Space")
    paused.wait(lambda: "fps" in paused.window.status_bar.figures.text())
    assert "bank" in paused.window.status_bar.figures.text()


def test_full_screen_hides_the_bars_and_gives_them_back(paused):
    window = paused.window
    paused.press("F")
    assert window.isFullScreen()
    assert not any(widget.isVisible() for widget in (window.main_bar, window.docks.controls))
    paused.press("Esc")
    assert not window.isFullScreen()
    assert all(widget.isVisible() for widget in (window.main_bar, window.docks.controls))


def test_the_list_of_keys_has_every_key_and_none_is_taken_twice(user):
    keys = [key for action in user.window.action_set.entries for key in action.keys]
    assert len(set(keys)) == len(keys)
    user.press("?")
    dialog = QApplication.activeModalWidget()
    listed = {key for label in dialog.findChildren(QLabel) for key in label.text().split("  or  ")}
    dialog.close()
    assert {QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys} <= listed


def test_the_window_fits_a_small_laptop(paused):
    size = paused.window.minimumSizeHint()
    assert (size.width() <= 1366, size.height() <= 700) == (True, True)


def test_settings_options_and_docks_are_remembered(paused):
    paused.session.configure(threshold=0.8, min_face=56, verify=False)
    paused.window.action_set["light"].trigger()
    paused.press("M", "C")
    paused.window.shut_down()
    preferences = Preferences(paused.store)
    again = Window(preferences.settings(Settings(), ["min_face"]), preferences)
    again.show()
    state = again.session.settings, again.display.options, again.docks.controls.isVisible()
    light = again.palette().window().color().lightness() > 200
    again.shut_down()
    assert state == (Settings(threshold=0.8), paused.window.display.options, False)
    assert light


def test_a_panel_keeps_its_width_whether_or_not_it_scrolls(qtbot):
    content = QLabel()
    content.setMinimumHeight(300)
    area = scroll_area(content)
    qtbot.addWidget(area)
    area.show()
    seen = []
    for height in (400, 200, 400):
        area.resize(200, height)
        qtbot.waitUntil(lambda height=height: content.height() == max(height - 2 * area.frameWidth(), 300))
        seen.append((content.width(), area.verticalScrollBar().isEnabled()))
    assert seen == [(seen[0][0], scrolls) for scrolls in (False, True, False)]
