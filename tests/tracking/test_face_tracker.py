"""The rules of identity, with a scripted detector so that they hold whatever the model."""

import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd import Box, FaceTracker
from corrfd.errors import InputError
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.parameters import Recognition, default_learning_rate
from corrfd.tracking.results import Snapshot
from stage import HEIGHT, WIDTH, Script, backdrop, face_box, overlap, render

HOME = face_box(200, 170)


class Run:
    def __init__(self, **settings):
        self.script = Script()
        self.tracker = FaceTracker(detector=self.script, **settings)
        self.frame = 0
        self.events = []
        self.reasons = []

    def show(self, *people, found=None, score=0.95, time=None, image=None, behind=None):
        """The next frame's boxes by identity. The detector finds `found`, or else everyone."""
        self.script.finds(*([box for _, box in people] if found is None else found), score=score)
        image = render(*people, behind=behind, seed=self.frame) if image is None else image
        tracks = self.tracker.update(image, time)
        self.events += [(self.frame, event.kind, event.id) for event in self.tracker.events]
        self.reasons += [(event.kind, event.reason) for event in self.tracker.events if event.reason]
        self.frame += 1
        return {track.id: track.box for track in tracks}

    def hold(self, frames, *people, **options):
        return [self.show(*people, **options) for _ in range(frames)]


@pytest.fixture
def run():
    return Run()


@pytest.mark.parametrize(("score", "frames"), [(0.95, 1), (0.85, 2), (0.5, 3), (0.45, 5)])
def test_a_new_face_begins_sooner_the_surer_it_is(run, score, frames):
    run.hold(2)
    run.hold(20, ("collins", HOME), score=score)
    assert run.events == [(1 + frames, "begin", 1)]


def test_an_unsure_flash_is_no_face_and_neither_is_faint_clutter(run):
    run.hold(2)
    run.show(("collins", HOME), score=0.8)
    run.hold(3)
    run.hold(60, found=[HOME], score=0.3)
    assert run.events == []


def test_a_face_below_min_face_keeps_a_track_but_begins_none(run):
    assert not any(run.hold(10, ("collins", face_box(200, 170, 35))))
    assert run.hold(2, ("collins", face_box(200, 170, 41)))[-1]
    assert all(run.hold(60, ("collins", face_box(200, 170, 35))))


def test_a_single_picture_has_its_faces(run):
    assert run.show(("collins", HOME)) == {1: pytest.approx(HOME)}


@pytest.mark.parametrize("features", ["channels", "grey"])
def test_the_filter_carries_a_face_that_the_detector_misses(features):
    run = Run(features=features)
    for n in range(45):
        box = face_box(120 + 4 * n, 170 + 30 * math.sin(n / 8))
        shown = run.show(("collins", box), found=[box] if n < 25 else [])
        assert overlap(shown[1], box) > 0.75


def test_a_track_on_the_background_ends():
    run = Run(remember=2)
    run.hold(4, found=[face_box(400, 250)])
    shown = run.hold(100)
    assert [kind for _, kind, _ in run.events] == ["begin", "lost", "end"]
    assert not any(shown[10:])


