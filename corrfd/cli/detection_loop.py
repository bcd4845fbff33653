"""The loop of `corrfd detect`: it searches several photos or frames at once, and yields their records.

Photos are decoded by the workers, in parallel. A video can only be decoded in order, so one thread does that.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from corrfd.cli.output import Results
from corrfd.cli.parallel import parallel_map, usable_cores
from corrfd.detection.detector import Detector
from corrfd.errors import CorrfdError, InputError, SourceError
from corrfd.export import Record
from corrfd.sources import Frame, Source, open_source, read_image
from corrfd.sources.image_files import image_kind
from corrfd.sources.stills import Folder
from corrfd.sources.unseekable import STANDARD_INPUT

_MAX_DEFAULT_WORKERS = 8  # any more would only wait for Python's global lock

log = logging.getLogger("corrfd.cli")


class FrameJob(NamedTuple):
    """A frame for a worker to search."""

    source_name: str
    frame: Frame | Callable[[], Frame]
    """The frame, or a function that decodes it."""


def jobs_of_source(source: Source) -> Iterator[FrameJob]:
    """Yield a job for each frame of a source that is open."""
    if not isinstance(source, Folder):
        yield from (FrameJob(source.name, frame) for frame in source)
        return
    for index in range(source.frame_count):
        if source.file_and_page(index)[1] is None:
            yield FrameJob(source.name, partial(source.read, index))
        elif frame := source.read_or_report(index):  # the pages of an animation are decoded in order too
            yield FrameJob(source.name, frame)


def jobs_of_sources(specs: Iterable[str], *, recursive: bool) -> Iterator[FrameJob | CorrfdError]:
    """Open each source in turn, and yield its jobs. A source that cannot be read yields its error instead."""
    for spec in specs:
        try:
            if spec != STANDARD_INPUT and os.path.isfile(spec) and image_kind(spec) == "still":
                yield FrameJob(spec, partial(_read_photo, spec))
                continue
            with open_source(spec, recursive=recursive) as source:
                if source.live:
                    raise SourceError(f"{source.name} is live and has no end, so it must be the only source")
                yield from jobs_of_source(source)
        except CorrfdError as error:
            yield error


def detect_frames(
    jobs: Iterable[FrameJob | CorrfdError], detector: Detector, workers: int | None, stop: threading.Event
) -> Results:
    """Run the jobs until they end or `stop` is set. Each that fails is logged as damage, in its turn."""
    workers = workers or min(usable_cores(), _MAX_DEFAULT_WORKERS)
    with closing(parallel_map(partial(_run_job, detector), jobs, workers)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, CorrfdError):
                log.warning("%s", outcome, extra={"damage": True})
            else:
                yield outcome
            if stop.is_set():
                return


def _read_photo(path: str) -> Frame:
    return Frame(read_image(path), 0, 0.0, file=path)


def _run_job(detector: Detector, job: FrameJob | CorrfdError) -> tuple[Record, np.ndarray] | CorrfdError:
    """Search one frame. An error about one photo is returned, so that the others are still searched."""
    if isinstance(job, CorrfdError):
        return job
    try:
        frame = job.frame() if callable(job.frame) else job.frame
    except CorrfdError as error:
        return error
    try:
        return Record.of(job.source_name, frame, detector.detect(frame.image), None), frame.image
    except InputError as error:  # such as a region that lies outside the frame
        if frame.file is None:
            raise
        return InputError(f"{frame.file}: {error}")
