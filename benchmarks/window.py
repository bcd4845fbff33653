"""Measure the window: frame rate, latency, stalls, seeks, start-up, the stage, edits, and an hour's memory.

    python benchmarks/window.py DATA/video/clips/four-people-720p.mp4

It needs a display; `xvfb-run -s "-screen 0 1920x1080x24"` gives one. The test videos are cut from the source,
which is the demo unless one is named. Times run until the paint has been handed to the display.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import EVENT, FRAME, TRACK, TrackLog
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box
from corrfd.images import keep_freed_memory
from corrfd.mending.saved import SavedAnalysis
from corrfd.settings import Settings
from corrfd.sources import Frame, SeekableSource, open_source
from corrfd.sources.live import Capture, LiveSource
from corrfd_app.main import keep_interface_responsive
from corrfd_app.models.open_request import OpenRequest
from corrfd_app.models.preferences import Preferences
from corrfd_app.window import Window

SECONDS = 6

# The real command, with a listener on the video's paints.
START_UP_SCRIPT = """
import os, sys, time
from corrfd.cli import main
from corrfd_app.widgets.video import VideoView

paint, seen = VideoView.paintEvent, []
def listen(view, event):
    paint(view, event)
    result = view._session.result
    if not seen or (result and result.tracks):
        seen.append(time.time())
    if len(seen) == 2:
        print(*seen, flush=True)
        os._exit(0)
VideoView.paintEvent = listen
main(["demo"])
"""


def pictures(spec: str, size: tuple[int, int]) -> list[np.ndarray]:
    """Two seconds of a source, there and back, so that they can be repeated without a cut."""
    with open_source(spec) as source:
        there = [cv2.resize(frame.image, size) for frame in islice(source, 60)]
    return there + there[::-1]


def write_video(path: Path, images: list[np.ndarray], fps: int, count: int) -> str:
    """H.264 with the encoder's usual 250 frames between key frames."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast"})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        for image in islice(cycle(images), count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    return str(path)


class ReplayedCamera(LiveSource):
    """A live source that repeats some images at 30 frames a second."""

    def __init__(self, images: list[np.ndarray]) -> None:
        self._images = images
        super().__init__("0", 30)

    def _captures(self) -> Iterator[Capture]:
        for image in cycle(self._images):
            if self._closed.wait(1 / self.fps - time.perf_counter() % (1 / self.fps)):
                return
            yield image.copy


class HourOfVideo(SeekableSource):
    """A seekable source that repeats some images for an hour."""

    frame_count = 3600 * 30

    def __init__(self, images: list[np.ndarray]) -> None:
        super().__init__("hour")
        self._images = images

    def read(self, index: int) -> Frame:
        return Frame(self._images[index % len(self._images)], index, index / self.fps)


class WindowDriver:
    """Works a real window, and times its paints."""

    def __init__(self, folder: Path) -> None:
        store = QSettings(str(folder / "corrfd.ini"), QSettings.Format.IniFormat)
        self.window = Window(Settings(), Preferences(store))
        self.session = self.window.session
        self.painted: FrameResult | None = None
        self.ages: list[float] = []
        self.count = 0
        self.window.video.painted.connect(self._note_paint)
        self.window.show()

    def _note_paint(self) -> None:
        result = self.session.result
        if result and result is not self.painted:
            self.painted, self.count = result, self.count + 1
            if arrived := result.frame.utc:
                QTimer.singleShot(0, lambda: self.ages.append((datetime.now(UTC) - arrived).total_seconds()))

    def until(self, condition: Callable[[], object]) -> list[float]:
        """Run the interface until something holds. Gives the gaps between the ticks of a 2 ms timer."""
        loop, ticks = QEventLoop(), [time.perf_counter()]
        timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), condition() and loop.quit()))
        timer.start()
        loop.exec()
        return np.diff(ticks).tolist()

    def rest(self, seconds: float) -> list[float]:
        """Run the interface for some seconds, and return the gaps as `until` does."""
        end = time.perf_counter() + seconds
        return self.until(lambda: time.perf_counter() > end)

    def open(self, spec: str) -> None:
        """Open a source, and wait for its first tracks."""
        old = self.session.status.source
        self.window.opening.open(spec)
        self.until(
            lambda: (
                self.session.status.source is not old and self.session.result and self.session.result.tracks
            )
        )

    def play(self, name: str) -> None:
        """Print the frame rate, the longest stall and the processor time of what is playing."""
        self.count, started = 0, (time.perf_counter(), time.process_time(), time.thread_time())
        gaps = self.rest(SECONDS)
        wall, cpu, interface = np.subtract(
            (time.perf_counter(), time.process_time(), time.thread_time()), started
        )
        print(
            f"{name}: {self.count / wall:.1f} frames a second; longest stall {1000 * max(gaps):.0f} ms; "
            f"CPU a frame {1000 * cpu / self.count:.1f} ms, interface {1000 * interface / self.count:.1f}"
        )

    def play_file(self, name: str, path: str) -> None:
        """Measure a file's playback, first while it is being analysed and then afterwards."""
        self.open(path)
        self.window.transport.toggle_loop()
        self.play(f"{name}, from opening")
        self.until(lambda: self.session.analysis and self.session.analysis.complete)
        self.play(f"{name}, analysed")

    def seek(self, name: str, indices: list[int], pause: float) -> None:
        """The time to each frame's picture, boxes and surfaces, and to the trackers' working as well."""
        first, whole, cpu = [], [], []
        for index in indices:
            self.rest(pause)
            started, worked = time.perf_counter(), time.process_time()
            self.window.transport.go_to(index)
            self.until(lambda index=index: self.painted.frame.index == index)
            first.append(time.perf_counter() - started)
            cpu.append(time.process_time() - worked)
            if not self.painted.exact:
                self.until(lambda: self.painted.exact)
            whole.append(time.perf_counter() - started)
        print(f"{name}: {spread(first)}; CPU {spread(cpu)}; with the trackers' working {spread(whole)}")


