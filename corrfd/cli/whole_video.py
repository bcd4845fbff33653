"""The ways of `corrfd track` that have all the tracks before they write any."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import closing

from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan
from corrfd.analysis.runner import Runner
from corrfd.cli.output import Results, estimated_frames
from corrfd.cli.progress import ProgressBar
from corrfd.detection.detector import Detector
from corrfd.errors import SourceError
from corrfd.mending.document import Document
from corrfd.mending.exporting import records_of
from corrfd.mending.saved import load_analysis
from corrfd.mending.track_set import TrackSet
from corrfd.settings import Settings
from corrfd.sources import Demo, Frame, SeekableSource, Source, open_source

log = logging.getLogger("corrfd.cli")


class _UnopenedSource(Source):
    """Stands for the video of a saved analysis when that is gone, or lies on the network."""

    def __iter__(self) -> Iterator[Frame]:
        return iter(())


def open_saved(path: str, *, needs_video: bool) -> tuple[Source, TrackSet, Settings]:
    """The source, the edited tracks and the settings of a saved analysis. This never uses the network."""
    saved = load_analysis(path)
    document = Document(saved.log, saved.edits)
    if not saved.complete:
        log.warning(
            "%s has only the first %d frames of its video", path, saved.log.stop, extra={"damage": True}
        )
    if document.unapplied:
        log.warning("%d of the edits in %s do not fit its tracks", len(document.unapplied), path)
    if needs_video and saved.remote:
        raise SourceError(f"{path} names something on the network: open it in the window, which asks first")
    is_here = saved.source not in saved.remote and (saved.source == Demo.NAME or os.path.exists(saved.source))
    if is_here or needs_video:
        return open_source(saved.source), document.tracks, saved.plan.settings
    return (
        _UnopenedSource(saved.source, 1 / document.tracks.frame_seconds),
        document.tracks,
        saved.plan.settings,
    )


def refined_tracks(source: Source, settings: Settings, tracks: TrackSet | None) -> TrackSet:
    """Refine some tracks as the window does. Without any, the source is tracked first."""
    from corrfd.mending.refining import refine

    if not isinstance(source, SeekableSource):
        raise SourceError(
            f"--refine reads a video twice, which {source.name} does not allow: record it first"
        )
    detector = Detector.from_settings(settings)
    with ProgressBar("frames") as progress:
        if tracks is None:
            runner, raw, total = Runner(Plan(settings), detector), TrackLog(), estimated_frames(source)
            for frame in source:
                raw.append(runner.advance(frame))
                progress("Tracking", frame.index + 1, total)
            tracks = TrackSet(raw)
        refined = tracks.copy()
        refine(source, settings, detector, tracks, progress=progress).apply(refined)
    return refined


def replay_tracks(tracks: TrackSet, source: Source, needs_images: bool, stop: threading.Event) -> Results:
    """Yield the record of each frame of a track set, until `stop` is set."""
    with closing(records_of(tracks, source, read_frames=needs_images)) as records:
        for record in records:
            yield record
            if stop.is_set():
                return
