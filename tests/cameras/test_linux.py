"""Cameras on Linux, through OpenCV's real V4L2 back end. The modelled webcam needs a process of its own."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cameras.webcam import UNAVAILABLE, Webcams
from media import numbered

pytestmark = pytest.mark.skipif(bool(UNAVAILABLE), reason=UNAVAILABLE)


@pytest.fixture
def webcams(tmp_path):
    return Webcams(tmp_path / "webcams")


def start_python(webcams, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *arguments], env=webcams.environment(), text=True, **pipes)


def test_the_v4l2_cases_pass(webcams, tmp_path):
    cases = Path(__file__).with_name("v4l2_cases.py")
    options = ["-q", "-W", "error", "-p", "no:cacheprovider", "--basetemp", tmp_path / "cases"]
    with start_python(webcams, "-m", "pytest", *options, cases) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, output + errors


def test_a_program_may_exit_with_a_camera_open(webcams):
    webcams.plug_in(frames=[numbered(1)], modes="YUYV 96x64@500")
    program = "import corrfd; print(next(iter(corrfd.open_source(0))).image.shape)"
    with start_python(webcams, "-c", program) as process:
        assert process.communicate() == ("(64, 96, 3)\n", "")
    assert process.returncode == 0


def test_a_paused_process_sees_neither_a_stall_nor_the_frames_that_were_queued(webcams):
    # The pause falls among the dark frames, and ends among the bright ones.
    dark, bright = numbered(0) * 0, numbered(0) * 0 + 255
    webcams.plug_in(frames=[dark] * 20 + [bright] * 300, modes="YUYV 96x64@10")
    program = """
import corrfd, os, signal
with corrfd.open_source(0) as source:
    frames = iter(source)
    next(frames)
    print("pausing", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
    print(next(frame.image.mean() > 128 for frame in frames if frame.time > 2))
"""
    with start_python(webcams, "-c", program) as process:
        assert process.stdout.readline() == "pausing\n"
        time.sleep(3)
        process.send_signal(signal.SIGCONT)
        assert process.communicate() == ("True\n", "")


def test_the_command_line_tracks_a_face_until_the_camera_is_unplugged(webcams):
    webcam = webcams.plug_in(modes="YUYV 640x480@30")
    with start_python(webcams, "-m", "corrfd", "track", "0") as process:
        first_line = process.stdout.readline()
        webcam.unplug()
        errors = process.communicate()[1]
    assert json.loads(first_line)["faces"]
    assert errors == "corrfd: camera 0 has stopped giving frames: plug it in again\n"
