import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QSettings

from corrfd.analysis.log import EVENT, FRAME, KINDS, TRACK, TrackLog
from corrfd.boxes import Box
from corrfd.errors import InputError
from corrfd.features.channels import CHANNELS, write_channels
from corrfd.settings import Settings
from corrfd_app.models.display import DisplayOptions
from corrfd_app.models.filter_pictures import filter_picture, spectrum
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.timeline_summary import TimelineSummary
from corrfd_app.models.transport import clock_text, parse_seek
from corrfd_app.models.viewport import Viewport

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


def test_a_lane_shows_gaps_and_keeps_a_dip_of_one_frame():
    frames = np.r_[0:400, 600:1000]
    tracks, events = np.zeros(len(frames), TRACK), np.zeros(2, EVENT)
    tracks["frame"], tracks["id"], tracks["psr"] = frames, 7, np.where(frames == 123, 2, 20)
    events["frame"], events["id"], events["kind"] = (400, 600), 7, (1, 2)
    summary = TimelineSummary(TrackLog(np.zeros(0, FRAME), tracks, events), 0, 1000, columns=50)
    lane = summary.lane(*summary.ids)
    assert lane.runs.tolist() == [[0, 400], [600, 1000]]
    assert lane.curve[0][6].tolist() == [130, 2]
    assert lane.marks == [(400.5, 1), (600.5, 2)]


def test_too_few_rows_go_to_the_tracks_nearest_the_playhead():
    lives = {1: (0, 99), 2: (5, 8), 3: (20, 30), 4: (60, 90)}
    rows = sorted((frame, id) for id, (first, last) in lives.items() for frame in range(first, last + 1))
    tracks = np.zeros(len(rows), TRACK)
    tracks["frame"], tracks["id"] = zip(*rows, strict=True)
    summary = TimelineSummary(TrackLog(tracks=tracks), 0, 100, columns=50)
    assert [summary.nearest(70, 0, 2), summary.nearest(70, 2, 2), summary.nearest(10, 0, 2)] == [
        [1, 4],
        [2, 3],
        [1, 2],
    ]


def test_a_lost_track_gives_its_row_to_one_that_is_showing_until_it_ends():
    tracks, events = np.zeros(100, TRACK), np.zeros(2, EVENT)
    tracks["frame"], tracks["id"] = np.arange(100), np.repeat([1, 2], [20, 80])
    events["frame"], events["id"], events["kind"] = (20, 90), 1, [KINDS.index("lost"), KINDS.index("end")]
    summary = TimelineSummary(TrackLog(tracks=tracks, events=events), 0, 100, columns=50)
    assert [summary.nearest(index, 0, 1) for index in (10, 50, 90)] == [[1], [2], [1]]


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
    assert np.argwhere(spectrum(wave) > 0.99).tolist() == [[24, 18], [24, 30]]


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
