"""Commands that open the workbench, and save its filter as a model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from corrfd.detection.model import SUFFIX, save_model
from corrfd.errors import CorrfdError
from corrfd.files import protect_inputs
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.dialogs import questions
from corrfd_app.models.display import Display
from corrfd_app.models.model_choice import ModelChooser
from corrfd_app.models.notices import error_notice
from corrfd_app.models.session import Session
from corrfd_app.widgets.toolbars import TransportBar

if TYPE_CHECKING:
    from corrfd_app.workbench.state import Workbench
    from corrfd_app.workbench.window import WorkbenchWindow

_SHARED_ACTIONS = ("play", "back", "forward", "rewind", "skip", "first", "last", "go_to", "loop", "mirrored")
"""The main window's actions whose keys work in the workbench too."""


class WorkbenchCommands:
    """The workbench is made when it is first opened, and keeps its examples until the program ends."""

    def __init__(
        self, window: QWidget, session: Session, display: Display, saving: SaveCommands, models: ModelChooser
    ) -> None:
        self._window, self._session, self._display = window, session, display
        self._saving, self._models = saving, models
        self.bench: Workbench | None = None
        self.dialog: WorkbenchWindow | None = None

    def open(self, actions: Mapping[str, QAction]) -> None:
        """Show the workbench. `actions` are the main window's."""
        if self.dialog is None:  # Importing it loads the engine, for which the start must not wait.
            from corrfd_app.workbench.state import Workbench
            from corrfd_app.workbench.window import WorkbenchWindow

            self.bench, bar = Workbench(self._session), TransportBar(self._session, actions)
            self.dialog = WorkbenchWindow(self._window, self._session, self._display, self.bench, bar)
            self.dialog.addActions([actions[name] for name in _SHARED_ACTIONS])
            self.dialog.save_wanted.connect(self._save)
        self.dialog.show()
        self.dialog.raise_()
        self.dialog.activateWindow()

    def close(self) -> None:
        """End the workbench's threads."""
        if self.bench and self.dialog:
            self.dialog.close()
            self.bench.close()

    def _save(self) -> None:
        """Save the filter as it is now, and offer to detect and track with it."""
        bench, dialog, source = self.bench, self.dialog, self._session.status.source
        if not (bench and dialog and (model := bench.model)):
            return
        if (
            path := self._saving.ask_path("Save the model", f"-{model.design}", {SUFFIX: "corrfd model"})
        ) is None:
            return
        try:
            protect_inputs(path, source.files if source else ())
            save_model(model, path, overwrite=path.exists())
        except CorrfdError as error:
            return bench.report(error_notice(error).text)
        if questions.confirm(dialog, "Workbench", f"Saved {path.name}. Detect and track with it now?"):
            dialog.close()
            self._models.choose(str(path))
