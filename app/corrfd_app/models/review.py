"""The queue of doubtful places, which is worked out in the background while it is wanted."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from corrfd.mending.track_set import TrackSet
from corrfd.progress import ProgressCallback
from corrfd_app.models.display import Display
from corrfd_app.models.job import Job
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport

if TYPE_CHECKING:
    from corrfd.mending.appearances import Appearances
    from corrfd.mending.doubts import Doubt

_SEARCHING = "Looking for doubtful places…"


class Review(QObject):
    """Steps through the doubts of the current tracks, and fixes the one that is showing."""

    changed = Signal()

    def __init__(self, session: Session, display: Display, transport: Transport) -> None:
        super().__init__()
        self._session, self._display, self._transport = session, display, transport
        self.watched = False
        """True while a panel lists the doubts."""
        self._reset()
        session.leaving.connect(self._reset)
        session.ticked.connect(self._keep_up)

    @property
    def is_current(self) -> bool:
        """True if `doubts` are those of the tracks as they are now."""
        return self._doubted is self._session.editor.tracks and self._job is None

    @property
    def shown(self) -> "Doubt | None":
        """The doubt whose note is on the video."""
        is_showing = self.is_current and self._note and self._display.selection.note == self._note
        return self.doubts[self.position] if is_showing else None

    @property
    def activity(self) -> str:
        """What the queue is waiting for, or "" if it is current."""
        if self.is_current:
            return ""
        return (
            f"{self._job.description}… {self._job.fraction_done:.0%}"
            if self._job
            else "Waiting for the analysis…"
        )

    def go_to(self, position: int) -> None:
        """Show the doubt at a position in the queue, as soon as the queue is current."""
        self.position = position
        self._display.select(note=_SEARCHING)
        self._keep_up()

    def step(self, direction: int) -> None:
        """Show the next doubt, or the previous one if `direction` is -1."""
        self.go_to(self.position + direction * (self.shown is not None))

    def fix(self) -> None:
        """Make the edit that the shown doubt offers, and go on to the next."""
        if doubt := self.shown:
            self._session.editor.apply(doubt.fix)
            self._display.pick_track(None)
            self.go_to(self.position)

    @property
    def _awaited(self) -> bool:
        """True if the user has asked for a doubt, and has not turned to something else since."""
        return self._display.selection.note == _SEARCHING

    def _reset(self) -> None:
        self.doubts: list[Doubt] = []
        self.position = 0
        self._appearances: Appearances | None = None
        self._doubted: TrackSet | None = None
        self._job: Job[list[Doubt]] | None = None
        self._note = ""

    def _keep_up(self) -> None:
        session, job = self._session, self._job
        if job and not job.is_alive():
            self._job, self.doubts, self._note = None, job.result or [], ""
            if job.error:
                session.report_error(job.error)
            elif not job.succeeded:
                self._doubted = None
        elif job and self._doubted is not session.editor.tracks:
            job.cancel()
        if self._job is None and not self.is_current and (self.watched or self._awaited):
            self._start()
        if self._awaited and self.is_current:
            self._show()
        self.changed.emit()

    def _start(self) -> None:
        session, analysis = self._session, self._session.analysis
        if not (session.can_edit and analysis and analysis.complete) or session.editor.followers:
            return
        # These load Numba, which the window starts without.
        from corrfd.mending.appearances import Appearances
        from corrfd.mending.doubts import find_doubts

        appearances = self._appearances = self._appearances or Appearances()
        tracks = self._doubted = session.sync_tracks()

        def work(progress: ProgressCallback) -> list["Doubt"]:
            appearances.scan(analysis.source, tracks, progress=progress)
            return find_doubts(tracks, appearances, progress=progress)

        self._job = Job(work)
        self._job.start()
        session.own(self._job)

    def _show(self) -> None:
        if not 0 <= self.position < len(self.doubts):
            self.position = 0
            self._display.select(
                note="That was the last doubtful place" if self.doubts else "No place is in doubt"
            )
            return
        doubt = self.doubts[self.position]
        self._note = (
            f"Doubt {self.position + 1:,} of {len(self.doubts):,}: {doubt.text}.  "
            f"Y: {doubt.fix.title.lower()}   Q: next"
        )
        first, last = doubt.places[0].id, doubt.places[-1].id
        self._transport.go_to(doubt.frame)
        self._display.select(track=last, second=first if first != last else None, note=self._note)
