"""Cameras on Windows and macOS, against stand-ins for OpenCV's back ends."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from cameras.stand_ins import Mac, Windows
from corrfd.cli.cameras import cameras
from corrfd.errors import InputError, SourceError
from corrfd.sources import open_source
from corrfd.sources.camera import CameraLostError, CameraSource, list_cameras, open_camera, wait_for_camera
from media import number_of


@pytest.fixture(autouse=True)
def nothing_is_printed_or_left_running(capsys):
    yield
    for thread in threading.enumerate():
        if thread.name == "corrfd-camera":
            thread.join(10)
            assert not thread.is_alive()
    assert "OpenCV" not in capsys.readouterr().err


@pytest.fixture(params=["windows", "mac"])
def computer(request, monkeypatch):
    return Windows(monkeypatch) if request.param == "windows" else Mac(monkeypatch, Mac.AUTHORIZED)


def test_a_slow_reader_gets_the_newest_frame(computer):
    camera = computer.plug_in()
    with open_source(0) as source:
        frames = iter(source)
        first = next(frames)
        while camera.sent < 60:
            threading.Event().wait(0.01)
        second = next(frames)
    assert number_of(second.image) > 30
    assert (source.live, source.fps, first.index, first.time, second.index) == (True, 30, 0, 0, 1)


def test_closing_from_another_thread_ends_the_frames_and_switches_the_camera_off(computer):
    camera = computer.plug_in()
    source = open_source("0")
    with ThreadPoolExecutor() as pool:
        count = pool.submit(lambda: sum(1 for _ in source))
        source.close()
        assert count.result(10) <= camera.sent
    assert camera.mode is None
    assert len(camera.threads) == 1  # DirectShow must be opened and released by the same thread


def test_a_busy_camera_gives_advice_instead_of_blank_frames(computer):
    computer.plug_in(working=False)
    with pytest.raises(SourceError, match="camera 0 gives no picture: close any program") as caught:
        open_source(0)
    assert ("allow desktop apps" in str(caught.value)) == isinstance(computer, Windows)


def test_an_unplugged_camera_gives_no_blank_or_repeated_frame(computer):
    camera, numbers = computer.plug_in(), []
    with open_source(0) as source:
        frames = iter(source)
        numbers.extend(number_of(frame.image) for frame in islice(frames, 3))
        computer.unplug(camera)
        with pytest.raises(CameraLostError, match="plug it in again"):
            numbers.extend(number_of(frame.image) for frame in islice(frames, 20))
    assert numbers == sorted(set(numbers) - {0})


def test_a_covered_grey_camera_still_gives_bgr_frames(monkeypatch):
    Windows(monkeypatch).plug_in(picture=lambda number: np.zeros((48, 64), np.uint8))
    with open_source(0) as source:
        assert [frame.image.shape for frame in islice(source, 2)] == [(48, 64, 3)] * 2


@pytest.mark.parametrize(
    ("modes", "size"),
    [
        ((("YUY2", (1280, 720), 10), ("MJPG", (1280, 720), 30)), None),
        ((("YUY2", (640, 480), 15), ("YUY2", (1280, 720), 10), ("MJPG", (1280, 720), 30)), (1280, 720)),
    ],
)
def test_the_mode_with_30_frames_a_second_is_chosen(computer, modes, size):
    camera = computer.plug_in(modes=modes)
    with open_source(0, size=size):
        assert camera.mode == ("MJPG", (1280, 720), 30)


def test_a_missing_camera_is_told_with_those_that_exist(computer):
    with pytest.raises(SourceError, match="no camera 7: plug one in"):
        open_source(7)
    with pytest.raises(SourceError, match="no camera was found"):
        open_camera()
    computer.plug_in("Lid")
    computer.plug_in("Desk")
    with pytest.raises(SourceError, match=r"no camera 7: try 0 \(Lid\), 1 \(Desk\)"):
        open_source(7)


def test_a_second_opening_is_refused_and_leaves_the_first_running(monkeypatch):
    Windows(monkeypatch).plug_in()
    with open_source(0) as source:
        with pytest.raises(SourceError, match="close any program"):
            open_source(0)
        assert len(list(islice(source, 3))) == 3


def test_the_choice_of_a_camera_survives_renumbering_and_a_change_of_port(computer):
    computer.plug_in("Twin", port="b")
    chosen = computer.plug_in("Twin", port="c")
    choice = list_cameras()[1].id
    computer.plug_in("Lid", port="a")
    with open_camera(choice) as source:
        assert (source.camera.index, source.camera.id) == (2, choice)
    computer.unplug(chosen)
    with open_camera(choice) as source:
        assert (source.camera.index, source.camera.name) == (1, "Twin")


def test_waiting_finds_the_lost_camera_in_another_port_and_not_its_twin(monkeypatch):
    computer = Windows(monkeypatch)
    unplugged, twin = computer.plug_in("Twin", port="a"), computer.plug_in("Twin", port="b")
    lost, looks = list_cameras()[0], []
    computer.unplug(unplugged)

    class PlugInAtThirdPause(threading.Event):
        def wait(self, timeout):
            looks.append(timeout)
            if len(looks) == 3:
                computer.plug_in("Twin", port="c")

    with wait_for_camera(lost, cancel=PlugInAtThirdPause()) as source:
        assert (source.camera.id, len(looks), twin.sent) == ("Twin @ c", 3, 0)


@given(st.tuples(st.integers(max_value=0), st.integers()) | st.tuples(st.just(640), st.floats()) | st.text())
def test_a_bad_size_is_refused(size):
    with pytest.raises(InputError, match="a width and a height"):
        CameraSource(0, size)


def test_the_log_level_returns_when_the_last_camera_closes(computer):
    log = cv2.utils.logging
    computer.plug_in()
    computer.plug_in()
    before = log.setLogLevel(log.LOG_LEVEL_ERROR)
    first, second = open_source(0), open_source(1)
    first.close()
    assert log.getLogLevel() == log.LOG_LEVEL_SILENT
    second.close()
    assert log.setLogLevel(before) == log.LOG_LEVEL_ERROR


def test_macos_waits_for_permission_off_the_main_thread_and_then_opens(monkeypatch):
    mac = Mac(monkeypatch)
    mac.plug_in()
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(open_camera)
        assert mac.asking.wait(10)
        with pytest.raises(TimeoutError):
            opening.result(1.2)  # longer than a camera may take to start
        mac.answer(allow=True)
        with opening.result(10) as source:
            assert number_of(next(iter(source)).image) > 0


@pytest.mark.parametrize(("cancels", "cause"), [(False, "Privacy & Security"), (True, "not answered")])
def test_macos_stops_waiting_on_a_refusal_or_when_cancelled(monkeypatch, cancels, cause):
    mac, cancel = Mac(monkeypatch), threading.Event()
    mac.plug_in()
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(open_camera, cancel=cancel)
        assert mac.asking.wait(10)
        cancel.set() if cancels else mac.answer(allow=False)
        with pytest.raises(SourceError, match=cause):
            opening.result(10)


@pytest.mark.parametrize(("status", "cause"), [(Mac.DENIED, "Privacy"), (Mac.RESTRICTED, "administrator")])
def test_macos_does_not_ask_again(monkeypatch, status, cause):
    mac = Mac(monkeypatch, status)
    mac.plug_in()
    with pytest.raises(SourceError, match=cause):
        open_source(0)
    assert not mac.asking.is_set()


def test_the_command_lists_cameras_without_asking_for_permission(monkeypatch):
    mac = Mac(monkeypatch)
    empty = CliRunner().invoke(cameras)
    assert (empty.exit_code, empty.stdout, empty.stderr) == (0, "", "corrfd: no camera was found\n")
    mac.plug_in("Lid")
    mac.plug_in("Desk cam")
    assert CliRunner().invoke(cameras).stdout == "0\tLid\n1\tDesk cam\n"
    assert not mac.asking.is_set()
