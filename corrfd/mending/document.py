"""The raw tracks of a video and a list of edits, which together give the track set."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog, between
from corrfd.mending.edits import Edit, EditError
from corrfd.mending.track_set import TrackSet


class _Revision(NamedTuple):
    """An edit, and the tracks after it."""

    edit: Edit
    tracks: TrackSet
    applied: bool


class Document:
    """Applies edits to the raw tracks of a log, and undoes them. Use it from one thread.

    An edit that no longer fits, because the raw tracks have changed, stays in the list and is `unapplied`.
    It takes effect again when they change back.
    """

    def __init__(self, log: TrackLog | None = None, edits: Iterable[Edit] = ()) -> None:
        self._log = log
        self.raw = TrackSet(log)
        """The tracks without any edit."""
        self._done: list[_Revision] = []
        self._undone: list[Edit] = []
        self._replay(0, edits)

    @property
    def tracks(self) -> TrackSet:
        """The tracks with all edits. Each change gives a new set."""
        return self._done[-1].tracks if self._done else self.raw

    @property
    def edits(self) -> tuple[Edit, ...]:
        """The edits that have been made and not undone, oldest first."""
        return tuple(revision.edit for revision in self._done)

    @property
    def unapplied(self) -> list[Edit]:
        """Those of `edits` that do not fit the raw tracks, or fit only in part."""
        return [revision.edit for revision in self._done if not revision.applied]

    @property
    def undone(self) -> tuple[Edit, ...]:
        """The edits that can be redone. The last is the next."""
        return tuple(self._undone)

    def apply(self, edit: Edit) -> None:
        """Make an edit. If it does not fit, raise `EditError` and change nothing."""
        tracks = self.tracks.copy()
        edit.apply(tracks)
        self._done.append(_Revision(edit, tracks, True))
        self._undone.clear()

    def undo(self) -> None:
        """Take back the last edit, if there is one."""
        if self._done:
            self._undone.append(self._done.pop().edit)

    def redo(self) -> None:
        """Make the edit again that was undone last, if there is one."""
        if self._undone:
            self._replay(len(self._done), [self._undone.pop()])

    def amend(self, old: Edit, new: Edit) -> bool:
        """Put an edit in the place of another, done or undone. Returns False if the old one is gone."""
        if old in self._undone:
            self._undone[self._undone.index(old)] = new
        elif old in (edits := self.edits):
            position = edits.index(old)
            self._replay(position, [new, *edits[position + 1 :]])
        else:
            return False
        return True

    def update(self, log: TrackLog) -> None:
        """Take the frames that the log has gained, or another log, and make all edits again."""
        if log is not self._log or log.stop != self.raw.log.stop:
            self._log, self.raw = log, TrackSet(log, self.raw if log is self._log else None)
            self._replay(0, self.edits)

    def mended(self, result: FrameResult) -> FrameResult:
        """One frame's raw result, with the tracks and events of the track set, and its views renumbered."""
        if not self._done or result.tracks is None:
            return result
        tracks, index = self.tracks, result.frame.index
        shown = {track.id: track for track in tracks.tracks_at(index)}
        raw_ids = {track.id for track in result.tracks} | set(result.views or ())
        ids = {raw_id: id for raw_id in raw_ids if (id := self._heir(raw_id, index))}
        if index >= tracks.log.stop:  # playback can be a few frames ahead of the log
            for track in result.tracks:
                if id := ids.get(track.id):
                    shown.setdefault(id, replace(track, id=id, name=tracks[id].name if id in tracks else ""))
        views = result.views and {ids[id]: view for id, view in sorted(result.views.items()) if id in ids}
        in_order = [shown[id] for id in sorted(shown)]
        return replace(result, tracks=in_order, events=tracks.events_at(index), views=views)

    def _heir(self, raw_id: int, frame: int) -> int | None:
        """The track with the latest box that a tracker had given by a frame, unless that was removed."""
        if raw_id not in self.raw:
            return raw_id
        rows = between(self.raw[raw_id].rows, 0, frame + 1)
        seen = int(rows["frame"][-1]) if len(rows) else frame
        return next(
            (each.id for each in self.tracks.during(seen, seen) if raw_id in each.at(seen)["id"]), None
        )

    def _replay(self, position: int, edits: Iterable[Edit]) -> None:
        """Replace the edits from a position on."""
        del self._done[position:]
        for edit in edits:
            tracks, applied = self.tracks.copy(), True
            try:
                edit.apply(tracks)
            except EditError:
                applied = False
            self._done.append(_Revision(edit, tracks, applied))
