import gc
import os
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from corrfd.errors import SourceError
from corrfd.sources import SeekableSource, open_source
from media import number_of, numbered, write_video

B_FRAMES = {"options": {"x264-params": "bframes=3:b-adapt=0"}}
STREAMED = {
    "a.mkv": B_FRAMES,
    "a.ts": B_FRAMES,
    "a.h264": B_FRAMES,
    "a.avi": B_FRAMES,
    "a.y4m": {"codec": "rawvideo"},
    "a.mjpeg": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
}


@pytest.fixture
def pipe(monkeypatch):
    """A function that sends bytes to standard input, and then closes it unless told otherwise."""
    reading, writing = os.pipe()
    with ExitStack() as stack:
        writer = stack.enter_context(open(writing, "wb", buffering=0))

        def write(content, end):
            with suppress(BrokenPipeError):
                writer.write(content)
            if end:
                writer.close()

        monkeypatch.setattr(sys, "stdin", stack.enter_context(open(reading)))
        yield lambda content, end=True: threading.Thread(target=write, args=[content, end]).start()


@pytest.mark.parametrize("name", [*STREAMED, "a.mp4"])
def test_a_piped_video_gives_every_frame_at_its_time(tmp_path, pipe, name):
    pipe(write_video(tmp_path / name, 60, **STREAMED.get(name, {})).read_bytes())
    with open_source("-") as source:
        frames = list(source)
    assert [(frame.index, number_of(frame.image)) for frame in frames] == [(n, n) for n in range(60)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 25, abs=1e-3)
    assert (source.name, source.live, source.problems) == ("-", False, [])


@pytest.mark.parametrize("name", ["a.ts", "a.y4m", "a.mjpeg", "fragments.mp4"])
def test_frames_come_before_the_pipe_ends(tmp_path, pipe, name):
    pipe(write_video(tmp_path / name, 400, **STREAMED[name]).read_bytes(), end=False)
    with open_source("-") as source:
        assert [number_of(frame.image) for frame in islice(source, 350)] == list(range(350))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_a_piped_picture_is_the_same_as_its_file_and_leaves_no_copy(tmp_path, pipe, monkeypatch, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered(7)).save(tmp_path / name, exif=exif)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipe((tmp_path / name).read_bytes())
    [frame], [expected] = open_source("-"), open_source(tmp_path / name)
    assert np.array_equal(frame.image, expected.image)
    gc.collect()
    assert (frame.file, os.listdir(tmp_path)) == (None, [name])


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_a_read_from_a_silent_pipe(tmp_path, pipe):
    pipe(write_video(tmp_path / "a.y4m", 60, "rawvideo").read_bytes(), end=False)
    with open_source("-") as source:
        frames = iter(source)
        assert len(list(islice(frames, 60))) == 60
        threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            next(frames)


def test_a_redirected_file_can_be_read_in_any_order(tmp_path, monkeypatch):
    with write_video(tmp_path / "a.mkv", 30).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        with open_source("-") as source:
            assert isinstance(source, SeekableSource)
            assert number_of(source.read(20).image) == 20


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "is empty"), (b"words\n" * 400, "is not a video"), (b"\xff\xd8\xff\0", "")]
)
def test_anything_else_is_refused(pipe, content, message):
    pipe(content)
    with pytest.raises(SourceError, match=f"^standard input {message}"):
        open_source("-")
