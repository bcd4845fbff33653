"""Choosing a camera, waiting for permission, and losing and regaining it."""

import threading

import pytest

from cameras.stand_ins import Mac
from corrfd.boxes import Box
from corrfd_app.playback.status import PlaybackState


def start(user, size=None):
    """Start as `corrfd` does without a source, and return the source that opens."""
    before = user.session.status.source
    user.window.opening.start(None, size)
    return new_source(user, before)


def new_source(user, before):
    user.wait(lambda: user.session.status.source is not before and user.result)
    return user.session.status.source


def choose(user, text):
    before, menu = user.session.status.source, user.window.opening.camera_menu
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()
    return new_source(user, before)


def badges(user):
    return " ".join(badge.text for badge in user.window.video.badges())


def unplug(user, computer, camera):
    computer.unplug(camera)
    user.wait(lambda: user.session.state is PlaybackState.DISCONNECTED and "plug it in" in user.notice)


@pytest.fixture
def lid(user, computer):
    """A camera that the window has been tracking for a few frames."""
    camera = computer.plug_in("Lid", port="b")
    start(user)
    user.wait(lambda: user.result.frame.index > 5 and user.result.tracks)
    return camera


def test_without_a_camera_the_demo_plays_and_says_why(user):
    assert start(user).name == "demo"
    assert "No camera" in user.notice
    assert "synthetic" in user.window.windowTitle()


def test_a_busy_camera_gives_advice_and_the_demo(user, computer):
    computer.plug_in(working=False)
    assert start(user).name == "demo"
    assert "close any program" in user.notice


def test_a_dead_camera_is_passed_over_and_that_is_not_remembered(user, computer):
    first = computer.plug_in("Lid", working=False)
    computer.plug_in("Desk")
    assert start(user).camera.name == "Desk"
    assert user.window.windowTitle().startswith("camera 1")
    first.working = True
    user.open("demo")
    assert start(user).camera.name == "Lid"


def test_the_users_choice_is_remembered_under_another_number(user, computer):
    computer.plug_in("Lid", port="b")
    computer.plug_in("Desk & wall", port="c")
    assert choose(user, "Desk && wall").camera.index == 1
    user.open("demo")
    computer.plug_in("New", port="a")
    camera = start(user).camera
    assert (camera.name, camera.index) == ("Desk & wall", 2)


def test_a_size_is_asked_of_the_camera(user, computer):
    camera = computer.plug_in()
    start(user, (1280, 720))
    assert camera.mode[1] == (1280, 720)
    choose(user, "640×480")
    assert camera.mode[1] == (640, 480)


@pytest.mark.parametrize(("allow", "name"), [(True, "0"), (False, "demo")])
def test_on_macos_the_window_runs_while_it_waits_for_permission(user, monkeypatch, allow, name):
    mac, ticks = Mac(monkeypatch), []
    camera = mac.plug_in()
    user.session.ticked.connect(lambda: ticks.append(mac.asking.is_set()))
    user.window.opening.start(None)
    user.wait(lambda: sum(ticks) > 2)
    assert (user.result, user.notice, badges(user)) == (None, "", "Opening the camera…")
    mac.answer(allow)
    assert new_source(user, None).name == name
    assert ("Privacy & Security" in user.notice) != allow
    assert threading.main_thread() not in camera.threads


def test_the_window_closes_while_the_question_is_unanswered(user, monkeypatch):
    mac = Mac(monkeypatch)
    mac.plug_in()
    user.window.opening.start(None)
    user.wait(mac.asking.is_set)
    user.window.shut_down()
    assert "corrfd player" not in [thread.name for thread in threading.enumerate()]


def test_a_camera_that_is_plugged_in_again_reopens_with_its_region(user, computer, lid):
    region, before = Box(0, 0, 400, 260), user.session.status.source
    user.session.configure(region=region)
    unplug(user, computer, lid)
    assert "Waiting for Lid" in badges(user)
    computer.plug_in("Other", port="a")
    computer.plug_in("Lid", port="c")
    camera = new_source(user, before).camera
    assert (camera.name, camera.index, user.session.state) == ("Lid", 1, PlaybackState.LIVE)
    assert (user.notice, user.session.settings.region) == ("", region)


def test_a_recording_that_a_lost_camera_ended_is_announced_when_it_is_back(user, computer, lid, tmp_path):
    user.window.recording.start(str(tmp_path / "take.mp4"), overlays=False, overwrite=False)
    recorder = user.window.recording.recorder
    user.wait(lambda: recorder.seconds)
    unplug(user, computer, lid)
    user.wait(lambda: recorder.finished)
    user.session.ticked.emit()
    assert "plug it in" in user.notice
    computer.plug_in("Lid", port="b")
    user.wait(lambda: "take.mp4" in user.notice)
    assert (user.session.state, user.session.intent.recorder) == (PlaybackState.LIVE, None)
    assert [path.name for path in tmp_path.iterdir()] == ["take.mp4"]


@pytest.mark.parametrize("pauses_first", [False, True])
def test_a_returning_camera_does_not_replace_a_history_that_is_in_use(user, computer, lid, pauses_first):
    before = user.session.status.source
    if pauses_first:
        user.press("Space")
    unplug(user, computer, lid)
    if not pauses_first:
        user.press("Left")
    assert user.session.pending_request is None
    assert "press Space" in badges(user)
    computer.plug_in("Lid", port="b")
    assert user.go_to(2).frame.index == 2
    user.press("Space")
    assert new_source(user, before).camera.name == "Lid"


def test_opening_something_else_ends_the_wait(user, computer, lid, video):
    unplug(user, computer, lid)
    user.open(video)
    user.wait(lambda: len(user.session._players) == 1)
    assert (user.session.pending_request, user.session.is_live) == (None, False)
