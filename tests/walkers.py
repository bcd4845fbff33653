"""Made-up track logs, in which each person walks along a line of their own."""

import numpy as np

from corrfd.analysis.log import FRAME, TRACK, TrackLog
from corrfd.boxes import Box
from corrfd.mending.track_set import TrackSet

FPS = 25


def box_of(line, frame):
    return Box(10.0 + frame % 500, 10.0 + 60 * line, 40.0, 50.0)


def rows_of(line, frames, id=0):
    rows = np.zeros(len(frames), TRACK)
    rows["frame"], rows["id"], rows["box"] = frames, id, box_of(line, 0)
    rows["box"][:, 0] += rows["frame"] % 500
    rows["psr"], rows["score"], rows["eyes"] = 20, 0.9, np.nan
    return rows


def log_of(lives, count=100):
    """`lives` maps each identity to its line and its frames."""
    frames = np.zeros(count, FRAME)
    frames["frame"], frames["time"], frames["size"] = np.arange(count), np.arange(count) / FPS, (640, 480)
    tracks = TrackSet(TrackLog(frames))
    for id, (line, own) in lives.items():
        tracks.put(id, rows_of(line, list(own), id))
    rows = np.concatenate([np.zeros(0, TRACK), *(tracks[id].rows for id in sorted(tracks))])
    return TrackLog(frames, rows[rows["frame"].argsort(kind="stable")], tracks.events)


def frames_by_id(tracks):
    return {id: track.frames.tolist() for id, track in tracks.items()}


def contents(tracks):
    """All that a user can see of a track set."""
    each = {id: (track.name, track.rows.tobytes()) for id, track in tracks.items()}
    return each, sorted(row.tobytes() for row in tracks.events), tracks.ignored_areas
