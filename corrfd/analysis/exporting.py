"""Exporting an analysis in the formats of `corrfd track -o`."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.errors import OutputError
from corrfd.export import Record, open_export
from corrfd.progress import ProgressCallback, no_progress


def export_analysis(
    analysis: Analysis,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: ProgressCallback = no_progress,
) -> None:
    """Finish the analysis if need be, and write it in the format that the extension of `path` names.

    Raises `OutputError` if the file cannot be written, or exists and `overwrite` is false. No file is left
    after an error, or if `progress` raises an exception to cancel the export.
    """
    with open_export(path, analysis.source, overwrite=overwrite) as export:
        analysis.finish(
            lambda: progress("Analysing the remaining frames…", analysis.reached, analysis.last + 1)
        )
        log = analysis.log
        # The log has neither the images nor the times at which a camera's frames arrived.
        from_frames = export.needs_images or analysis.source.read(analysis.first).utc is not None
        for count, (record, image) in enumerate(
            _records_from_source(analysis) if from_frames else _records_from_log(analysis)
        ):
            progress(f"Writing frame {record.frame:,} of {log.stop - 1:,}…", count, len(log.frames))
            events = log.events_at(record.frame) + (
                log.closing_events() if record.frame == log.stop - 1 else []
            )
            export.write(replace(record, faces=log.tracks_at(record.frame), events=events), image)
        if analysis.log is not log:
            raise OutputError(f"cannot write {path}: the saved tracks turned out not to match the video")


def _records_from_source(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    """A record without tracks for each frame, and its image. This decodes the whole source."""
    for frame in analysis.source.frames(analysis.first):
        yield Record.of(analysis.source.name, frame, ()), frame.image


def _records_from_log(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    """The same records without images, made from the log alone."""
    source, frames = analysis.source, analysis.log.frames
    for index, time, (width, height) in zip(
        *(frames[name].tolist() for name in ("frame", "time", "size")), strict=True
    ):
        yield Record(source.name, index, time, (width, height), (), file=source.file_of(index)), None
