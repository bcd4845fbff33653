"""The loops behind `track` and `detect`: from sources, through the engine, to records."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from corrfd.boxes import Box
from corrfd.cli.overlap import ahead, in_parallel, usable_cores
from corrfd.cli.results import Results
from corrfd.cli.status import say
from corrfd.detection.detector import Detector
from corrfd.errors import CorrfdError, InputError, SourceError
from corrfd.export import Record
from corrfd.images import to_grey
from corrfd.settings import Settings
from corrfd.sources import Frame, Source, open_source, read_image
from corrfd.sources.image_files import image_kind
from corrfd.sources.stills import Folder

if TYPE_CHECKING:
    from corrfd.tracking.face_tracker import FaceTracker

_FRAMES_AHEAD = 2
_MOST_WORKERS = 8  # beyond this they wait for Python's lock

Job = Callable[[], tuple[Record, np.ndarray] | CorrfdError]


def tracked(source: Source, tracker: "FaceTracker", box: Box | None, stop: threading.Event) -> Results:
    """Track a source. The tracks that are still open end on the last frame's record."""
    for count, (frame, grey, last) in enumerate(_prepared(source)):
        tracker.update(grey, frame.time)
        if box and count == 0:
            tracker.follow(grey, box)
        tracks, events = list(tracker.tracks), list(tracker.events)
        last = last or stop.is_set()
        if last:
            events += tracker.finish()
        yield Record.of(source.name, frame, tracks, events), frame.image
        if last:
            return


def _prepared(source: Source) -> Iterator[tuple[Frame, np.ndarray, bool]]:
    """Each frame, its grey, and whether it is known to be the last. A file is read ahead on another core."""
    frames = ((frame, to_grey(frame.image)) for frame in source)
    if source.live:
        yield from ((*pair, False) for pair in frames)
        return
    with closing(ahead(frames, _FRAMES_AHEAD)) as ready:
        pair = next(ready, None)
        while pair:
            following = next(ready, None)
            yield *pair, following is None
            pair = following


class Batch:
    """Detects on several frames at once. Photos are also decoded at once; a video is decoded ahead."""

    def __init__(self, settings: Settings, workers: int | None) -> None:
        self.problems: list[str] = []
        self._detector = Detector.from_settings(settings)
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
