"""Exporting an analysis in the formats of `corrfd track -o`."""

import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.runner import OpenTracks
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
        analysis.finish(progress=progress)
        log = analysis.log
        # The log has neither the images nor the times at which a camera's frames arrived.
        from_frames = export.needs_images or analysis.source.read(analysis.first).utc is not None
        records = _records_from_source(analysis) if from_frames else _records_from_log(analysis)
        open_tracks, last = OpenTracks(), log.stop - 1
        for count, (record, image) in enumerate(records):
            index, tracks = record.frame, log.tracks_at(record.frame)
            progress(f"Writing frame {index:,} of {last:,}", count, len(log.frames))
            events = open_tracks.events_to_write(tracks, log.events_at(index), last=index == last)
            export.write(replace(record, faces=tracks, events=events), image)


def _records_from_source(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    """A record without tracks for each frame, and its image. This decodes the whole source."""
    for frame in analysis.source.frames(analysis.first):
        yield Record.of(analysis.source.name, frame, ()), frame.image


def _records_from_log(analysis: Analysis) -> Iterator[tuple[Record, np.ndarray | None]]:
    """The same records without images, made from the log alone."""
    source, frames = analysis.source, analysis.log.frames
    columns = (frames[name].tolist() for name in ("frame", "time", "size"))
    for index, time, (width, height) in zip(*columns, strict=True):
        file, page = source.file_and_page(index)
        yield Record(source.name, index, time, (width, height), (), file=file, page=page), None
