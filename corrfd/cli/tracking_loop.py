"""The loop of `corrfd track`: it reads a source's frames, tracks them, and yields their records."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from corrfd.analysis.runner import OpenTracks, Runner
from corrfd.cli.output import Results
from corrfd.cli.parallel import prefetch
from corrfd.export import Record
from corrfd.images import to_grey
from corrfd.sources import Frame, Source

_PREFETCHED_FRAMES = 2


def track_frames(source: Source, runner: Runner, stop: threading.Event) -> Results:
    """Track a source until it ends or `stop` is set. The last record ends the tracks that are still open."""
    open_tracks = OpenTracks()
    for frame, grey, is_last in _read_frames(source):
        # Only a drawn box needs the colour.
        result = runner.advance(frame if runner.plan.seeds else replace(frame, image=grey))
        tracks, last = result.tracks or [], is_last or stop.is_set()
        events = open_tracks.events_to_write(tracks, result.events, last=last)
        yield Record.of(source.name, frame, tracks, events), frame.image
        if last:
            return


def _read_frames(source: Source) -> Iterator[tuple[Frame, np.ndarray, bool]]:
    """Yield each frame, its grey image, and True if it is known to be the last.

    A file is decoded and made grey on another core. A live source is not read ahead, which would delay it.
    """
    frames = ((frame, to_grey(frame.image)) for frame in source)
    if source.live:
        yield from ((frame, grey, False) for frame, grey in frames)
        return
    with closing(prefetch(frames, _PREFETCHED_FRAMES)) as prefetched:
        for current, following in pairwise(chain(prefetched, [None])):
            assert current is not None
            yield *current, following is None
