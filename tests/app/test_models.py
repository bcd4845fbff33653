import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QSettings

from corrfd.boxes import Box
from corrfd.errors import InputError
from corrfd.export.overlay import place_label
from corrfd.features.channels import CHANNELS, write_channels
from corrfd.mending.track_set import TrackSet
from corrfd.settings import Settings
from corrfd_app.models.box_drag import grip_at
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.filter_pictures import filter_picture, spectrum
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.timeline_summary import TimelineSummary
from corrfd_app.models.transport import clock_text, parse_seek
from corrfd_app.models.viewport import Viewport
from walkers import log_of

SIZES = st.tuples(st.integers(16, 4000), st.integers(16, 4000))
POINTS = st.tuples(st.floats(-500, 500), st.floats(-500, 500))


@given(SIZES, SIZES, st.booleans(), st.floats(1, 20), POINTS, POINTS)
def test_the_viewport_maps_both_ways_and_never_loses_the_frame(frame, widget, mirrored, zoom, pan, point):
    viewport = Viewport(frame, widget, mirrored)
    viewport.zoom_by(zoom, point)
    viewport.pan(*pan)
    assert viewport.to_frame(*viewport.to_widget(*point)) == pytest.approx(point, abs=1e-6)
    shown = viewport.box_to_widget(Box(0, 0, *frame)).clipped(*widget)
    assert max(shown.w / widget[0], shown.h / widget[1]) == pytest.approx(1)


@pytest.mark.parametrize("mirrored", [False, True])
def test_zoom_holds_the_point_under_the_cursor(mirrored):
    viewport = Viewport((640, 480), (800, 600), mirrored)
    before = viewport.to_frame(100, 450)
    viewport.zoom_by(3, (100, 450))
    assert viewport.to_frame(100, 450) == pytest.approx(before)


@pytest.mark.parametrize(
    ("text", "index", "seconds"),
    [
        ("4312", 4312, 0),
        (" 4,312", 4312, 0),
        ("2:23.5", None, 143.5),
        ("1:00:01", None, 3601),
        ("90 S", None, 90),
    ],
)
def test_a_frame_or_a_time_can_be_typed(text, index, seconds):
    assert vars(parse_seek(text)) == {"index": index, "seconds": seconds}


@pytest.mark.parametrize("text", ["-1", "1,5", "nan", "1:2:3:4", "9" * 5000])
def test_what_is_neither_frame_nor_time_is_refused(text):
    with pytest.raises(InputError, match="neither"):
        parse_seek(text)


@given(st.floats(0, 40_000))
def test_a_time_that_is_shown_can_be_typed(seconds):
    assert parse_seek(clock_text(seconds)).seconds == pytest.approx(seconds, abs=0.0051)


def test_a_lane_shows_gaps_and_the_curve_keeps_a_dip_of_one_frame():
    log = log_of({7: (0, np.r_[0:400, 600:700, 705:1000])}, 1000)
    log.tracks["psr"][123] = 2
    tracks = TrackSet(log)
    summary = TimelineSummary(tracks, 0, 1000, columns=50)
    assert summary.bars() == [(7, 0, 400), (7, 600, 1000)]
    assert summary.curve(tracks[7])[0][6].tolist() == [130, 2]
    assert summary.marks(tracks.events)[1:3] == [(400.5, 1), (600.5, 2)]


@given(st.lists(st.tuples(st.integers(0, 79), st.integers(1, 20)), max_size=12))
def test_every_track_has_a_place_of_its_own_on_the_timeline(spans):
    tracks = TrackSet(log_of({id: (0, range(first, first + n)) for id, (first, n) in enumerate(spans, 1)}))
    summary = TimelineSummary(tracks, 0, 100, columns=100)
    for id, track in tracks.items():
        assert all(summary.track_at(summary.lanes[id], frame) is track for frame in (track.first, track.last))
    assert summary.lane_count == max(len(tracks.during(frame - 1, frame)) for frame in range(100))


@pytest.mark.parametrize(
    ("point", "dragged"),
    [((30, 40), (15, 26, 40, 40)), ((49, 61), (10, 20, 45, 46)), ((8, 40), (15, 20, 35, 40))],
)
def test_a_drag_moves_a_box_or_the_edges_that_it_holds(point, dragged):
    box = Box(10, 20, 40, 40)
    assert (grip_at(box, point, 4).dragged(box, 5, 6), grip_at(box, (2, 2), 4)) == (dragged, None)


def test_a_label_avoids_the_neighbours_and_is_shortened_if_it_must_be():
    box, sizes, area = Box(100, 100, 40, 40), [(120, 15), (30, 15)], Box(0, 0, 300, 300)
    above, below = Box(100, 60, 40, 40), [Box(x, 140, 40, 40) for x in (50, 150)]
    assert place_label(box, sizes, [], area) == (0, (100, 85, 120, 15))
    assert place_label(box, sizes, [above], area) == (0, (100, 140, 120, 15))
    assert place_label(box, sizes, [above, *below], area) == (1, (100, 140, 30, 15))


def test_secrets_in_a_stored_recent_list_are_removed_from_the_disk(tmp_path):
    store = QSettings(str(tmp_path / "a.ini"), QSettings.Format.IniFormat)
    store.setValue("recent", json.dumps(["rtsp://me:hunter2@door.local/1", "/films/a:b@c.mp4"]))
    url, path = Preferences(store).recent()
    store.sync()
    assert ("door.local" in url, path) == (True, "/films/a:b@c.mp4")
    assert "hunter2" not in url + (tmp_path / "a.ini").read_text()


def test_the_picture_of_a_pictures_channels_looks_like_it():
    picture = np.full((64, 64), 60, np.uint8)
    picture[8:24, 36:56] = 200
    channels = np.empty((CHANNELS, 16, 16), np.float32)
    write_channels(picture, channels, 0, 0)
    assert np.corrcoef(filter_picture(channels).ravel(), picture[2::4, 2::4].ravel())[0, 1] > 0.7


def test_a_spectrum_peaks_at_the_filters_frequency():
    wave = np.cos(2 * np.pi * 6 * np.arange(48) / 48)[None, None].repeat(48, axis=1)
    assert np.argwhere(spectrum(wave) > -0.4).tolist() == [[24, 18], [24, 30]]


@pytest.mark.parametrize(
    "stored",
    [
        "{",
        "[1]",
        json.dumps({"threshold": 7, "theme": "pink"}),
        json.dumps({"model": "gone.npz", "opacity": "x"}),
    ],
)
def test_damaged_preferences_give_the_defaults(tmp_path, stored):
    store = QSettings(str(tmp_path / "corrfd.ini"), QSettings.Format.IniFormat)
    for key in ("settings", "options", "recent", "layout/docks"):
        store.setValue(key, stored)
    preferences = Preferences(store)
    assert (preferences.settings(Settings()), preferences.options()) == (Settings(), DisplayOptions())
    assert (preferences.recent(), preferences.layout("docks").size()) == ([], 0)
