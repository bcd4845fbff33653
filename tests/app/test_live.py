import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from corrfd.analysis.checkpoints import START
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan, Seed
from corrfd.images import to_grey
from corrfd.sources import Frame, open_source
from corrfd_app.commands.saving import PLAIN, WITH_OVERLAYS
from corrfd_app.playback import history
from corrfd_app.playback.history import FrameHistory
from scene import CUP, SIZE, images
from servers import HttpCamera


@pytest.fixture
def live(user, computer):
    computer.plug_in()
    user.open(0)
    run_on(user, 8)
    return user


def run_on(user, frames):
    target = user.result.frame.index + frames
    user.wait(lambda: user.result.frame.index >= target)


def drawn(user):
    return [track for track in user.result.tracks or () if track.origin == "drawn"]


def test_a_paused_camera_steps_back_through_just_what_it_showed(live):
    seen = {}
    live.session.frame_changed.connect(lambda: seen.setdefault(live.result.frame.index, live.result))
    run_on(live, 10)
    shown = dict(seen)
    live.press("Space")
    assert live.settle().frame.index == max(shown)
    for index in sorted(shown, reverse=True):
        result = live.go_to(index)
        assert result.tracks == shown[index].tracks != []
        assert np.array_equal(result.trace.levels[0].surfaces, shown[index].trace.levels[0].surfaces)
    live.press("Space")
    live.wait(lambda: live.result.frame.index > max(shown) + 3 and live.session.analysis is None)


def test_mirroring_is_kept_for_cameras_but_not_for_files(live, video):
    live.press("M")
    live.open(video)
    assert not live.window.video.viewport.mirrored
    live.open(0)
    assert live.window.video.viewport.mirrored


def test_a_box_drawn_live_outlasts_a_new_setting(live):
    live.drag(CUP)
    live.wait(lambda: drawn(live))
    live.session.configure(features="grey")
    live.wait(lambda: live.result.plan.settings.features == "grey")
    assert len(drawn(live)) == 1
    live.press("Delete")
    live.wait(lambda: not drawn(live))


def test_a_box_drawn_in_a_pause_goes_on_live(live):
    live.press("Space", "Left", "Left")
    live.settle()
    live.drag(CUP)
    paused_at = live.settle().frame.index
    assert drawn(live)
    live.press("Space")
    live.wait(lambda: live.result.frame.index > paused_at + 8)
    assert len(drawn(live)) == 1


def test_a_setting_changed_in_a_pause_keeps_a_box_older_than_the_history(live, monkeypatch):
    monkeypatch.setattr(history, "MAX_SECONDS", 0.1)
    live.drag(CUP)
    live.wait(lambda: drawn(live))
    run_on(live, 12)
    live.press("Space")
    live.settle()
    live.session.configure(min_face=250)
    assert [track.eyes for track in live.settle().tracks] == [None]


@pytest.mark.parametrize("kind", [PLAIN, WITH_OVERLAYS])
def test_a_recording_goes_on_through_a_pause(live, answers, tmp_path, kind):
    answers.given = [kind, tmp_path / "take.mp4"]
    live.press("M", "Ctrl+R")
    recorder = live.window.recording.recorder
    live.wait(lambda: recorder.seconds > 0.1)
    live.press("Space")
    live.settle()
    until = recorder.seconds + 0.3
    live.wait(lambda: recorder.seconds > until)
    live.press("Ctrl+R")
    live.wait(lambda: "Recorded" in live.notice)
    with open_source(tmp_path / "take.mp4") as take:
        first = take.read(0).image.astype(int)
        assert take.read(take.frame_count - 1).time > until
    marked = min((abs(first - image).max(axis=2) > 70).sum() for image in images()) > 300
    assert marked == (kind == WITH_OVERLAYS)


def test_closing_the_window_keeps_a_recording(live, answers, tmp_path):
    answers.given = [PLAIN, tmp_path / "take.mp4"]
    live.press("Ctrl+R")
    run_on(live, 5)
    live.window.shut_down()
    assert [path.name for path in tmp_path.iterdir()] == ["take.mp4"]


def test_a_paused_camera_exports_its_history(live, answers, tmp_path):
    live.press("Space")
    live.settle()
    answers.given = [tmp_path / "last.jsonl"]
    live.press("Ctrl+E")
    lines = [json.loads(line) for line in (tmp_path / "last.jsonl").read_text().splitlines()]
    assert len(lines) > 8
    assert all("utc" in line for line in lines)


def test_a_stream_plays_and_says_when_it_has_dropped(user):
    with HttpCamera() as server:
        server.picture = lambda number: images()[0]
        user.open(server.url)
        user.wait(lambda: user.result.tracks)
        server.drop()
        user.wait(lambda: any("reconnect" in badge.text for badge in user.window.video.badges()))
        user.session.close()


def test_the_history_holds_ten_seconds_within_its_budget(monkeypatch):
    kept = FrameHistory()
    for index in range(200):
        kept.add(FrameResult(Frame(images()[0], index, index / 8), Plan(), []), START)
    assert (kept.first, kept.last) == (119, 199)
    monkeypatch.setattr(history, "MAX_BYTES", 10 * SIZE[0] * SIZE[1])
    kept.add(FrameResult(Frame(images()[0], 200, 25), Plan(), []), START)
    assert 190 < kept.first < 200
    restored = kept.clip("camera", 8).read(200).image
    assert abs(restored.astype(int) - images()[0]).mean() < 4


@given(arrays(np.uint8, st.tuples(st.integers(1, 20), st.integers(1, 20), st.just(3))))
def test_the_history_gives_the_engine_the_same_grey(image):
    kept = FrameHistory()
    kept.add(FrameResult(Frame(image, 0, 0), Plan(), []), START)
    assert np.array_equal(to_grey(kept.clip("camera", 30).read(0).image), to_grey(image))


def test_the_history_keeps_the_colour_that_a_drawn_box_needs():
    kept, image = FrameHistory(), np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    kept.add(FrameResult(Frame(image, 0, 0), Plan(seeds=(Seed(0, CUP),)), []), START)
    assert np.array_equal(kept.clip("camera", 30).read(0).image, image)
