"""The edits that the user can make, as commands on the selected tracks at the frame that is showing."""

from corrfd.analysis.log import ORIGINS
from corrfd.boxes import Box, iou
from corrfd.mending.edits import (
    Anchor,
    Delete,
    Draw,
    EditError,
    IgnoreArea,
    Merge,
    Rename,
    SetBoxes,
    Split,
    Swap,
)
from corrfd.mending.following import follow, made_row
from corrfd.mending.track_set import Trajectory
from corrfd_app.models.display import Display
from corrfd_app.models.editor import Follower
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport

_CORRECTING_IOU = 0.3
"""A drawn box that overlaps a track's this much corrects that one, instead of doubling it."""


class Mending:
    """Turns what the user does into edits. It has no state of its own. A command may raise `EditError`."""

    def __init__(self, session: Session, display: Display, transport: Transport) -> None:
        self._session, self._display, self._transport = session, display, transport
        self._editor = session.editor

    @property
    def frame(self) -> int:
        """The number of the frame that is showing."""
        return self._session.result.frame.index if self._session.result else 0

    def selected(self) -> Trajectory:
        """The selected track, with all that the analysis has found of it so far."""
        self._session.sync_tracks()
        if track := self._display.selected_track:
            return track
        raise EditError("select a track first")

    def show(self, track: Trajectory) -> None:
        """Select a track, and go to its nearest box unless it has one in this frame."""
        self._display.pick_track(track.id)
        self._transport.go_to(int(track.frames[track.nearest(self.frame)]))

    def show_next(self, direction: int) -> None:
        """Show the track that begins next after the selected one, or before it if `direction` is -1."""
        if not (tracks := self._session.sync_tracks().in_order()):
            return
        if selected := self._display.selected_track:
            position = tracks.index(selected) + direction
        else:
            position = sum(track.first < self.frame for track in tracks) - (direction < 0)
        self.show(tracks[position % len(tracks)])

    def rename(self, name: str) -> None:
        """Name the selected track."""
        if name != (track := self.selected()).name:
            self._editor.apply(Rename(Anchor.of(track), name))

    def delete(self) -> None:
        """Delete the selected track."""
        analysis = self._session.analysis
        self._editor.apply(Delete.of(self.selected(), growing=not (analysis and analysis.complete)))

    def split(self) -> None:
        """Make a new track of the selected one from this frame on, and select that."""
        track = self.selected()
        edit = Split.of(self._editor.tracks, track, self.frame)
        self._editor.apply(edit)
        self._select(edit.track)

    def merge(self, other: Trajectory) -> None:
        """Make one track of the selected one and another."""
        edit = Merge(Anchor.of(self.selected()), Anchor.of(other))
        self._editor.apply(edit)
        self._select(edit.track)

    def swap(self, other: Trajectory) -> None:
        """Exchange the boxes of the selected track and another from this frame on."""
        frame = self.frame
        self._editor.apply(Swap(Anchor.of(self.selected(), frame), Anchor.of(other, frame), frame))

    def ignore(self, area: Box) -> None:
        """Remove the tracks that keep to an area."""
        self._session.sync_tracks()
        self._editor.apply(IgnoreArea(area))

    def set_box(self, track: Trajectory, box: Box) -> None:
        """Give a track another box in this frame."""
        old = track.rows[track.nearest(self.frame)]
        row = made_row(self.frame, box, ORIGINS[old["origin"]])
        self._editor.apply(SetBoxes(Anchor.of(track, self.frame), row))
        self._display.pick_track(track.id)

    def carry(self, direction: int) -> None:
        """Have a tracker carry the selected track's box on, forward or, if `direction` is -1, backward."""
        track, session = self.selected(), self._session
        anchor = Anchor.of(track, self.frame)
        if anchor.frame != self.frame or not anchor.box.w * anchor.box.h:
            raise EditError(f"{track.label} has no box in this frame to carry on")
        assert session.status.analysis is not None
        source, tracks = session.status.analysis.source, self._editor.tracks
        run = follow(source, session.settings, tracks, anchor.frame, anchor.box, direction, track)
        self._follow(Follower(SetBoxes(anchor, track.at(anchor.frame)), anchor, [run]))

    def draw(self, box: Box) -> None:
        """Track a box both ways from this frame, or correct the track that it lies on."""
        session, frame = self._session, self.frame
        if not session.can_edit:
            return session.draw_box(box, frame)
        tracks = session.sync_tracks()
        here = tracks.tracks_at(frame)
        overlaps = iou(box, [track.box for track in here])[0]
        if overlaps.max(initial=0) >= _CORRECTING_IOU:
            return self.set_box(tracks[here[overlaps.argmax()].id], box)
        assert session.status.analysis is not None
        source, edit = session.status.analysis.source, Draw(tracks.new_id(), made_row(frame, box, "drawn"))
        runs = [follow(source, session.settings, tracks, frame, box, direction) for direction in (1, -1)]
        self._follow(Follower(edit, Anchor(frame, box, edit.new_id), runs))

    def _follow(self, follower: Follower) -> None:
        self._editor.follow(follower)
        self._session.own(follower)
        self._select(follower.anchor)

    def _select(self, anchor: Anchor) -> None:
        self._display.pick_track(anchor.find(self._editor.tracks).id)
