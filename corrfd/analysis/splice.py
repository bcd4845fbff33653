"""Joining new tracks to saved ones, when a replay no longer gives what was saved."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.boxes import iou
from corrfd.tracking.faces.assignment import assign
from corrfd.tracking.results import Event, Track

_MIN_IOU = 0.3


def match_identities(replayed: list[Track], logged: list[Track]) -> dict[int, int]:
    """The logged identity of each replayed track that overlaps a logged track of the same origin."""
    overlaps = iou([track.box for track in replayed], [track.box for track in logged])
    same_origin = [[new.origin == old.origin for old in logged] for new in replayed]
    costs = 1 - overlaps * np.reshape(same_origin, overlaps.shape)
    return {replayed[row].id: logged[column].id for row, column in assign(costs, 1 - _MIN_IOU)}


def renumbered(result: FrameResult, identity: Callable[[int], int]) -> FrameResult:
    """The result with other identities for its tracks, events and views."""
    return replace(
        result,
        tracks=[replace(track, id=identity(track.id)) for track in result.tracks or ()],
        events=[replace(event, id=event.id and identity(event.id)) for event in result.events],
        views=result.views and {identity(id): view for id, view in result.views.items()},
    )


class Splice:
    """Continues a log with the results of a tracker whose identities are not those of the log.

    `first` is the result of the first frame after the log. A track that overlaps one in the log's last frame
    keeps the logged identity, and all others get numbers that the log has not used.
    """

    def __init__(self, log: TrackLog, first: FrameResult) -> None:
        last_tracks = log.tracks_at(log.stop - 1)
        self._matched = match_identities(first.tracks or [], last_tracks)
        self._offset = int(log.tracks["id"].max(initial=0))
        self._last_boxes = log.open_tracks()
        self._visible = {track.id for track in last_tracks}
        self._ending = self._last_boxes.keys() - self._matched.values()

    def identity(self, replayed: int) -> int:
        """The log's number for one of the tracker's identities."""
        return self._matched.get(replayed, replayed + self._offset)

    def adapt(self, result: FrameResult) -> FrameResult:
        """Give the next frame the log's identities, and events that follow on from those of the log."""
        result = renumbered(result, self.identity)
        boxes, last_boxes = {track.id: track.box for track in result.tracks or ()}, self._last_boxes
        ended = (self._ending | {e.id for e in result.events if e.kind == "end"}) & last_boxes.keys()
        lost, reasons = self._visible - ended - boxes.keys(), {e.id: e.reason for e in result.events}
        events = [event for event in result.events if event.kind == "cut"]
        events += [Event("end", id, last_boxes.pop(id), reasons.get(id)) for id in sorted(ended)]
        events += [Event("lost", id, last_boxes[id], reasons.get(id)) for id in sorted(lost)]
        for id in sorted(boxes.keys() - self._visible):
            events.append(Event("recovered" if id in last_boxes else "begin", id, boxes[id]))
        last_boxes.update(boxes)
        self._visible = set(boxes)
        return replace(result, events=events)
