import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd.analysis.analysis import OFFER_REACH, Analysis
from corrfd.analysis.checkpoints import START, Checkpoint, Checkpoints
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.inspector import Inspector
from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan, Seed
from corrfd.analysis.runner import OpenTracks, Runner
from corrfd.errors import InputError
from corrfd.settings import Settings
from corrfd.sources import open_source
from corrfd.tracking.results import Snapshot, Track
from scene import COUNT, CUP, images


@pytest.fixture(scope="module")
def straight(source):
    """Tracks, events, trace and views of each frame, from one run of the library."""
    tracker = corrfd.FaceTracker()
    return [
        (
            list(tracker.update(f.image, f.time, trace=True)),
            list(tracker.events),
            tracker.search.trace,
            tracker.views(),
        )
        for f in source
    ]


def finished(analysis):
    analysis.finish()
    analysis.wait()
    return analysis


def all_tracks(analysis):
    return [analysis.log.tracks_at(index) for index in range(analysis.log.stop)]


def test_the_log_holds_what_the_library_gives(analysis, straight):
    assert max(len(tracks) for tracks, *_ in straight) >= 2
    assert all_tracks(analysis) == [tracks for tracks, *_ in straight]
    assert [analysis.log.events_at(n) for n in range(COUNT)] == [events for _, events, *_ in straight]
    assert (analysis.last, analysis.progress) == (COUNT - 1, 1)


@given(st.lists(st.integers(0, COUNT - 1), min_size=1, max_size=4))
def test_a_frame_is_the_same_however_it_is_reached(analysis, source, straight, route):
    inspector = Inspector(analysis)
    for index in [*route, max(route[-1] - 1, 0)]:
        result = inspector.exact(source.read(index))
        tracks, events, trace, views = straight[index]
        assert (result.tracks, result.events, result.trace.peaks) == (tracks, events, trace.peaks)
        assert all(
            map(np.array_equal, *([level.surfaces for level in t.levels] for t in (result.trace, trace)))
        )
        assert result.views.keys() == views.keys()
        assert all(np.array_equal(result.views[id].surface, views[id].surface) for id in views)


