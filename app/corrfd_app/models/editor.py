"""The document of the source that is open: its edits, and the trackers that are still adding to them."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from time import monotonic

import numpy as np
from PySide6.QtCore import QObject, Signal

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.mending.document import Document
from corrfd.mending.edits import Anchor, Draw, Edit, EditError, SetBoxes
from corrfd.mending.following import Followed
from corrfd.mending.track_set import TrackSet, union
from corrfd.progress import ProgressCallback
from corrfd.tracking.results import View
from corrfd_app.models.job import Job

_FRAMES_A_TURN = 30
"""A box that is followed both ways goes this far in one direction before the other has its turn."""
_VIEW_BYTES = 96 << 20
_SYNC_SHARE = 0.1
"""The most of the interface's time that goes to making the edits again while the analysis runs."""


class Follower(Job[None]):
    """Runs trackers on a thread, to add boxes to an edit that has been made already."""

    def __init__(self, edit: Draw | SetBoxes, anchor: Anchor, runs: Sequence[Followed]) -> None:
        super().__init__(self._follow)
        self.edit, self.anchor = edit, anchor
        self.views: dict[int, View] = {}
        """What the trackers saw, by frame, for as many frames as fit in `_VIEW_BYTES`."""
        self._runs = list(runs)
        self._found: list[np.ndarray] = []
        self._taken = 0

    def grown(self) -> Draw | SetBoxes | None:
        """The edit with the boxes that were found since the last call, or None if there are none."""
        new = self._found[self._taken :]
        self._taken += len(new)
        return replace(self.edit, rows=union(*new, self.edit.rows)) if new else None

    def _follow(self, progress: ProgressCallback) -> None:
        room = _VIEW_BYTES
        with ExitStack() as stack:
            runs = [stack.enter_context(closing(run)) for run in self._runs]
            while runs:
                run, count = runs.pop(0), 0
                for frame, rows, view in islice(run, _FRAMES_A_TURN):
                    progress("Following", 0, 0)
                    count += 1
                    if view and room > 0:
                        self.views[frame] = view
                        room -= view.patch.nbytes + view.filter.nbytes + view.surface.nbytes
                    self._found += [rows] * len(rows)
                runs += [run] * (count == _FRAMES_A_TURN)


class Editor(QObject):
    """Makes and undoes edits, and knows whether they are saved. Use it on the interface thread."""

    edited = Signal()
    """The list of edits, or whether it is saved, has changed."""
    tracks_changed = Signal()
    """There is a new track set, after an edit or because the analysis has gone on."""
    joined = Signal(int, int)
    """A drawn track has run into another. Carries its old identity and its new one."""
    failed = Signal(object)
    """Carries the error that has stopped a follower."""

    def __init__(self) -> None:
        super().__init__()
        self.document = Document()
        self.followers: list[Follower] = []
        """Those whose boxes are not all in the document yet."""
        self._latest_follower: Follower | None = None
        self._saved: tuple[Edit, ...] | None = ()
        self._next_sync = 0.0

    @property
    def tracks(self) -> TrackSet:
        """The tracks with all edits."""
        return self.document.tracks

    @property
    def has_unsaved_edits(self) -> bool:
        """True if leaving this source would lose work."""
        return self.document.edits != self._saved

    def reset(self, log: TrackLog | None, edits: tuple[Edit, ...] = (), *, saved: bool = True) -> None:
        """Begin the document of another source."""
        self.document, self._saved = Document(log, edits), edits if saved else None
        self.followers, self._latest_follower = [], None
        self._announce()

    def mark_saved(self, edits: tuple[Edit, ...]) -> None:
        """Note that these edits have been written to a file."""
        self._saved = edits
        self.edited.emit()

    def apply(self, edit: Edit) -> None:
        """Make an edit, or raise `EditError`."""
        self.document.apply(edit)
        self._announce()

    def follow(self, follower: Follower) -> None:
        """Make a follower's edit, and start it."""
        self.document.apply(follower.edit)
        self.followers.append(follower)
        self._latest_follower = follower
        follower.start()
        self._announce()

    def stop_following(self) -> None:
        """Have all followers stop. The boxes that they have found are kept."""
        for follower in self.followers:
            follower.cancel()
            self._collect(follower)
        self.followers = []
        self._announce()

    def undo(self) -> None:
        """Take back the last edit, and stop any follower that adds to it."""
        self.document.undo()
        for follower in self.followers:
            if follower.edit in self.document.undone:
                follower.cancel()
        self._announce()

    def redo(self) -> None:
        """Make the edit again that was undone last."""
        self.document.redo()
        self._announce()

    def sync(self, log: TrackLog, *, urgent: bool = True) -> None:
        """Take what the analysis and the followers have added. Unless it is `urgent`, that may be put off."""
        started, before = monotonic(), self.tracks
        if not urgent and started < self._next_sync:
            return
        self.document.update(log)
        count, edits = len(self.followers), self.document.edits
        self.followers = [follower for follower in self.followers if self._collect(follower)]
        if (count, edits) != (len(self.followers), self.document.edits):
            self._announce()
        elif self.tracks is not before:
            self.tracks_changed.emit()
        self._next_sync = started + (monotonic() - started) / _SYNC_SHARE

    def mended(self, result: FrameResult) -> FrameResult:
        """A raw result with the edits, and with the view of the tracker that followed the latest box."""
        result, follower = self.document.mended(result), self._latest_follower
        view = follower.views.get(result.frame.index) if follower else None
        if follower and view and result.views is not None and (id := self._identity(follower)):
            return replace(result, views=result.views | {id: view})
        return result

    def _identity(self, follower: Follower) -> int | None:
        """The track that has a follower's boxes, unless its edit is undone or the track is deleted."""
        with suppress(EditError):
            return follower.anchor.find(self.tracks).id if follower.edit in self.document.edits else None
        return None

    def _collect(self, follower: Follower) -> bool:
        """Put a follower's new boxes into the document. Returns False once it has no more to give."""
        running, old_id = follower.is_alive(), self._identity(follower)
        if (grown := follower.grown()) and self.document.amend(follower.edit, grown):
            follower.edit = grown
            if old_id and (new_id := self._identity(follower)) not in (None, old_id):
                self.joined.emit(old_id, new_id)
        if follower.error and not running:
            self.failed.emit(follower.error)
        return running

    def _announce(self) -> None:
        self.tracks_changed.emit()
        self.edited.emit()
