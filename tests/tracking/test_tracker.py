import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd import Box, Tracker
from corrfd.errors import InputError
from corrfd.images import to_grey
from corrfd.tracking.filter.sampling import FrameSampler
from stage import HEIGHT, WIDTH, backdrop, face_box, overlap, render

both = pytest.mark.parametrize("features", ["channels", "grey"])
HOME = face_box(200, 170)


def scene(box=HOME, seed=None):
    return render(("collins", box), seed=seed)


@both
@given(dx=st.floats(-9, 9), dy=st.floats(-9, 9))
def test_a_planted_shift_is_recovered_to_a_fraction_of_a_pixel(features, dx, dy):
    image = scene()
    moved = cv2.warpAffine(image, np.array([(1, 0, dx), (0, 1, dy)]), (WIDTH, HEIGHT))
    state = Tracker(image, HOME, features=features).update(moved)
    assert not state.lost
    assert math.dist(state.box.centre, HOME.shifted(dx, dy).centre) < 0.8


@pytest.mark.parametrize("rate", [1.015, 1 / 1.015])
def test_size_is_followed(rate):
    tracker = Tracker(scene(), HOME)
    for n in range(1, 45):
        box = face_box(200 + n, 170, 70 * rate**n)
        state = tracker.update(scene(box, n))
    assert state.box.h == pytest.approx(box.h, rel=0.1)
    assert overlap(state.box, box) > 0.8


@both
def test_a_still_target_does_not_drift(features):
    frames = [scene(seed=n) for n in range(7)]
    tracker = Tracker(frames[0], HOME, features=features)
    for n in range(600):
        state = tracker.update(frames[n % 7])
    assert overlap(state.box, HOME) > 0.97


@both
@pytest.mark.parametrize("back", [HOME, face_box(400, 280)], ids=["in place", "far away"])
def test_a_target_that_goes_is_lost_at_once_and_taken_up_again(features, back):
    tracker = Tracker(scene(), HOME, features=features)
    seen = [tracker.update(scene(seed=n)) for n in range(10)][-1]
    gone = [tracker.update(render(seed=n)) for n in range(60)]
    assert all(state.lost and state.box == seen.box for state in gone)
    image = scene(back)
    state = [tracker.update(image) for _ in range(14 if features == "channels" else 60)][-1]
    assert not state.lost
    assert overlap(state.box, back) > 0.8


def test_a_target_painted_over_is_lost_although_its_surroundings_stay():
    tracker = Tracker(scene(), HOME)
    for n in range(10):
        tracker.update(scene(seed=n))
    painted = cv2.rectangle(scene(), tuple(map(round, HOME)), 128, -1)
    assert all(tracker.update(painted).lost for _ in range(10))


def test_something_that_creeps_over_the_target_is_not_taken_for_it():
    tracker = Tracker(scene(), HOME)
    for edge in range(100, 300, 2):
        image = scene(seed=edge)
        image[:, :edge] = np.roll(backdrop("coffee"), edge, 1)[:, :edge]
        state = tracker.update(image)
        assert state.lost or edge < HOME.x + HOME.w


def test_a_leap_past_the_window_is_caught_in_the_same_frame():
    tracker = Tracker(scene(), HOME)
    state = tracker.update(scene(HOME.shifted(115, 60)))
    assert overlap(state.box, HOME.shifted(115, 60)) > 0.8


@both
def test_a_target_that_leaves_the_frame_is_lost(features):
    tracker = Tracker(scene(), HOME, features=features)
    for n in range(1, 80):
        box = HOME.shifted(-4 * n, 0)
        state = tracker.update(scene(box, n))
        if box.x > 0:
            assert not state.lost
        if box.x + box.w < 0:
            assert state.lost
            assert features == "grey" or state.reason == "out of frame"


@both
def test_a_box_half_outside_the_frame(features):
    start = face_box(0, 170)
    tracker = Tracker(scene(start), start, features=features)
    for n in range(1, 8):
        state = tracker.update(scene(start.shifted(0, 2 * n), n))
    assert not state.lost
    assert overlap(state.box, start.shifted(0, 14)) > 0.7


