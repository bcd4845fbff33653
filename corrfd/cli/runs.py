"""The loops behind `track` and `detect`: from sources, through the engine, to records."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

import corrfd
from corrfd.boxes import Box
from corrfd.cli.overlap import ahead, in_parallel, usable_cores
from corrfd.cli.results import Results
from corrfd.cli.status import say
from corrfd.errors import CorrfdError, InputError, SourceError
from corrfd.export import Record
from corrfd.settings import Settings
from corrfd.sources import Frame, Source, open_source, read_image
from corrfd.sources.image_files import image_kind
from corrfd.sources.stills import Folder

_FRAMES_AHEAD = 4
_MOST_WORKERS = 8  # beyond this they wait for Python's lock

Job = Callable[[], tuple[Record, np.ndarray] | CorrfdError]


def tracked(source: Source, settings: Settings, box: Box | None, stop: threading.Event) -> Results:
    """Track a source. The tracks that are still open end on the last frame's record."""
    tracker = corrfd.FaceTracker.from_settings(settings, detector=box is None)
    for count, (frame, last) in enumerate(_marking_last(source)):
        tracker.update(frame.image, frame.time)
        if box and count == 0:
            tracker.follow(frame.image, box)
        tracks, events = list(tracker.tracks), list(tracker.events)
        last = last or stop.is_set()
        yield (
            Record.of(source.name, frame, tracks, events + tracker.finish() if last else events),
            frame.image,
        )
        if last:
            return


def _marking_last(source: Source) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is known to be the last. A file is decoded ahead on another core."""
    if source.live:
        yield from ((frame, False) for frame in source)
        return
    with closing(ahead(source, _FRAMES_AHEAD)) as frames:
        frame = next(frames, None)
        while frame:
            following = next(frames, None)
            yield frame, following is None
            frame = following


class Batch:
    """Detects on several frames at once. Photos are also decoded at once; a video is decoded ahead."""

    def __init__(self, settings: Settings, workers: int | None) -> None:
        self.problems: list[str] = []
        self._detector = corrfd.Detector.from_settings(settings)
        self._workers = workers or min(usable_cores(), _MOST_WORKERS)

    def one(self, source: Source, stop: threading.Event) -> Results:
        return self._run(self._jobs(source), 1 if source.live else self._workers, stop)

    def several(self, specs: Sequence[str], stop: threading.Event) -> Results:
        return self._run((job for spec in specs for job in self._opening(spec)), self._workers, stop)

    def _run(self, jobs: Iterable[Job], workers: int, stop: threading.Event) -> Results:
        with closing(in_parallel(jobs, workers)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, CorrfdError):
                    self.problems.append(str(outcome))
                    say(str(outcome))
                else:
                    yield outcome
                if stop.is_set():
                    return

    def _opening(self, spec: str) -> Iterator[Job]:
        try:
            if os.path.isfile(spec) and image_kind(spec) == "still":
                yield partial(self._photo, spec, lambda: Frame(read_image(spec), 0, 0.0, file=spec))
                return
            with open_source(spec) as source:
                if source.live:
                    raise SourceError(f"{source.name} is live and has no end, so it must be the only source")
                yield from self._jobs(source)
        except CorrfdError as error:
            yield partial(_same, error)

    def _jobs(self, source: Source) -> Iterator[Job]:
        if isinstance(source, Folder):
            for index in range(source.frame_count):
                yield partial(self._photo, source.name, partial(source.read, index))
        else:
            for frame in source:
                yield partial(self._detect, source.name, frame)
            self.problems += source.problems

    def _detect(self, name: str, frame: Frame) -> tuple[Record, np.ndarray]:
        return Record.of(name, frame, self._detector.detect(frame.image), None), frame.image

    def _photo(self, name: str, read: Callable[[], Frame]) -> tuple[Record, np.ndarray] | CorrfdError:
        try:
            frame = read()
        except CorrfdError as error:
            return error
        try:
            return self._detect(name, frame)
        except InputError as error:
            return InputError(f"{frame.file}: {error}")


def _same(error: CorrfdError) -> CorrfdError:
    return error
