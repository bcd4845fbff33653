"""Commands that mend the tracks and need a dialog: naming, choosing a second track, refining, comparing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from corrfd.mending.comparison import Difference, find_differences, read_tracks
from corrfd.mending.edits import Delete, EditError, Merge, Refine, SetBoxes, Split, seen_apart
from corrfd.mending.saved import SUFFIX
from corrfd.mending.track_set import Trajectory
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.progress import run_job
from corrfd_app.models.display import Display
from corrfd_app.models.mending import Mending
from corrfd_app.models.notices import counted
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.track_list import time_span

_MAX_CHOICES = 30


@dataclass
class MendCommands:
    """Asks for what an edit needs beyond the selection."""

    _window: QWidget
    _session: Session
    _display: Display
    _transport: Transport
    _mending: Mending
    _saving: SaveCommands

    def rename(self) -> None:
        """Ask for the selected track's name."""
        track = self._mending.selected()
        name = questions.ask_text(
            self._window, "Name", f"A name for track #{track.id}", track.name, blank=True
        )
        if name is not None:
            self._mending.rename(name)

    def merge(self) -> None:
        """Merge the selected track with the second one, or with one that could be the same person."""
        if other := self._second("Merge", lambda track, other: not seen_apart(track, other)):
            self._mending.merge(other)

    def swap(self) -> None:
        """Swap the selected track with the second one, or with one that shows at some time when it does."""
        self._transport.pause()
        if other := self._second(
            "Swap", lambda track, other: other.first <= track.last and other.last >= track.first
        ):
            self._mending.swap(other)

    def refine(self) -> None:
        """Finish the analysis, refine all tracks as one edit, and say what that has changed."""
        from corrfd.mending.refining import refine  # It loads the engine, which the window starts without.

        session, tracks = self._session, self._saving.finished_tracks()
        if tracks is None or (analysis := session.analysis) is None:
            return
        work = partial(refine, analysis.source, analysis.plan.settings, analysis.detector, tracks)
        if (
            job := run_job(self._window, "Refining", lambda progress: work(progress=progress))
        ) and job.result:
            if job.result.steps:
                session.editor.apply(job.result)
            session.notify(_summary(job.result))

    def _second(self, verb: str, suits: Callable[[Trajectory, Trajectory], bool]) -> Trajectory | None:
        """The second selected track. Without one, the user chooses among those that suit, nearest first."""
        track, tracks = self._mending.selected(), self._session.editor.tracks
        if second := tracks.get(self._display.selection.second or 0):
            return second
        others = [other for other in tracks.values() if other is not track and suits(track, other)]
        if not others:
            raise EditError(f"there is no track to {verb.lower()} {track.label} with")
        others.sort(key=lambda other: max(other.first - track.last, track.first - other.last))
        choices = {
            f"#{each.id} {each.name}   {time_span(tracks, each)}": each for each in others[:_MAX_CHOICES]
        }
        prompt = f"{verb} it with which track? Ctrl+click on any track also chooses it."
        return choices.get(questions.ask_choice(self._window, verb, prompt, list(choices)) or "")


@dataclass
class CompareCommands:
    """Loads a second set of tracks, and steps through the places where it differs."""

    _window: QWidget
    _session: Session
    _display: Display
    _transport: Transport
    _saving: SaveCommands
    _name: str = ""
    _differences: list[Difference] = field(default_factory=list)
    _compared: tuple[object, ...] = ()
    """The two sets that `_differences` is of."""
    _position: int = -1

    def toggle(self) -> None:
        """Ask for a file to compare with, or stop comparing."""
        if self._display.selection.compared is not None:
            return self._display.select(compared=None, note="")
        kinds = f"MOTChallenge files and saved analyses (*.txt *.csv *{SUFFIX});;All files (*)"
        source = self._session.status.source
        folder = str(Path(source.name).parent) if source and source.files else ""
        if path := QFileDialog.getOpenFileName(self._window, "Compare with", folder, kinds)[0]:
            self.load(path)

    def load(self, path: str) -> None:
        """Show the tracks of a file beside this analysis's."""
        if job := run_job(self._window, "Reading", lambda _: read_tracks(path)):
            self._name = Path(path).name
            note = f"The dashed boxes are those of {self._name}. B goes to the next difference"
            self._display.select(compared=job.result, note=note)

    def step(self, direction: int) -> None:
        """Go to the next difference, or to the previous one if `direction` is -1."""
        ours, theirs = self._saving.finished_tracks(), self._display.selection.compared
        if ours is None or theirs is None:
            return
        if (ours, theirs) != self._compared:
            job = run_job(
                self._window, "Comparing", lambda p: find_differences(ours, theirs, self._name, progress=p)
            )
            if job is None:
                return
            self._differences, self._compared, self._position = job.result or [], (ours, theirs), -1
        differences, frame = self._differences, self._transport.position
        if self._position >= 0 and differences[self._position].frame == frame:
            position = self._position + direction
        else:
            position = sum(each.frame < frame for each in differences) - (direction < 0)
        if not 0 <= position < len(differences):
            return self._session.notify(f"There is no {'later' if direction > 0 else 'earlier'} difference.")
        self._position, (frame, text, track) = position, differences[position]
        self._transport.go_to(frame)
        note = f"Difference {position + 1:,} of {len(differences):,}: {text}"
        self._display.select(track=track, second=None, note=note)


def _summary(edit: Refine) -> str:
    """Say what Refine has done."""
    kinds = [type(step) for step in edit.steps]
    added = sum(len(step.rows) for step in edit.steps if isinstance(step, SetBoxes))
    return (
        f"Refine added {counted(added, 'box', 'boxes')}, made {counted(kinds.count(Merge), 'merge')} and "
        f"{counted(kinds.count(Split), 'split')}, and dropped {counted(kinds.count(Delete), 'flicker')}."
    )
