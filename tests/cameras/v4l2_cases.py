"""Cameras through OpenCV's real V4L2 back end. test_linux.py runs these with the modelled webcam loaded."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np
import pytest

from cameras.webcam import Webcams
from corrfd.errors import SourceError
from corrfd.sources import open_source
from corrfd.sources.camera import CameraLostError, list_cameras, open_camera, wait_for_camera
from media import number_of, numbered

FRAMES = [numbered(number) for number in (1, 2, 3)]
SMALL = "YUYV 96x64@30"


@pytest.fixture
def plug_in(tmp_path, monkeypatch, capfd):
    """Plugs in a small webcam. Afterwards, checks that nothing was printed and that all was released."""
    monkeypatch.setenv("MODELLED_WEBCAMS", str(tmp_path))
    webcams, plugged_in, level = Webcams(tmp_path), [], cv2.utils.logging.getLogLevel()

    def plug_in(name="Lid", frames=FRAMES, modes=SMALL, **options):
        plugged_in.append(webcams.plug_in(name, frames=frames, modes=modes, **options))
        return plugged_in[-1]

    yield plug_in
    for webcam in plugged_in:
        webcam.unplug()
    for thread in threading.enumerate():
        if thread.name == "corrfd-camera":
            thread.join(15)
    assert capfd.readouterr().err == ""
    assert cv2.utils.logging.getLogLevel() == level


def test_cameras_are_listed_without_their_metadata_nodes_and_stay_off(plug_in):
    lid, desk = plug_in("Lid", port="1-5"), plug_in("Desk", port="1-2")
    listed = [(camera.index, camera.name, camera.id) for camera in list_cameras()]
    assert listed == [(0, "Lid", "Lid @ 1-5:1.0"), (2, "Desk", "Desk @ 1-2:1.0")]
    assert lid.mode is desk.mode is None


@pytest.mark.parametrize(
    ("modes", "size", "chosen"),
    [
        ("YUYV 1280x720@10, MJPG 1280x720@30, MJPG 1280x720@10", None, "MJPG 1280x720@30"),
        ("YUYV 96x64@30, YUYV 320x240@10, MJPG 320x240@10, MJPG 320x240@30", (320, 240), "MJPG 320x240@30"),
        ("YUYV 640x480@30, MJPG 640x480@30", None, "YUYV 640x480@30"),
        ("YUYV 640x480@30, YUYV 640x480@15, MJPG 640x480@15", None, "YUYV 640x480@30"),
        ("YUYV 640x480@30, MJPG 1280x720@15", (1280, 720), "MJPG 1280x720@15"),
        ("YUYV 1280x720@10, MJPG 640x480@30", (1280, 720), "YUYV 1280x720@10"),
        ("YUYV 640x480@10", None, "YUYV 640x480@10"),
        ("MJPG 640x480@60, MJPG 640x480@30", None, "MJPG 640x480@30"),
    ],
)
def test_the_asked_size_comes_first_and_then_30_frames_a_second(plug_in, caplog, modes, size, chosen):
    colour = (200, 120, 40)
    webcam = plug_in(modes=modes, frames=[np.full((8, 8, 3), colour, np.uint8)])
    with open_source("/dev/video0", size=size) as source:
        image = next(iter(source)).image
    assert webcam.mode == chosen
    assert chosen.endswith(f"{image.shape[1]}x{image.shape[0]}@{source.fps:.0f}")
    assert np.abs(image.astype(int) - colour).max() <= 3
    assert not caplog.messages


def test_a_size_that_the_camera_lacks_gives_the_nearest_and_says_so(plug_in, caplog):
    plug_in(modes="YUYV 96x64@30, YUYV 320x240@30")
    open_source(0, size=(300, 200)).close()
    assert caplog.messages == ["camera 0 has no size of 300x200, so it gives 320x240"]


@pytest.mark.parametrize(
    ("fault", "advice"),
    [("busy", "close any program"), ("forbidden", "group `video`"), ("stalled", "gives no picture")],
)
def test_a_dead_camera_gives_advice_and_the_next_one_is_tried(plug_in, monkeypatch, fault, advice):
    monkeypatch.setattr("corrfd.sources.camera.source.START_SECONDS", 1.0)
    plug_in("Lid", fault=fault)
    with pytest.raises(SourceError, match=f"camera 0 .*{advice}"):
        open_camera()
    plug_in("Desk")
    with open_camera() as source:
        assert source.camera.name == "Desk"


def test_a_closed_camera_can_be_opened_again_at_once(plug_in):
    plug_in()
    for _ in range(5):
        with open_source(0) as source:
            assert number_of(next(iter(source)).image) in (1, 2, 3)


def test_broken_jpegs_are_dropped_quietly(plug_in):
    whole = cv2.imencode(".jpg", numbered(7))[1].tobytes()
    padded = cv2.imencode(".jpg", numbered(2))[1].tobytes().replace(b"\xff\xda", b"\0\0\xff\xda", 1)
    plug_in(modes="MJPG 96x64@30", frames=[numbered(1), whole[:-200], padded, bytes(600) + whole, b""])
    with open_source(0) as source:
        frames = list(islice(source, 12))
    assert {number_of(frame.image) for frame in frames} == {1, 2}
    assert frames[-1].time > 16 / 30  # two frames in five are whole, so none was repeated


def test_a_stall_is_reported_after_two_seconds_and_the_camera_is_opened_again(plug_in):
    webcam = plug_in()
    with open_source(0) as source:
        webcam.set_fault("stalled")
        stalled = time.monotonic()
        with pytest.raises(CameraLostError):
            list(source)
    assert 1.5 < time.monotonic() - stalled < 5  # OpenCV itself waits for ten seconds
    webcam.set_fault(None)
    with wait_for_camera(source.camera) as again:
        assert len(list(islice(again, 3))) == 3


def test_an_unplugged_camera_is_found_again_under_another_number(plug_in):
    webcam, cancel = plug_in("Desk"), threading.Event()
    with open_source(0) as source:
        webcam.unplug()
        with pytest.raises(CameraLostError, match="plug it in again"):
            list(source)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait_for_camera, source.camera, cancel=cancel)
        other = plug_in("Lid")
        webcam.plug_in()
        try:
            again = waiting.result(20)
        finally:
            cancel.set()
    with again:
        assert (again.camera.index, again.camera.id, other.mode) == (2, source.camera.id, None)
        assert len(list(islice(again, 3))) == 3
