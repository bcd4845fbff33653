"""The command that opens and closes the stage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from corrfd_app.commands.figures import FigureCommands
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session

if TYPE_CHECKING:
    from corrfd_app.stage.stage import StageController


@dataclass
class StageCommands:
    """The stage is made when it is first opened. `on_change` is called when it opens or closes."""

    _window: QMainWindow
    _session: Session
    _display: Display
    _figures: FigureCommands
    _on_change: Callable[[], None]
    stage: "StageController | None" = None

    @property
    def is_open(self) -> bool:
        """True while the stage is showing."""
        return self.stage is not None and self.stage.show.running

    def toggle(self, actions: Mapping[str, QAction]) -> None:
        """Open the stage, or close it. `actions` are the main window's."""
        if self.stage is None:  # Importing it loads the engine, for which the start must not wait.
            from corrfd_app.stage.stage import StageController

            self.stage = StageController(
                self._window, self._session, self._display, self._figures.save_one_of
            )
            self.stage.show.changed.connect(self._on_change)
        self.stage.toggle(actions)

    def close(self) -> None:
        """Close the stage, and end its threads."""
        if self.stage:
            self.stage.close()
