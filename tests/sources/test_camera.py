import threading
import time
from types import SimpleNamespace

import cv2
import pytest

from corrfd.errors import SourceError
from corrfd.sources import camera, list_cameras, open_source
from media import number_of, numbered


class Device:
    """Stands in for `cv2.VideoCapture`."""

    def __init__(self):
        self.opens, self.frames, self.count, self.released, self.asked = True, 4000, 0, False, {}

    def isOpened(self):
        return self.opens

    def read(self):
        time.sleep(0.002)
        self.count += 1
        return (True, numbered(self.count)) if self.count <= self.frames else (False, None)

    def set(self, name, value):
        self.asked[name] = value

    def get(self, name):
        return 0

    def release(self):
        self.released = True


@pytest.fixture
def device(monkeypatch):
    device = Device()
    device.listed = [SimpleNamespace(index=2, name="Desk"), SimpleNamespace(index=0, name="Lid")]
    monkeypatch.setattr(cv2, "VideoCapture", lambda index, back_end: device)
    monkeypatch.setattr(camera, "enumerate_cameras", lambda back_end: device.listed)
    monkeypatch.setattr(camera, "PATIENCE", 0.1)
    return device


def test_a_slow_reader_gets_the_newest_frame(device):
    with open_source(0, size=(1280, 720)) as source:
        frames = iter(source)
        first = next(frames)
        while device.count < 20:
            time.sleep(0.01)
        second = next(frames)
    assert number_of(second.image) >= 19
    assert (source.live, first.index, first.time, second.index) == (True, 0, 0, 1)
    assert (second.utc - first.utc).total_seconds() == pytest.approx(second.time, abs=0.05)
    assert (device.asked[cv2.CAP_PROP_FRAME_WIDTH], device.asked[cv2.CAP_PROP_FRAME_HEIGHT]) == (1280, 720)


def test_closing_from_another_thread_ends_the_reader_and_frees_the_camera(device):
    source = open_source("0")
    closer = threading.Timer(0.05, source.close)
    closer.start()
    assert len(list(source)) < device.frames
    closer.join()
    assert device.released


def test_an_unplugged_camera_gives_its_last_frame_and_then_advice(device):
    device.frames = 3
    seen = []
    with open_source("/dev/video0") as source, pytest.raises(SourceError, match="plug it in again"):
        seen.extend(number_of(frame.image) for frame in source)
    assert seen[-1] == 3


def test_a_camera_that_does_not_open_gets_advice(device, monkeypatch):
    assert list_cameras() == [(0, "Lid"), (2, "Desk")]
    device.frames = 0
    with pytest.raises(SourceError, match="close any program that is using it"):
        open_source(0)
    assert device.released
    device.opens = False
    with pytest.raises(SourceError, match=r"no camera 71: try 0 \(Lid\), 2 \(Desk\)"):
        open_source(71)
    device.listed = []
    with pytest.raises(SourceError, match="plug one in"):
        open_source(71)
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="linux"))
    forbidding = SimpleNamespace(path=SimpleNamespace(exists=bool), access=lambda *_: False, R_OK=4, W_OK=2)
    monkeypatch.setattr(camera, "os", forbidding)
    with pytest.raises(SourceError, match="group `video`"):
        open_source(71)