@both
@pytest.mark.parametrize("box", [Box(60, 200, 500, 10), Box(300, 20, 10, 400), Box(300, 175, 2, 2)])
def test_thin_and_tiny_boxes(features, box):
    image = backdrop("coffee", (640, 480))
    tracker = Tracker(image, box, features=features)
    for n in range(1, 9):
        state = tracker.update(np.roll(image, (n, n), (0, 1)))
    assert not state.lost
    assert math.dist(state.box.centre, box.shifted(8, 8).centre) < 2 + 0.01 * max(box.w, box.h)
    assert state.box.w == pytest.approx(box.w, rel=0.1)


@both
@pytest.mark.parametrize("noise", [0, 3])
def test_a_flat_patch_is_lost(features, noise):
    frames = np.random.default_rng(0).normal(128.5, noise, (30, 200, 200)).astype(np.uint8)
    tracker = Tracker(frames[0], (70, 70, 50, 50), features=features)
    for frame in frames[1:]:
        state = tracker.update(frame)
        assert state.lost
        assert state.box == (70, 70, 50, 50)
        assert math.isfinite(state.psr)


def test_a_box_stops_growing_at_the_size_of_the_frame():
    def zoomed(n):
        return render(("collins", face_box(240, 180, 150 * 1.03**n)))

    tracker = Tracker(zoomed(0), face_box(240, 180, 150))
    boxes = [tracker.update(zoomed(n)).box for n in range(1, 100)]
    assert max(box.h for box in boxes) > 300
    assert all(box.w <= WIDTH or box.h <= HEIGHT for box in boxes)


@both
@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_change_of_resolution_is_followed(features, factor):
    tracker = Tracker(scene(), HOME, features=features)
    state = tracker.update(cv2.resize(scene(), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
    assert not state.lost
    assert overlap(state.box, np.multiply(HOME, factor)) > 0.9


def test_a_frame_that_is_cropped_mid_stream():
    tracker = Tracker(scene(), HOME)
    assert overlap(tracker.update(scene()[:260, :300]).box, HOME) > 0.9
    assert tracker.update(np.zeros((1, 1), np.uint8)).lost


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((10, 10, 0, 20), "no area"),
        ((10, 10, 20, -5), "no area"),
        ((WIDTH, 10, 20, 20), "outside the 480×360 frame"),
        ((-20, -20, 20, 20), "outside"),
        ((0, 0, math.nan, 1), "finite"),
        ((0, 0, 1e308, 1e308), "100 times"),
        ((1, 2, 3), "four numbers"),
    ],
)
def test_a_bad_box_is_refused(box, message):
    with pytest.raises(InputError, match=message):
        Tracker(backdrop(), box)


@pytest.mark.parametrize("image", [None, np.zeros((50, 50, 3)), np.zeros((50, 50, 2), np.uint8)])
def test_a_bad_frame_is_refused_and_does_no_harm(image):
    tracker = Tracker(scene(), HOME)
    with pytest.raises(InputError, match="image must"):
        tracker.update(image)
    assert not tracker.update(scene()).lost


@both
@given(x=st.floats(-200, 470), y=st.floats(-200, 350), w=st.floats(1e-3, 3000), h=st.floats(1e-3, 3000))
def test_any_box_gives_finite_results(features, x, y, w, h):
    box = Box(max(x, -w / 2), max(y, -h / 2), w, h)
    tracker = Tracker(scene(), box, features=features)
    for frame in scene(seed=1), backdrop("coffee"), backdrop("coffee")[:7, :300], scene():
        state = tracker.update(frame)
        assert np.isfinite([*state.box, state.psr]).all()
        assert min(state.box[2:]) > 0


def test_proportions_are_followed():
    tracker = Tracker(scene(), HOME)
    for n in range(1, 60):
        box = Box.around(*HOME.centre, HOME.w * 1.006**n, HOME.h)
        state = tracker.update(scene(box, n))
    assert state.box.w / state.box.h == pytest.approx(box.w / box.h, rel=0.15)
    assert overlap(state.box, box) > 0.8


def painted(*people):
    """A colour frame in which the face of each (box, BGR gains) is tinted."""
    frame = cv2.cvtColor(render(*(("collins", box) for box, _ in people)), cv2.COLOR_GRAY2BGR)
    for box, gains in people:
        x, y, w, h = map(round, box)
        frame[y : y + h, x : x + w] = frame[y : y + h, x : x + w] * gains
    return frame


RED, BLUE = (0.2, 0.6, 1), (1, 0.8, 0.2)


