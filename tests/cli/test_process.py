"""The command line as a process: signals, pipes and terminals."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from corrfd.sources import open_source
from servers import PASSWORD, HttpCamera, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, terminals and /dev/full")


@contextmanager
def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen([sys.executable, "-m", "corrfd", *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def camera(scene):
    with HttpCamera() as camera:
        camera.picture = lambda number: scene[0]
        yield camera


@pytest.mark.parametrize("command", [[], ["track"]])
def test_help_loads_no_heavy_library(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "corrfd", *command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"av", "cv2", "numba", "PySide6", "rich", "scipy", "torch"}
    assert command or all(
        f"\n  {name} " in done.stdout for name in ("detect", "track", "cameras", "train", "eval")
    )


def test_a_closed_pipe_ends_quietly():
    with started("track", "demo") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_full_disk_under_standard_output_gets_one_line(photos):
    with open("/dev/full", "w") as full, started("detect", photos, stdout=full) as process:
        assert (
            process.communicate()[1] == "corrfd: cannot write to standard output: No space left on device\n"
        )
        assert process.returncode == 1


def test_ctrl_c_keeps_what_was_written_under_another_name(tmp_path):
    partial = tmp_path / "a.partial.jsonl"
    with started("track", "demo", "--min-face", "12", "-o", tmp_path / "a.jsonl") as process:
        wait_until(lambda: partial.exists() and partial.stat().st_size)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == f"corrfd: what was written is kept in {partial}\n"
    lines = [json.loads(line) for line in partial.read_text().splitlines()]
    assert [line["frame"] for line in lines] == list(range(len(lines)))
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [partial])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_live_source_ends_its_tracks(camera, stop):
    with started("track", camera.url) as process:
        while not (line := json.loads(process.stdout.readline() or pytest.fail(process.stderr.read())))[
            "faces"
        ]:
            pass
        process.send_signal(stop)
        rest = process.stdout.read()
        assert (process.stderr.read(), process.wait()) == ("", 0)
    ended = {event["id"] for event in json.loads(rest.splitlines()[-1])["events"] if event["kind"] == "end"}
    assert ended >= {face["id"] for face in line["faces"]}
    assert line["utc"].endswith("Z")
    assert PASSWORD not in rest


@pytest.mark.parametrize(("trouble", "status"), [("drop", 1), ("stall", 0)])
def test_a_recording_survives_its_camera(camera, tmp_path, trouble, status):
    partial = tmp_path / "a.partial.mp4"
    with started("track", camera.url, "-o", tmp_path / "a.mp4", "--reconnect", "0") as process:
        wait_until(lambda: partial.exists() and partial.stat().st_size)
        getattr(camera, trouble)()
        if trouble == "stall":
            process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert (process.returncode, len(errors.splitlines())) == (status, status)
    assert open_source(tmp_path / "a.mp4").read(0).image.shape == (540, 960, 3)
    assert PASSWORD not in errors


def test_progress_shows_on_a_terminal(tmp_path):
    terminal, other_end = os.openpty()
    shown = b""
    with (
        (tmp_path / "out").open("w") as out,
        started(
            "track", "demo", stderr=other_end, stdout=out, env={**os.environ, "TERM": "xterm"}
        ) as process,
    ):
        os.close(other_end)
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                shown += chunk
        assert process.wait() == 0
    os.close(terminal)
    assert b"frames" in shown
    assert [json.loads(line)["frame"] for line in (tmp_path / "out").read_text().splitlines()] == list(
        range(360)
    )


def test_a_piped_video_is_tracked_like_its_file(corrfd, clip):
    piped = subprocess.run(
        [sys.executable, "-m", "corrfd", "track", "-"],
        input=clip.read_bytes(),
        capture_output=True,
        check=True,
    )
    lines = [json.loads(line) for line in piped.stdout.splitlines()]
    assert (lines, piped.stderr) == ([line | {"source": "-"} for line in corrfd("track", clip).lines], b"")


def test_the_file_behind_standard_input_is_never_replaced(clip, tmp_path):
    video = tmp_path / "a.mp4"
    video.write_bytes(clip.read_bytes())
    with video.open() as file:
        command = [sys.executable, "-m", "corrfd", "track", "-", "-o", video, "--overwrite"]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert (done.returncode, "it is the input" in done.stderr) == (1, True)
