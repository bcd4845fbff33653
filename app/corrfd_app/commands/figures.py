"""Commands that enlarge a picture, and that save a surface, a filter or a curve as a figure."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from corrfd.errors import CorrfdError
from corrfd.files import protect_inputs
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.enlarged import EnlargedDialog
from corrfd_app.dialogs.progress import run_job
from corrfd_app.models.display import Display
from corrfd_app.models.figures import FIGURE_FORMATS, PICTURE_SUFFIXES, FigureStyle, parse_size, save_figure
from corrfd_app.models.frame_plots import psr_curve, view_plots
from corrfd_app.models.plots import Curve, Plot, Viewpoint
from corrfd_app.models.session import Session

_TITLE = "Save a figure"


class FigureCommands:
    """A figure is taken before its dialogs open, since the video plays on."""

    def __init__(self, window: QWidget, session: Session, display: Display, saving: SaveCommands) -> None:
        self._window, self._session, self._display, self._saving = window, session, display, saving
        self._size = FigureStyle.size
        self.enlarged = EnlargedDialog(window, session, display, self.save)
        display.enlarge_requested.connect(self.enlarged.show_source)
        display.relief_requested.connect(partial(self.enlarged.show_source, relief=True))

    def save_from_frame(self) -> None:
        """Save the bank's selected surface, or a tracker's surface, filter or PSR."""
        result, chosen = self._session.result, self._display.surface
        subjects: list[Plot | Curve | None] = [chosen.plot if chosen else None]
        for id, view in (result.views if result and result.views else {}).items():
            plots = view_plots(f"Tracker #{id}", view)
            subjects += [plots.surface, plots.filter]
            if track := self._session.sync_tracks().get(id):
                subjects.append(psr_curve(track))
        if not any(subjects):
            return self._session.notify("No surface is showing. Pause, or switch the surface on.")
        self.save_one_of({subject: None for subject in subjects if subject})

    def save_one_of(self, subjects: Mapping[Plot | Curve, Viewpoint | None]) -> None:
        """Ask which of some subjects to save, and save it from its viewpoint."""
        by_title = {subject.title: subject for subject in subjects}
        if by_title and (title := questions.ask_choice(self._parent, _TITLE, "Which one?", list(by_title))):
            self.save(by_title[title], subjects[by_title[title]])

    def save(self, subject: Plot | Curve, viewpoint: Viewpoint | None) -> None:
        """Ask for a file and, unless it is for the numbers, for a size. With a viewpoint, it is a relief."""
        session = self._session
        ending = f"-{session.result.frame.index}-figure" if session.result else "-figure"
        if (path := self._saving.ask_path(_TITLE, ending, FIGURE_FORMATS)) is None:
            return
        try:
            protect_inputs(path, session.status.source.files if session.status.source else ())
            if path.suffix.lower() in PICTURE_SUFFIXES:
                prompt, usual = "Width and height in pixels", "{}×{}".format(*self._size)
                if (size := questions.ask_text(self._parent, _TITLE, prompt, usual)) is None:
                    return
                self._size = parse_size(size)
            style, replaces = (
                FigureStyle(self._size, self._display.options.colour_map, viewpoint),
                path.exists(),
            )
            if run_job(
                self._parent, "Saving", lambda _: save_figure(path, subject, style, overwrite=replaces)
            ):
                session.notify(f"Saved the figure to {path}.")
        except CorrfdError as error:
            session.report_error(error)

    @property
    def _parent(self) -> QWidget:
        """The window over which questions are asked."""
        return QApplication.activeWindow() or self._window