def spread(seconds: list[float]) -> str:
    """The median, the 95th percentile and the maximum of some times, in milliseconds."""
    median, high, worst = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"median {median:.1f} ms, 95% {high:.1f}, worst {worst:.1f}"


def measure_window(spec: str, folder: Path) -> None:
    """Measure playback of a camera and of two videos, and then jumps and steps."""
    small = write_video(folder / "720.mp4", pictures(spec, (1280, 720)), 60, 600)
    large = write_video(folder / "1080.mp4", pictures(spec, (1920, 1080)), 30, 500)
    keep_freed_memory()
    application = QApplication([])
    driver = WindowDriver(folder)
    keep_interface_responsive(driver.window)
    try:
        images = pictures(spec, (640, 480))
        with patch.object(OpenRequest, "open", lambda request, cancel: ReplayedCamera(images)):
            driver.open("0")
        driver.rest(1)
        driver.ages.clear()
        print(
            "video area {}×{} on {}".format(*driver.window.video.size().toTuple(), application.platformName())
        )
        driver.play("640×480 camera at 30")
        print(f"from arrival to paint: {spread(driver.ages)}")
        driver.play_file("720p at 60", small)
        driver.play_file("1080p at 30", large)
        # After a jump the frames behind it are decoded, which competes with a next jump that comes soon.
        for pause in (1.5, 0.3):
            driver.seek(
                f"1080p jump, {pause} s after the last", random.Random(0).sample(range(500), 16), pause
            )
        driver.window.transport.go_to(230)
        driver.rest(2)
        driver.seek("1080p step on", list(range(231, 291)), 0.1)
        driver.seek("1080p step back", list(range(289, 169, -1)), 0.1)
    finally:
        driver.window.shut_down()


def measure_start(folder: Path) -> None:
    """Time the real command until its window shows and until it tracks, first with empty caches."""
    empty = {name: str(folder / name) for name in ("NUMBA_CACHE_DIR", "CORRFD_CACHE", "XDG_CONFIG_HOME")}
    for name in ("very first run", "second run", "third run"):
        started = time.time()
        done = subprocess.run(
            [sys.executable, "-c", START_UP_SCRIPT], env=os.environ | empty, capture_output=True, check=True
        )
        shown, tracked = (float(text) - started for text in done.stdout.split())
        print(f"{name}: window after {shown:.2f} s, first tracked frame after {tracked:.2f} s")


def measure_hour(spec: str) -> None:
    """Analyse an hour of video, and print the memory that it takes."""
    analysis = Analysis(HourOfVideo(pictures(spec, (640, 360))), Plan())
    analysis.finish()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(
        f"an hour at 640×360: peak memory {peak} MB; checkpoints {analysis.checkpoints.nbytes >> 20} MB, "
        f"{analysis.checkpoints.spacing:.2f} s of work apart; {len(analysis.log.tracks):,} boxes"
    )


