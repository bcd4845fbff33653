"""Refine, which uses later frames to improve earlier ones, as the engine cannot."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from corrfd.analysis.log import TRACK
from corrfd.appearance.descriptor import SURELY_DIFFERENT
from corrfd.boxes import iou
from corrfd.detection.detector import Detector
from corrfd.mending.appearances import Appearances
from corrfd.mending.edits import Anchor, Delete, EditError, Merge, Refine, SetBoxes, Split, Step
from corrfd.mending.extending import Extender
from corrfd.mending.matching import SURE, find_matches
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.progress import ProgressCallback, no_progress
from corrfd.settings import Settings
from corrfd.sources import SeekableSource

_MAX_GAP_SECONDS = 0.5
_MIN_GAP_IOU = 0.1
_FLICKER_SECONDS = 0.25


def refine(
    source: SeekableSource,
    settings: Settings,
    detector: Detector,
    tracks: TrackSet,
    *,
    progress: ProgressCallback = no_progress,
) -> Refine:
    """Return the edit that refines the tracks of a whole video. It reads the video once.

    It splits sure changes of person, extends tracks, joins sure matches, fills gaps and drops flickers. Which
    boxes make one person is left as it is for the tracks that have been edited or named.
    """
    appearances, extender = Appearances(), Extender(tracks, settings, detector.model)
    wanted = appearances.wanted(tracks)
    for frame in source.frames():
        if frame.index >= tracks.log.stop:
            break
        progress("Refining", frame.index, tracks.log.stop)
        extender.add(frame)
        if frame.index in wanted:
            appearances.add(frame, wanted[frame.index])

    settled = {track.id for track in tracks.values() if track.name or track.events is not None}
    refined, steps = tracks.copy(), []
    # Each stage is a generator, and sees the tracks with all earlier steps made.
    for stage in (
        _splits(refined, appearances, settled),
        extender.edits,
        _joins(refined, appearances, settled, progress),
        _gap_fills(refined),
        _flickers(refined, settled),
    ):
        for step in stage:
            with suppress(EditError):  # such as a join of two lookalikes who show at the same time
                step.apply(refined)
                steps.append(step)
    return Refine(tuple(steps))


def _splits(tracks: TrackSet, appearances: Appearances, settled: set[int]) -> Iterator[Step]:
    waiting = [id for id in tracks if id not in settled]
    while waiting:
        track = tracks[waiting.pop()]
        change = appearances.likeliest_change(tracks, track)
        if change and change[0] < SURELY_DIFFERENT:
            yield (split := Split.of(tracks, track, change[1]))
            waiting += [track.id, split.new_id]


def _joins(
    tracks: TrackSet, appearances: Appearances, settled: set[int], progress: ProgressCallback
) -> Iterator[Step]:
    for strength, one, other in find_matches(tracks, appearances, progress=progress):
        if strength >= SURE and settled.isdisjoint((one.id, other.id)):
            yield Merge(Anchor.of(one), Anchor.of(other))


def _gap_fills(tracks: TrackSet) -> Iterator[Step]:
    """Interpolate across each short gap whose ends are near each other, where no track is in the way."""
    for track in list(tracks.values()):
        fills = []
        for (_, last), (first, _) in pairwise(track.runs.tolist()):
            ends = np.concatenate([track.at(last), track.at(first)])
            if (
                tracks.time(first) - tracks.time(last) <= _MAX_GAP_SECONDS
                and iou(*ends["box"]).item() >= _MIN_GAP_IOU
                and not tracks.has_cut(last, first)
            ):
                fills += [row for row in _interpolated(ends) if _is_free(tracks, row)]
        if fills:
            yield SetBoxes(Anchor.of(track), np.array(fills, TRACK))


def _interpolated(ends: np.ndarray) -> np.ndarray:
    """The rows of the frames between two rows."""
    last, first = ends["frame"]
    rows = np.zeros(first - last - 1, TRACK)
    rows["frame"], rows["origin"], rows["score"] = (
        np.arange(last + 1, first),
        ends["origin"][0],
        ends["score"].min(),
    )
    share = (rows["frame"][:, None] - last) / (first - last)
    for column in ("box", "eyes"):
        rows[column] = (1 - share) * ends[column][0] + share * ends[column][1]
    return rows


def _is_free(tracks: TrackSet, row: np.void) -> bool:
    return iou(row["box"], [track.box for track in tracks.tracks_at(int(row["frame"]))]).max(initial=0) < 0.5


def _flickers(tracks: TrackSet, settled: set[int]) -> Iterator[Step]:
    for track in list(tracks.values()):
        if track.id not in settled and track.is_face and is_brief(tracks, track, _FLICKER_SECONDS):
            yield Delete.of(track)


def is_brief(tracks: TrackSet, track: Trajectory, seconds: float) -> bool:
    """True if a track has boxes for less than this time, and not because its whole shot is as short."""
    edges = {0, tracks.log.stop, *tracks.cuts.tolist()}
    return len(track.rows) * tracks.frame_seconds < seconds and not {track.first, track.last + 1} <= edges