@pytest.mark.parametrize("cover", ["gone", "painted", "black", "dark noise", "static", "blurred hand"])
def test_a_face_hidden_for_two_seconds_has_no_box_and_then_its_identity(run, cover):
    run.hold(20, ("collins", HOME))
    noise = np.random.default_rng(0)
    covers = {
        "gone": lambda: None,
        "painted": lambda: cv2.rectangle(render(("collins", HOME)), tuple(map(round, HOME)), 128, -1),
        "black": lambda: np.zeros((HEIGHT, WIDTH), np.uint8),
        "dark noise": lambda: noise.normal(12, 5, (HEIGHT, WIDTH)).clip(0).astype(np.uint8),
        "static": lambda: noise.integers(0, 256, (HEIGHT, WIDTH), np.uint8),
        "blurred hand": lambda: cv2.GaussianBlur(backdrop("coffee") // 3, (0, 0), 30),
    }
    shown = [run.show(image=covers[cover]()) for _ in range(60)]
    assert not any(shown[1:])  # One dark frame may be a dropout.
    assert list(run.show(("collins", HOME.shifted(40, 10)))) == [1]
    assert [kind for _, kind, id in run.events if id] == ["begin", "lost", "recovered"]


def test_the_camera_may_move_while_its_lens_is_covered(run):
    run.hold(10, ("collins", HOME))
    run.hold(60, image=np.zeros((HEIGHT, WIDTH), np.uint8))
    assert list(run.show(("collins", HOME.shifted(70, 0)), behind=backdrop("coffee"))) == [1]


def test_a_hand_that_slides_over_the_lens_is_no_cut(run):
    run.hold(10, ("collins", HOME))
    spans = [(0, 150), (0, 300), (0, 430), *[(0, WIDTH)] * 30, (60, WIDTH), (150, WIDTH)]
    for left, right in spans:
        image = render(("collins", HOME))
        image[:, left:right] = 20
        run.show(image=image)
    assert list(run.show(("collins", HOME))) == [1]
    assert "cut" not in [kind for _, kind, _ in run.events]


@pytest.mark.parametrize(
    ("fps", "frames", "identity"), [(10, 20, 1), (10, 30, 2), (120, 200, 1), (None, 90, 2)]
)
def test_durations_follow_the_frames_times(fps, frames, identity):
    run = Run(remember=2.5)

    def now():
        return fps and 1000 + run.frame / fps

    for people in [[("collins", HOME)]] * 5 + [[]] * frames + [[("collins", HOME)]] * 3:
        shown = run.show(*people, time=now(), image=None if people else backdrop())
    assert list(shown) == [identity]


def test_two_faces_that_swap_places_behind_a_cover_keep_their_identities(run):
    left, right = face_box(180, 170), face_box(290, 170)
    run.hold(15, ("collins", left), ("hopper", right))
    run.hold(45, image=np.zeros((HEIGHT, WIDTH), np.uint8))
    assert overlap(run.show(("collins", right), ("hopper", left))[1], right) > 0.9


@pytest.mark.parametrize("speed", [2.5, 9])
@pytest.mark.parametrize("turn_back", [False, True])
def test_two_people_who_meet_keep_their_identities(run, speed, turn_back):
    for gap in np.arange(-110, 110, speed):
        gap = -abs(gap) if turn_back else gap
        front, back = face_box(240 + gap, 170), face_box(240 - gap, 175, 64)
        shown = run.show(("hopper", back), ("collins", front), found=[front, back][: 1 + int(abs(gap) > 24)])
        assert overlap(shown[1], front) > 0.7
        assert 2 not in shown or (abs(gap) > 8 and overlap(shown[2], back) > 0.5)
    assert list(shown) == [1, 2]


def test_by_default_a_person_is_remembered_for_thirty_seconds(run):
    for time in range(63):
        shown = run.show(*[("collins", face_box(100 + 4 * time, 170))] * (time in (0, 30, 62)), time=time)
    assert list(shown) == [2]
    assert [event[:2] for event in run.events[2:5]] == [(30, "recovered"), (31, "lost"), (61, "end")]
    assert run.reasons[-1] == ("end", "forgotten")


@pytest.mark.parametrize("pause", [0, 30])
def test_a_stranger_in_the_same_place_is_somebody_else_and_the_first_comes_back(run, pause):
    run.hold(10, ("collins", HOME))
    run.hold(pause)
    shown = run.hold(10, ("hopper", HOME))
    assert {id for boxes in shown for id in boxes} == {2}
    assert run.reasons == [("lost", "not detected" if pause else "another person")]
    assert list(run.hold(2, ("collins", HOME))[-1]) == [1]


def test_a_short_gap_leaves_people_to_their_looks(run):
    for n in range(5):
        run.show(("collins", HOME), ("hopper", face_box(380, 200)), time=n / 30)
    assert list(run.show(("hopper", HOME), time=10)) == [2]
    assert run.reasons == [("lost", "gap")]
    assert [view.reason for view in run.tracker.views().values()] == ["gap", None]


def test_a_newcomer_can_turn_out_to_be_somebody_remembered(run):
    run.hold(10, ("collins", HOME))
    run.hold(30)
    there = face_box(380, 200)
    head = render(("collins", there))
    masked = cv2.rectangle(head.copy(), (340, 150, 80, 58), 128, -1)
    for share in [0] * 10 + [*np.linspace(0, 1, 30)] + [1] * 15:
        shown = run.show(found=[there], image=cv2.addWeighted(head, share, masked, 1 - share, 0))
    assert list(shown) == [1]
    assert [event[1:] for event in run.events[2:]] == [("begin", 2), ("end", 2), ("recovered", 1)]
    assert run.reasons[-1] == ("end", "recognised")


def test_memory_stays_flat_however_many_people_pass(monkeypatch):
    monkeypatch.setattr(Recognition, "max_absent", 5)
    monkeypatch.setattr(Recognition, "neutral_likeness", 2)  # Nobody is ever recognised.
    run, sizes = Run(remember=3600), []
    for time in range(30):
        run.show(("collins", HOME), time=time)
        sizes.append(run.tracker.snapshot().nbytes)
    assert run.events[-2][1:] == ("begin", 30)
    assert sizes[-1] == sizes[10]


@pytest.mark.parametrize("interval", [0.2, 1, 5])
def test_a_slow_camera_gives_a_face_its_box_at_once(run, interval):
    run.show(time=0)
    run.show(time=interval)
    assert run.show(("collins", HOME), score=0.55, time=2 * interval)


@pytest.mark.parametrize("light", [0, 0.1])
def test_a_camera_whose_every_second_frame_is_dark_fires_no_events(run, light):
    run.show(("collins", HOME))
    run.tracker.follow(render(("collins", HOME)), (30, 200, 60, 60))
    noise = np.random.default_rng(0).normal(5, 3, (20, HEIGHT, WIDTH))
    for n in range(20):
        image = render(("collins", HOME.shifted(2 * n, 0)))
        assert list(run.show(image=(image * light + noise[n]).clip(0).astype(np.uint8))) == [1, 2]
        assert list(run.show(("collins", HOME.shifted(2 * n, 0)))) == [1, 2]
    assert run.events == [(0, "begin", 1)]


@pytest.mark.parametrize("overlay", ["side bars", "letterbox", "banner"])
def test_a_cut_is_found_despite_what_stays_on_screen(run, overlay):
    for name in ["launch-pad"] * 3 + ["coffee"] * 3:
        image = backdrop(name).copy()
        if overlay == "side bars":
            image[:, :165] = image[:, -165:] = 0
        elif overlay == "letterbox":
            image[:70] = image[-70:] = 0
        else:
            image[-90:], image[10:70, -70:-10] = backdrop("hopper")[100:190], 255
        run.show(image=image)
    assert run.events == [(3, "cut", 0)]


def test_a_stranger_elsewhere_does_not_inherit_an_identity(run):
    run.hold(10, ("collins", HOME))
    run.hold(10)
    assert list(run.hold(3, ("hopper", face_box(390, 120, 50)))[-1]) == [2]


@pytest.mark.parametrize(
    "people", [[], [("hopper", HOME)]], ids=["to no face", "to a face in the same place"]
)
def test_a_cut_ends_a_drawn_target_and_leaves_people_to_their_looks(run, people):
    run.hold(10, ("collins", HOME), ("hopper", face_box(380, 200)))
    run.tracker.follow(render(), (30, 200, 60, 60))
    shown = run.hold(3, *people, behind=backdrop("coffee"))
    assert [list(boxes) for boxes in shown] == [[2] * len(people)] * 3
    assert run.events[2] == (10, "cut", 0)
    assert run.reasons == [("lost", "cut")] * (2 - len(people)) + [("end", "cut")]


@pytest.mark.parametrize("noise", [0, 6, 12, 20])
def test_a_plain_wall_is_a_scene_like_any_other(run, noise):
    random = np.random.default_rng(0)
    for n in range(40):
        run.show(("collins", HOME.shifted(3 * n, 0)), behind=random.normal(128, noise, (HEIGHT, WIDTH)))
    assert run.events == [(0, "begin", 1)]
    assert list(run.hold(3, ("hopper", HOME.shifted(120, 0)), behind=backdrop("coffee"))[-1]) == [2]


def test_a_change_of_light_or_a_jolt_is_no_cut(run):
    image = render(("collins", HOME))
    run.hold(5, ("collins", HOME))
    run.show(("collins", HOME), image=image // 3)
    run.show(found=[HOME.shifted(70, 0)], image=np.roll(image, 70, 1))
    assert run.events == [(0, "begin", 1)]


def jittered(box, noise):
    dx, dy, growth = noise.normal(0, 0.03, 3)
    return face_box(box.centre[0] + dx * box.w, box.centre[1] + dy * box.w, box.h * (1 + growth))


def test_a_still_face_has_a_still_box(run):
    noise = np.random.default_rng(0)
    boxes = np.array([run.show(("collins", HOME), found=[jittered(HOME, noise)])[1] for _ in range(100)])
    assert boxes[15:].std(axis=0).max() < 0.01 * HOME.w


def test_a_quick_face_does_not_lag(run):
    run.hold(10, ("collins", HOME))
    for n in range(40):
        box = HOME.shifted(130 * math.sin(n / 5), 0)  # up to 26 pixels a frame, from a standing start
        assert math.dist(run.show(("collins", box))[1].centre, box.centre) < 0.05 * box.w


def test_a_face_that_leaves_the_frame_loses_its_box(run):
    for n in range(60):
        box = HOME.shifted(-5 * n, 0)
        shown = run.show(("collins", box), found=[box.clipped(WIDTH, HEIGHT)] if box.centre[0] > 10 else [])
        assert all(seen.x >= 0 and overlap(seen, box.clipped(WIDTH, HEIGHT)) > 0.6 for seen in shown.values())
    assert [kind for _, kind, _ in run.events] == ["begin", "lost"]
    assert run.reasons == [("lost", "out of frame")]


def test_a_face_that_steps_out_of_the_region_keeps_its_size_and_identity():
    run = Run(region=(0, 0, 260, HEIGHT))
    for n in range(61):
        box = HOME.shifted(3 * min(n, 60 - n), 0)
        shown = run.show(("collins", box), found=[box.clipped(260, HEIGHT)] if box.centre[0] < 256 else [])
        assert not shown or box.centre[0] < 265
        assert n > 30 or all(overlap(seen, box) > 0.9 for seen in shown.values())
    assert overlap(shown[1], HOME) > 0.85


def test_a_change_of_resolution_keeps_identities(run):
    run.hold(5, ("collins", HOME))
    large = Box(*np.multiply(HOME, 2))
    shown = run.show(found=[large], image=cv2.resize(render(("collins", HOME)), None, fx=2, fy=2))
    assert overlap(shown[1], large) > 0.9


def test_hundreds_of_frames_without_a_face_leave_nothing_behind():
    run = Run(remember=10)
    run.hold(5, ("collins", HOME))
    assert not any(run.hold(500, image=backdrop()))
    assert run.tracker.snapshot().nbytes < 10_000
    assert list(run.hold(2, ("collins", HOME))[-1]) == [2]


def test_fifty_faces_at_once(run):
    boxes = [face_box(50 + n % 10 * 70, 50 + n // 10 * 80, 48) for n in range(50)]
    crowd = render(
        *((("collins", "hopper")[n % 2], box) for n, box in enumerate(boxes)),
        behind=backdrop(size=(800, 450)),
    )
    for n in range(12):
        moved = [box.shifted(3 * n, 0) for box in boxes]
        covered = 5 <= n < 8
        shown = run.show(
            found=[] if covered else moved[::-1] if n else moved,
            image=np.roll(crowd, 3 * n, 1) * (not covered),
        )
    assert list(shown) == list(range(1, 51))
    assert all(overlap(shown[n + 1], box) > 0.8 for n, box in enumerate(moved))


def test_finish_ends_every_track_where_it_was_last_reported(run):
    run.hold(3, ("collins", HOME))
    run.tracker.follow(render(("collins", HOME)), (330.1, 200.3, 70, 90))
    shown = run.hold(3, ("collins", HOME), ("hopper", face_box(80, 80)))[-1]
    run.show(image=np.full((HEIGHT, WIDTH), 128, np.uint8))
    assert [(e.kind, e.id, e.box) for e in run.tracker.finish()] == [("end", *item) for item in shown.items()]
    assert len(shown) == 3
    assert run.tracker.finish() == []


def test_a_drawn_box_is_followed_without_a_detector():
    tracker = FaceTracker(detector=False)
    assert tracker.update(render(("collins", HOME))) == []
    assert tracker.follow(render(("collins", HOME)), HOME) == 1
    assert [(track.box, track.eyes) for track in tracker.tracks] == [(HOME, None)]
    kinds = [event.kind for event in tracker.events]
    for image in [backdrop("coffee")] * 100 + [render(("collins", HOME.shifted(9, 0)))]:
        tracks = tracker.update(image)
        kinds += [event.kind for event in tracker.events]
    assert kinds == ["begin", "lost", "recovered"]
    assert overlap(tracks[0].box, HOME.shifted(9, 0)) > 0.9


@pytest.mark.parametrize("time", [math.nan, "1"])
def test_a_bad_time_is_refused(run, time):
    with pytest.raises(InputError, match="time must"):
        run.show(time=time)


def test_times_that_stall_or_jitter_do_no_harm(run):
    for time in 5, 5, 5 + 1e-5, 4.9, None, 5.1:
        assert overlap(run.show(("collins", HOME), time=time)[1], HOME) > 0.9


@pytest.mark.parametrize("gap", [31, 600, -3, -600])
@pytest.mark.parametrize("untimed", [0, 1])
def test_no_track_survives_a_long_gap_or_a_jump_back(run, gap, untimed):
    for n in range(5):
        run.show(("collins", HOME), time=1000 + n / 30)
    run.hold(untimed, ("collins", HOME))
    run.tracker.follow(render(), (30, 200, 60, 60))
    assert list(run.show(("collins", HOME), time=1000 + 5 / 30 + gap)) == [3]
    assert [event[1:] for event in run.events[1:]] == [("end", 1), ("end", 2), ("begin", 3)]


def test_a_gap_ends_a_drawn_target_without_a_detector():
    tracker, image = FaceTracker(detector=False), render(("collins", HOME))
    tracker.update(image, 0)
    tracker.follow(image, HOME)
    assert tracker.update(image, 0.04)
    assert tracker.update(image, 600) == []
    assert [event.kind for event in tracker.events] == ["end"]


@pytest.mark.parametrize("interval", [0.5, 2, 10, 600])
def test_slow_cameras_and_time_lapses_keep_their_tracks(run, interval):
    run.show(("collins", HOME), time=0)
    run.tracker.follow(render(), (30, 200, 60, 60))
    for n in range(1, 8):
        assert list(run.show(("collins", HOME.shifted(2 * n, 0)), time=(n + n % 2 / 5) * interval)) == [1, 2]


@pytest.mark.parametrize("frames", [1, 4])
def test_a_stranger_in_a_time_lapse_gets_a_new_identity_at_once(run, frames):
    for n in range(frames):
        run.show(("collins", HOME), time=60 * n)
    assert list(run.show(("hopper", HOME), time=60 * frames)) == [2]


@pytest.mark.parametrize("features", ["channels", "grey"])
def test_the_default_learning_rates_are_those_that_are_used(features):
    def filters(rate):
        run = Run(features=features, learning_rate=rate)
        run.show(("collins", HOME))
        run.tracker.follow(render(), (30, 200, 60, 60))
        run.hold(45, ("collins", HOME))
        return {track.origin: run.tracker.views()[track.id].filter for track in run.tracker.tracks}

    by_default = filters(None)
    for origin in "detected", "drawn":
        rate = default_learning_rate(features, origin)
        assert np.array_equal(filters(rate)[origin], by_default[origin])
        assert not np.array_equal(filters(2 * rate)[origin], by_default[origin])


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(0.2, 1), st.sampled_from([0.03, 0.3, 3])), max_size=14)
)
def test_events_tell_exactly_which_tracks_have_a_box(steps):
    run, time, state = Run(), 0, {}
    before = {"begin": (None,), "lost": ("begin", "recovered"), "recovered": ("lost",)}
    for who, score, step in steps:
        time += step
        people = [[], [("collins", HOME)], [("collins", HOME), ("hopper", face_box(300, 170))], []][who]
        shown = run.show(*people, score=score, time=time, behind=backdrop("coffee") if who == 3 else None)
        for event in run.tracker.events:
            assert (event.reason is not None) == (event.kind in ("lost", "end"))
            if event.kind == "cut":
                continue
            assert state.get(event.id) in before.get(event.kind, ("begin", "lost", "recovered"))
            state[event.id] = event.kind
        assert set(shown) == {id for id, kind in state.items() if kind in ("begin", "recovered")}


def test_a_snapshot_of_other_settings_is_refused(run):
    run.show(("collins", HOME))
    header, arrays = run.tracker.snapshot()
    for snapshot in Snapshot(json.loads(json.dumps(header)), arrays), Snapshot({}, {}):
        with pytest.raises(InputError, match="other settings"):
            Run(features="grey").tracker.restore(snapshot)


def test_assignment_is_optimal_where_greed_is_not():
    assert assign(np.array([(0.1, 0.2), (0.2, 0.9)]), 1) == [(0, 1), (1, 0)]
    assert assign(np.array([(0.1, 0.9), (0.9, 5.0)]), 1) == [(0, 0)]


def test_a_track_tells_its_state_and_origin(run):
    run.hold(10, ("collins", HOME))
    run.tracker.follow(render(), (30, 200, 60, 60))
    for found, state in ([], "coasting"), ([HOME], "tracked"):
        run.show(("collins", HOME), found=found)
        assert [(t.origin, t.state) for t in run.tracker.tracks] == [
            ("detected", state),
            ("drawn", "tracked"),
        ]
