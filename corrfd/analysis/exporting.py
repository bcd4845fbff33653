"""An analysis in the formats of `corrfd track -o`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.errors import OutputError
from corrfd.export import Record, open_export
from corrfd.sources.stills import Folder, StillImage


def export_analysis(
    analysis: Analysis,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: Callable[[float, str], None] = lambda fraction, text: None,
) -> None:
    """Finish the analysis if need be, and write it. If `progress` raises, no file is left."""
    with open_export(path, analysis.source, overwrite=overwrite) as export:
        analysis.finish(lambda: progress(analysis.progress, "Analysing the remaining frames…"))
        log = analysis.log
        # The log does not hold when a camera's frames arrived.
        from_frames = export.needs_images or analysis.source.read(analysis.first).utc is not None
        for count, (record, image) in enumerate(_read(analysis) if from_frames else _logged(analysis)):
            progress(count / len(log.frames), f"Writing frame {record.frame:,} of {log.stop - 1:,}…")
            events = log.events_at(record.frame) + (
                log.closing_events() if record.frame == log.stop - 1 else []
            )
            export.write(replace(record, faces=log.tracks_at(record.frame), events=events), image)
        if analysis.log is not log:
            raise OutputError(f"cannot write {path}: the saved tracks turned out not to match the video")


def _read(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    for frame in analysis.source.frames(analysis.first):
        yield Record.of(analysis.source.name, frame, ()), frame.image


def _logged(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    source, frames = analysis.source, analysis.log.frames
    files = dict(enumerate(map(str, source.files))) if isinstance(source, Folder | StillImage) else {}
    for index, time, (width, height) in zip(
        *(frames[name].tolist() for name in ("frame", "time", "size")), strict=True
    ):
        yield Record(source.name, index, time, (width, height), (), file=files.get(index)), None
