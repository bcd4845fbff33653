"""The panel that lists the tracks and counts the people."""

from functools import cache

from PySide6.QtWidgets import QVBoxLayout

from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd_app.models.display import Display
from corrfd_app.models.mending import Mending
from corrfd_app.models.notices import counted
from corrfd_app.models.session import Session
from corrfd_app.models.thumbnails import Thumbnails, best_picture
from corrfd_app.models.transport import clock_text
from corrfd_app.widgets.panel import Panel, label
from corrfd_app.widgets.picture_list import ListEntry, PictureList


def time_span(tracks: TrackSet, track: Trajectory) -> str:
    """A track's first and last time, and its duration."""
    first, last = (clock_text(tracks.time(frame), 1) for frame in (track.first, track.last))
    return f"{first}–{last}  ·  {tracks.duration(track):.1f} s"


class TrackListPanel(Panel):
    """A row for each track, in the order in which they begin. Pressing one shows that track."""

    scrolls = False

    def __init__(self, session: Session, display: Display, mending: Mending, thumbnails: Thumbnails) -> None:
        super().__init__(session, display)
        self._shown: tuple[object, ...] = ()
        self._tracks: list[Trajectory] = []
        self.count = label(role="strong", wrap=True)
        self.count.setMargin(8)
        self.list = PictureList(thumbnails, "Tracks", 1)
        self.list.chosen.connect(lambda row: mending.show(self._tracks[row]))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.count)
        layout.addWidget(self.list)
        session.editor.tracks_changed.connect(self.schedule_refresh)

    def refresh(self) -> None:
        """List the tracks again, if they or the selection have changed."""
        tracks, selected = self.session.editor.tracks, self.display.selected_track
        if (tracks, selected) == self._shown:
            return
        self._shown, self._tracks = (tracks, selected), (in_order := tracks.in_order())

        @cache
        def entry(row: int) -> ListEntry:
            track = in_order[row]
            title = f"{track.name}  #{track.id}" if track.name else track.label
            return ListEntry(f"{title}\n{time_span(tracks, track)}", (best_picture(tracks, track),))

        self.list.show_entries(len(in_order), entry, in_order.index(selected) if selected else None)
        people = counted(tracks.count_people(), "person", "people")
        drawn = sum(not track.is_face for track in in_order)
        self.count.setText(f"{people} and {counted(drawn, 'drawn track')}" if drawn else people)