@pytest.mark.parametrize("count", [1, COUNT // 2, COUNT])
def test_the_last_frame_of_an_output_ends_tracks_as_the_tracker_would(source, count):
    runner, open_tracks = Runner(Plan(seeds=(Seed(0, CUP),)), corrfd.Detector()), OpenTracks()
    for index in range(count):
        result = runner.advance(source.read(index))
        written = open_tracks.events_to_write(result.tracks, result.events, last=index == count - 1)
    ends = runner.tracker.finish()
    assert ends
    assert written == result.events + ends


def test_the_log_keeps_a_tracks_origin_whether_or_not_it_has_eyes(source):
    tracks = [Track(1, CUP, 9.0, 0.9, None, "detected"), Track(2, CUP, 9.0, 0.9, ((1, 2), (3, 4)), "drawn")]
    log = TrackLog()
    log.append(FrameResult(source.read(0), Plan(), tracks))
    assert log.tracks_at(0) == tracks


def test_finishing_reports_its_progress_and_can_be_cancelled(source):
    def progress(description, done, total):
        assert (done, total) == (0, COUNT)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Analysis(source, Plan()).finish(progress=progress)


def test_a_step_back_needs_no_replay(source):
    inspector = Inspector(Analysis(source, Plan()))
    assert inspector.delay(20) > 0
    inspector.exact(source.read(20))
    assert inspector.delay(19) == inspector.delay(21) == 0


def test_a_replay_can_be_interrupted(source):
    assert not Inspector(Analysis(source, Plan())).prepare(30, lambda: True)


def test_a_glance_has_logged_tracks_or_else_only_detections(analysis, source, straight):
    assert Inspector(analysis).glance(source.read(5)).tracks == straight[5][0]
    early = Inspector(Analysis(source, Plan())).glance(source.read(5), trace=False)
    assert early.tracks is None
    assert early.search.faces == corrfd.Detector().detect(source.read(5).image)


def test_a_cancelled_analysis_goes_on_to_the_same_end(analysis, source, monkeypatch):
    broken = Analysis(source, Plan())
    append = broken.log.append
    monkeypatch.setattr(broken.log, "append", lambda m: (append(m), m.frame.index == 17 and broken.cancel()))
    broken.start()
    broken.wait()
    assert (broken.log.stop, broken.complete) == (18, False)
    assert all_tracks(finished(broken)) == all_tracks(analysis)


def test_a_drawn_box_is_tracked_from_its_frame_and_keeps_what_came_before(source):
    plan = Plan(seeds=(Seed(20, CUP),))
    plain = finished(Analysis(source, Plan()))
    revised = plain.revised(plan)
    assert revised.log.stop == 20
    drawn = [[t for t in tracks if t.origin == "drawn"] for tracks in all_tracks(finished(revised))]
    assert not any(drawn[:20])
    assert drawn[20][0].box == CUP
    assert all(drawn[20:30])
    assert all_tracks(revised) == all_tracks(finished(Analysis(source, plan)))
    assert all_tracks(finished(revised.revised(Plan()))) == all_tracks(plain)


def test_another_setting_keeps_no_result(source):
    revised = finished(Analysis(source, Plan())).revised(Plan(Settings(min_face=200)))
    assert (revised.log.stop, revised.checkpoints.last) == (0, START)


def test_an_error_of_the_engine_reaches_whoever_waits(source):
    with pytest.raises(InputError, match="outside"):
        Analysis(source, Plan(Settings(region=(900, 900, 50, 50)))).finish()


def test_a_damaged_frame_is_left_out_on_every_route(tmp_path):
    for number, image in enumerate(images()[:8]):
        cv2.imwrite(tmp_path / f"{number}.jpg", image)
    (tmp_path / "3.jpg").write_bytes(b"broken")
    with open_source(tmp_path) as folder:
        analysis = finished(Analysis(folder, Plan(seeds=(Seed(3, CUP),))))
        assert analysis.log.frames["frame"].tolist() == [0, 1, 2, 4, 5, 6, 7]
        assert Inspector(analysis).exact(folder.read(5)).tracks == analysis.log.tracks_at(5)
        assert any(track.origin == "drawn" for track in analysis.log.tracks_at(4))


def foreign_log(analysis, stop=COUNT):
    """The first frames, as another tracker might have logged them: with other identities and wider boxes."""
    log = analysis.log.part(0, stop)
    tracks, events = log.tracks.copy(), log.events.copy()
    for table in (tracks, events):
        table["id"] = 10 - table["id"]
        table["box"][:, 2] *= 1.2
    return TrackLog(log.frames, tracks, events)


def test_a_log_that_the_replay_does_not_give_is_kept_and_shown(analysis, source, straight):
    checked = finished(Analysis(source, Plan(), foreign_log(analysis)))
    assert checked.diverged == analysis.log.tracks["frame"][0]
    assert checked.log.tracks.tobytes() == foreign_log(analysis).tracks.tobytes()
    result, views = Inspector(checked).exact(source.read(5)), straight[5][3]
    assert result.tracks == checked.log.tracks_at(5) != straight[5][0]
    assert result.tracks
    assert all(np.array_equal(result.views[t.id].surface, views[10 - t.id].surface) for t in result.tracks)


@pytest.mark.parametrize("stop", [5, 22, 36])
def test_new_frames_follow_on_from_such_a_log(analysis, source, stop):
    saved = foreign_log(analysis, stop)
    log = finished(Analysis(source, Plan(), saved.part(0, stop))).log
    assert log.part(0, stop).tracks.tobytes() == saved.tracks.tobytes()
    assert {t.id for t in log.tracks_at(stop)} == {t.id for t in saved.tracks_at(stop - 1)}
    assert np.array_equal(*(whole.part(stop, COUNT).tracks["box"] for whole in (log, analysis.log)))
    latest = {}
    allowed_after = {"begin": [None], "lost": ["begin", "recovered"], "recovered": ["lost"]}
    for index in range(COUNT):
        for event in log.events_at(index):
            assert latest.get(event.id) in allowed_after.get(event.kind, ["begin", "lost", "recovered"])
            latest[event.id] = event.kind
        visible = {id for id, kind in latest.items() if kind in ("begin", "recovered")}
        assert {track.id for track in log.tracks_at(index)} == visible


def test_a_box_drawn_on_such_a_log_takes_no_saved_identity(analysis, source):
    checked = finished(Analysis(source, Plan(), foreign_log(analysis)))
    before, log = checked.log.tracks_at(7), finished(checked.revised(Plan(seeds=(Seed(8, CUP),)))).log
    *faces, drawn = log.tracks_at(8)
    assert log.tracks_at(7) == before
    assert [face.id for face in faces] == [track.id for track in before]
    assert (drawn.origin, drawn.id > 9) == ("drawn", True)


def test_a_log_from_another_processor_is_kept(analysis, source):
    tracks = analysis.log.tracks.copy()
    tracks["box"] += 0.024 * tracks["box"][:, 3:]  # the most seen between AVX2 and AVX-512
    checked = finished(Analysis(source, Plan(), TrackLog(analysis.log.frames, tracks, analysis.log.events)))
    assert checked.diverged is None
    assert np.array_equal(checked.log.tracks["box"], tracks["box"])


@given(st.lists(st.integers(0, 300_000), min_size=1, max_size=200), st.integers(0, 2000))
def test_checkpoints_keep_to_their_budget(sizes, index):
    checkpoints = Checkpoints(budget=2_000_000)
    for number, size in enumerate(sizes, 1):
        checkpoints.add(Checkpoint(10 * number, Snapshot({}, {"a": np.empty(size, np.uint8)})))
        assert checkpoints.nbytes <= 2_000_000
    assert checkpoints.last.next == 10 * len(sizes)
    assert checkpoints.before(0) == START
    assert checkpoints.before(index).next == checkpoints.until(index).last.next <= index


@pytest.mark.parametrize("watched", [range(20), range(5, 12), range(COUNT - 5, COUNT)])
def test_frames_that_were_watched_are_not_tracked_again(source, straight, watched, monkeypatch):
    analysis = Analysis(source, Plan())
    inspector = Inspector(analysis)
    for index in watched:
        inspector.exact(source.read(index))
    tracked, advance = [], Runner.advance
    monkeypatch.setattr(Runner, "advance", lambda self, f: tracked.append(f.index) or advance(self, f))
    assert all_tracks(finished(analysis)) == [tracks for tracks, *_ in straight]
    assert tracked == list(range(min(watched.stop, OFFER_REACH), COUNT))
