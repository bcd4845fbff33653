"""The panel that lists the doubtful places."""

from PySide6.QtWidgets import QVBoxLayout

from corrfd_app.models.display import Display
from corrfd_app.models.notices import counted
from corrfd_app.models.review import Review
from corrfd_app.models.session import Session
from corrfd_app.models.thumbnails import Thumbnails
from corrfd_app.widgets.panel import Panel, label
from corrfd_app.widgets.picture_list import ListEntry, PictureList


class DoubtListPanel(Panel):
    """A row for each doubt, the strongest first. Pressing one goes there."""

    scrolls = False

    def __init__(self, session: Session, display: Display, review: Review, thumbnails: Thumbnails) -> None:
        super().__init__(session, display)
        self._review = review
        self._shown: tuple[object, ...] = ()
        self.status = label(role="strong", wrap=True)
        self.status.setMargin(8)
        self.list = PictureList(thumbnails, "Doubtful places", 2)
        self.list.setWordWrap(True)
        self.list.chosen.connect(review.go_to)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.status)
        layout.addWidget(self.list)
        review.changed.connect(self.schedule_refresh)

    def set_on_screen(self, on_screen: bool) -> None:
        """Have the doubts worked out only while they can be seen."""
        self._review.watched = on_screen
        super().set_on_screen(on_screen)

    def refresh(self) -> None:
        """List the doubts again, if they or the one that is shown have changed."""
        review, doubts = self._review, self._review.doubts
        if self.session.can_edit:
            self.status.setText(review.activity or counted(len(doubts), "doubtful place"))
        else:
            self.status.setText("Open a video to check its tracks.")
        self.list.setEnabled(review.is_current)
        position = review.position if review.shown else None

        def entry(row: int) -> ListEntry:
            return ListEntry(doubts[row].text, doubts[row].places)

        if (id(doubts), position) != self._shown:
            self._shown = id(doubts), position
            self.list.show_entries(len(doubts), entry, position)
