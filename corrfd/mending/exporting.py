"""Exporting a track set, in the formats of `corrfd track`."""

import os
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from corrfd.analysis.runner import OpenTracks
from corrfd.errors import SourceError
from corrfd.export import Export, Record, open_export
from corrfd.export.crops import CropFolder
from corrfd.export.lines import format_csv
from corrfd.export.track_table import TrackTable
from corrfd.mending.track_set import TrackSet
from corrfd.progress import ProgressCallback, no_progress
from corrfd.sources import SeekableSource, Source


def records_of(
    tracks: TrackSet, source: Source, *, read_frames: bool
) -> Generator[tuple[Record, np.ndarray | None], None, None]:
    """Yield the record of each analysed frame. The last one ends the tracks that are still open.

    With `read_frames`, the source is decoded. That gives each record its image, and the time at which a
    camera's frame arrived.
    """
    open_tracks, last = OpenTracks(), tracks.log.stop - 1
    for record, image in _decoded(tracks, source) if read_frames else _logged(tracks, source):
        faces, events = tracks.tracks_at(record.frame), tracks.events_at(record.frame)
        events = open_tracks.events_to_write(faces, events, last=record.frame == last)
        yield replace(record, faces=faces, events=events), image


def write_tracks(
    tracks: TrackSet,
    source: SeekableSource,
    output: Export | TrackTable | CropFolder,
    *,
    progress: ProgressCallback = no_progress,
) -> None:
    """Write every frame to an output, and finish it. `progress` may raise an exception to abandon it."""
    frames = tracks.log.frames["frame"]
    with output:
        from_camera = len(frames) > 0 and source.read(int(frames[0])).utc is not None
        records = records_of(tracks, source, read_frames=output.needs_images or from_camera)
        for count, (record, image) in enumerate(records):
            progress(f"Writing frame {record.frame:,} of {frames[-1]:,}", count, len(frames))
            output.write(record, image)


def export_tracks(
    tracks: TrackSet,
    source: SeekableSource,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: ProgressCallback = no_progress,
) -> None:
    """Write the tracks in the format that the extension of `path` names, or raise `OutputError`."""
    export = open_export(path, source, overwrite=overwrite, names=tracks.has_names)
    write_tracks(tracks, source, export, progress=progress)


def write_training_labels(tracks: TrackSet, path: Path, *, drawn_are_faces: bool) -> None:
    """Write the tracks as MOTChallenge ground truth, for `train_for_camera`.

    A drawn track that may not be a face is marked to be ignored. So is a dot in each frame without a box,
    because training passes over frames that have no row, and would not learn from a deleted false alarm.
    """
    rows = [
        (frame + 1, track.id, x + 1, y + 1, w, h, int(track.is_face or drawn_are_faces))
        for track in tracks.values()
        for frame, (x, y, w, h) in zip(
            track.frames.tolist(), track.rows["box"].round(2).tolist(), strict=True
        )
    ]
    empty = set((tracks.log.frames["frame"] + 1).tolist()) - {row[0] for row in rows}
    path.write_text(format_csv(sorted(rows + [(frame, 0, 1, 1, 1, 1, 0) for frame in empty])))


def _decoded(tracks: TrackSet, source: Source) -> Iterator[tuple[Record, np.ndarray | None]]:
    """A record without tracks for each analysed frame, and its image."""
    assert isinstance(source, SeekableSource)
    if not tracks.log.stop:
        return
    for frame in source.frames(int(tracks.log.frames["frame"][0])):
        yield Record.of(source.name, frame, ()), frame.image
        if frame.index + 1 >= tracks.log.stop:
            return
    raise SourceError(f"{source.name} ends before frame {tracks.log.stop - 1:,}, where the tracks do")


def _logged(tracks: TrackSet, source: Source) -> Iterator[tuple[Record, np.ndarray | None]]:
    """The same records without images, made from the log alone."""
    columns = (tracks.log.frames[name].tolist() for name in ("frame", "time", "size"))
    for index, time, (width, height) in zip(*columns, strict=True):
        file, page = source.file_and_page(index) if isinstance(source, SeekableSource) else (None, None)
        yield Record(source.name, index, time, (width, height), (), file=file, page=page), None