def test_colour_tells_a_target_from_a_twin_that_is_nearer():
    tracker, moved = Tracker(painted((HOME, RED)), HOME), HOME.shifted(65, 0)
    frame = painted((HOME, BLUE), (moved, RED))
    assert overlap([tracker.update(frame) for _ in range(4)][-1].box, moved) > 0.7


def test_the_state_and_the_view_say_why_a_target_is_lost_or_in_doubt():
    def reasons(frames):
        tracker = Tracker(painted((HOME, RED)), HOME)
        assert [tracker.update(painted((HOME, RED))).reason for _ in range(5)] == [None] * 5
        state = [tracker.update(frame) for frame in frames][-1]
        assert (tracker.view().lost, tracker.view().reason) == (state.lost, state.reason)
        return state.reason

    assert reasons([painted()]) == "weak peak"
    assert reasons([painted((HOME, BLUE))]) == "other colours"


@pytest.mark.parametrize("gain", [0.4, 1.6])
def test_a_sudden_change_of_light_does_not_lose_the_target(gain):
    frame = painted((HOME, RED))
    tracker = Tracker(frame, HOME)
    for _ in range(10):
        tracker.update(frame)
    state = [tracker.update(cv2.convertScaleAbs(frame, alpha=gain)) for _ in range(10)][-1]
    assert not state.lost
    assert overlap(state.box, HOME) > 0.8


@pytest.mark.parametrize("size", [(10, 90), (120, 14), (12, 12)], ids=["upright", "flat", "small"])
def test_a_thin_or_small_target_is_followed_across_a_still_background(size):
    (w, h), texture = size, cv2.resize(backdrop("hopper"), size, interpolation=cv2.INTER_AREA)

    def frame(n):
        image = backdrop().copy()
        image[60 + 3 * n : 60 + 3 * n + h, 60 + 5 * n : 60 + 5 * n + w] = texture
        return image

    tracker = Tracker(frame(0), (60, 60, w, h))
    state = [tracker.update(frame(n)) for n in range(1, 41)][-1]
    assert overlap(state.box, (260, 180, w, h)) > 0.6


def test_a_learning_rate_of_zero_keeps_the_first_filter():
    fixed, learning = Tracker(scene(), HOME, learning_rate=0), Tracker(scene(), HOME)
    first = fixed.view().filter
    for tracker in fixed, learning:
        tracker.update(scene(seed=1))
    assert np.array_equal(fixed.view().filter, first)
    assert not np.array_equal(learning.view().filter, first)


@both
def test_the_view_is_registered_to_the_frame(features):
    tracker = Tracker(scene(), HOME, features=features)
    state = tracker.update(scene(HOME.shifted(11, -7)))
    view = tracker.view()
    row, column = np.unravel_index(view.surface.argmax(), view.surface.shape)
    cell = np.divide(view.extent[2:], len(view.surface))
    assert (
        abs(view.extent[:2] + (np.array([column, row]) + 0.5) * cell - state.box.centre) <= 0.6 * cell
    ).all()
    assert 0.3 < view.surface.max() < 1.5
    assert len(view.filter) == (11 if features == "channels" else 1)


@given(x=st.floats(-300, 900), y=st.floats(-300, 700), w=st.floats(5, 2500), h=st.floats(5, 2500))
def test_a_window_is_the_same_from_any_form_of_a_frame(x, y, w, h):
    bgra = np.random.default_rng(0).integers(0, 256, (600, 800, 4), np.uint8)
    frozen = bgra[..., :3].copy()
    frozen.flags.writeable = False
    wanted = FrameSampler(to_grey(bgra)).patch(Box(x, y, w, h), 128)
    colours = FrameSampler(frozen).colour_patch(Box(x, y, w, h), 64)
    for image in bgra, bgra[..., :3], frozen, np.asfortranarray(frozen):
        assert np.array_equal(FrameSampler(image).patch(Box(x, y, w, h), 128), wanted)
        assert np.array_equal(FrameSampler(image).colour_patch(Box(x, y, w, h), 64), colours)


@pytest.mark.parametrize("side", [40, 300, 900])
def test_a_window_lies_where_it_was_asked_for(side):
    image = np.zeros((1000, 1000), np.uint8)
    image[500 - side // 4 : 500 + side // 4, 500 - side // 4 : 500 + side // 4] = 255
    moments = cv2.moments(FrameSampler(image).patch(Box.around(500 - side / 16, 500, side, side), 128))
    assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx(
        (71.5, 63.5), abs=0.3
    )
