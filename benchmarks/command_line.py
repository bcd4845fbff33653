"""Time the command line as a user meets it: start-up, throughput, memory, seeking and export.

    python benchmarks/command_line.py DATA/video/clips/four-people-720p.mp4 [PART...]

It prints a Markdown table. Everything runs on two cores, by the wall clock, so use a quiet Linux machine.
The other inputs are made from the clip, in a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import NamedTuple

import av
import click
import cv2
import numpy as np

from corrfd import FaceTracker
from corrfd.sources import SeekableSource, open_source

CORRFD = [sys.executable, "-m", "corrfd"]
Rows = Iterator[tuple[str, str]]


class Run(NamedTuple):
    first_line: float
    """Seconds from the start of the process."""
    rate: float
    """Lines a second, from the first to the last."""
    megabytes: list[float]
    """The peak of resident memory so far, at every hundredth line."""


def run(*arguments: object) -> Run:
    started, times, megabytes = perf_counter(), [], []
    with subprocess.Popen([*CORRFD, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        for number, _ in enumerate(process.stdout or ()):
            times.append(perf_counter())
            status = Path(f"/proc/{process.pid}/status").read_text() if number % 100 == 0 else ""
            if "VmHWM:" in status:
                megabytes.append(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
    if process.returncode:
        sys.exit(f"corrfd {arguments} failed")
    return Run(times[0] - started, (len(times) - 1) / max(times[-1] - times[0], 1e-9), megabytes)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = perf_counter()
    work(*arguments)
    return perf_counter() - started


def quietly(*arguments: object) -> None:
    subprocess.run([*CORRFD, *map(str, arguments)], check=True, capture_output=True)


@cache
def resized(clip: Path, width: int, height: int) -> Path:
    """The clip at another size, as x264 makes it by default: B-frames, and 250 frames from key to key."""
    path = Path(f"{height}p.mp4")
    with open_source(clip) as source, av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=width, height=height)
        stream.thread_type = "AUTO"
        for frame in source:
            image = np.asarray(cv2.resize(frame.image, (width, height)), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    return path


def looped(video: Path, frames: int) -> Path:
    """A video repeated, without encoding it again, until it has at least this many frames."""
    path = Path("looped.mp4")
    with av.open(video) as source, av.open(path, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        for repeat in range(-(-frames // original.frames)):
            source.seek(0)
            shift = repeat * (original.duration or 0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)
    return path


def start(clip: Path) -> Rows:
    yield "`corrfd --help`", f"{median(seconds(quietly, '--help') for _ in range(7)):.2f} s"
    yield "first line of `corrfd track`", f"{median(run('track', clip).first_line for _ in range(3)):.2f} s"


def throughput(clip: Path) -> Rows:
    def alone() -> tuple[float, float]:
        tracker, engine, count = FaceTracker(), 0.0, 0
        with open_source(clip) as source:
            decoding = seconds(lambda: sum(1 for _ in source))
            for frame in source:
                engine += seconds(tracker.update, frame.image, frame.time)
                count += 1
        return count / decoding, count / engine

    rates = np.median([(*alone(), run("track", clip).rate) for _ in range(5)], axis=0)
    yield "decoding alone", f"{rates[0]:.0f} frames/s"
    yield "the engine alone", f"{rates[1]:.0f} frames/s"
    yield (
        "`corrfd track`",
        f"{rates[2]:.0f} frames/s, {rates[2] / rates[:2].min():.0%} of the slower of those",
    )


def batch(clip: Path) -> Rows:
    Path("photos").mkdir()
    images = [frame.image for frame in islice(open_source(clip), 20)]
    sizes = np.random.default_rng(0).uniform(0.25, 1.25, 1000)
    for number, (image, size) in enumerate(zip(cycle(images), sizes)):
        cv2.imwrite(f"photos/{number}.jpg", cv2.resize(image, None, fx=size, fy=size))
    one, two = (run("detect", "photos", "--jobs", jobs).rate for jobs in (1, 2))
    yield "`corrfd detect` on 1,000 photos of different sizes", f"{one:.0f} a second; {two:.0f} with two jobs"
    cv2.imwrite("large.jpg", cv2.resize(images[0], (6000, 4000)))
    yield (
        "`corrfd detect` on a 24-megapixel photo, with start-up",
        f"{run('detect', 'large.jpg').first_line:.1f} s",
    )


def export(clip: Path) -> Rows:
    for suffix in ("jsonl", "csv", "txt", "json", "mp4"):
        yield (
            f"`corrfd track -o out.{suffix}`, with start-up",
            f"{seconds(quietly, 'track', clip, '-o', f'out.{suffix}'):.1f} s",
        )


def seeking(clip: Path) -> Rows:
    with open_source(resized(clip, 1920, 1080)) as video:
        assert isinstance(video, SeekableSource)
        count = video.frame_count or 0
        steps = []
        for index in range(count - 1, max(count - 300, 0), -1):  # as fast as a held key repeats
            steps.append(seconds(video.read, index))
            sleep(max(1 / 30 - steps[-1], 0))
        jumps = [
            seconds(video.read, int(index)) for index in np.random.default_rng(0).integers(count, size=40)
        ]
    for name, times in (("a step back at 1080p", steps[1:]), ("a jump at 1080p", jumps)):
        middle, high, worst = 1000 * np.percentile(times, (50, 95, 100))
        yield name, f"median {middle:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms"


def memory(clip: Path) -> Rows:
    yield (
        "memory of `corrfd track` at 1080p",
        f"{run('track', resized(clip, 1920, 1080)).megabytes[-1]:.0f} MB",
    )
    peaks = run("track", looped(resized(clip, 480, 270), 100_000), "--min-face", 24).megabytes
    yield "memory at 480×270, after 5,000 and 100,000 frames", f"{peaks[50]:.0f} MB and {peaks[999]:.0f} MB"


PARTS = {part.__name__: part for part in (start, throughput, batch, export, seeking, memory)}


@click.command(help=__doc__)
@click.argument("clip", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(clip: Path, parts: tuple[str, ...]) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    cv2.setNumThreads(1)
    quietly("track", clip)  # compiles the kernels and plans the transforms, if this is the first run
    print("| Work | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in parts or PARTS:
            for work, measured in PARTS[name](clip):
                print(f"| {work} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