def measure_stage(spec: str, folder: Path) -> None:
    """Measure the stage's scenes on a camera of 640×480, the first in relief too, and changes of model."""
    keep_freed_memory()
    application = QApplication([])
    driver = WindowDriver(folder)
    window = driver.window
    keep_interface_responsive(window)
    with patch.object(OpenRequest, "open", lambda *_: ReplayedCamera(pictures(spec, (640, 480)))):
        driver.open("0")
    window.action_set["stage"].trigger()
    window.video.painted.disconnect()
    show, last_state = window.staging.stage.show, None

    def count_new_states() -> None:
        nonlocal last_state
        driver.count, last_state = driver.count + (show.state is not last_state), show.state

    window.staging.stage.screen.painted.connect(count_new_states)
    print("The stage at {}×{}".format(*window.screen().size().toTuple()))
    for number, scene in [*enumerate(show.scenes), (0, show.scenes[0])]:
        show.go_to(number)
        driver.until(lambda: not show.message and "Preparing" not in str(getattr(show.state, "entries", "")))
        driver.rest(1)
        driver.play(scene.title + ", in relief" * getattr(scene, "relief", False))
        show.scenes[0].relief = True
    show.go_to(0)
    for model in ("teli", "popovici", "faces"):
        times = [time.perf_counter()]
        listener = driver.session.frame_changed.connect(lambda times=times: times.append(time.perf_counter()))
        window.models.choose(model)
        driver.until(lambda model=model: driver.session.result.plan.settings.model == model)
        driver.rest(0.5)
        driver.session.disconnect(listener)
        print(f"changing to {model}: longest gap between frames {1000 * np.diff(times).max():.0f} ms")
    window.shut_down()
    application.quit()


def thousand_tracks() -> TrackLog:
    """An hour in which 1,000 people each cross the frame in 20 s, and are hidden for a moment on the way."""
    frames = np.zeros(HourOfVideo.frame_count, FRAME)
    frames["frame"], frames["size"] = np.arange(len(frames)), (640, 360)
    frames["time"] = frames["frame"] / 30
    ids, steps = np.arange(1, 1001)[:, None], np.r_[0:300, 320:600]
    tracks, events = np.zeros((1000, len(steps)), TRACK), np.zeros((1000, 4), EVENT)
    tracks["frame"], tracks["id"], tracks["psr"], tracks["score"] = 107 * ids + steps, ids, 15, 0.9
    tracks["box"] = np.stack(np.broadcast_arrays(steps, 50 * (ids % 7), 40, 48), axis=-1)
    events["frame"], events["id"], events["kind"] = 107 * ids + [0, 300, 320, 600], ids, range(4)
    return TrackLog(
        frames, *(rows.ravel()[rows["frame"].ravel().argsort(kind="stable")] for rows in (tracks, events))
    )


def measure_edits(spec: str, folder: Path) -> None:
    """Time each kind of edit, until the video, the timeline and the list of tracks have all been painted."""
    application = QApplication.instance() or QApplication([])
    driver, saved = (
        WindowDriver(folder),
        SavedAnalysis("hour", Plan(), thousand_tracks(), True, position=54_000),
    )
    window, session, mending = driver.window, driver.session, driver.window.mending
    keep_interface_responsive(window)
    edits = {
        "name": lambda: mending.rename("Ada"),
        "move": lambda: mending.set_box(mending.selected(), Box(9, 9, 40, 48)),
        "split": mending.split,
        "merge": lambda: mending.merge(session.editor.tracks[900]),
        "swap": lambda: mending.swap(session.editor.tracks[501]),
        "delete": mending.delete,
        "ignore an area": lambda: mending.ignore(Box(0, 0, 640, 50)),
    }

    def timed(action: Callable[[], None]) -> tuple[float, float]:
        started = time.perf_counter(), time.thread_time()
        action()
        for panel in (window.docks.timeline, window.docks.tracks):
            panel.refresh()
        application.processEvents()
        return time.perf_counter() - started[0], time.thread_time() - started[1]

    source = HourOfVideo(pictures(spec, (640, 360)))
    try:
        with (
            patch.object(OpenRequest, "open", lambda *_: source),
            patch.object(Analysis, "start", lambda _: None),
        ):
            session.open(OpenRequest("hour", saved=saved))
            window.docks.reveal(window.docks.tracks)
            driver.until(lambda: session.result and len(session.editor.tracks))
            for name, edit in edits.items():
                times = []
                for _ in range(5):
                    window.display.pick_track(502)
                    driver.rest(0.1)
                    times += [timed(edit), timed(session.editor.undo)]
                wall, cpu = zip(*times, strict=True)
                print(f"{name}: {spread(wall[::2])}; CPU {spread(cpu[::2])}; undo: CPU {spread(cpu[1::2])}")
    finally:
        window.shut_down()


def main() -> None:
    """Run the measurements that the command line asks for."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", nargs="?", default="demo")
    parser.add_argument(
        "--only",
        choices=["window", "stage", "start", "edits", "hour"],
        help="the stage, the edits and the hour run only if named here",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only in (None, "start"):
            measure_start(Path(folder))
        if arguments.only in (None, "window"):
            measure_window(arguments.source, Path(folder))
        if arguments.only == "stage":
            measure_stage(arguments.source, Path(folder))
        if arguments.only == "edits":
            measure_edits(arguments.source, Path(folder))
        if arguments.only == "hour":
            measure_hour(arguments.source)


if __name__ == "__main__":
    main()
