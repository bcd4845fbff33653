"""The running order of the scenes, and the state of the one that is on."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from corrfd_app.models.display import Display
from corrfd_app.models.notices import error_notice
from corrfd_app.models.session import Session
from corrfd_app.models.worker import Worker
from corrfd_app.stage.correlation_scene import CorrelationScene
from corrfd_app.stage.duel_scene import DuelScene
from corrfd_app.stage.pipeline_scene import PipelineScene
from corrfd_app.stage.psr_scene import PsrScene
from corrfd_app.stage.scene import Option, Scene
from corrfd_app.stage.surface_scene import SurfaceScene
from corrfd_app.stage.teamwork_scene import TeamworkScene
from corrfd_app.stage.tracker_scene import ChosenTracker


class Show(QObject):
    """The stage and the presenter's bar are both views of it. Only the scene that is on does any work."""

    changed = Signal()
    """Another scene is on, one of its options has changed, or the show has started or stopped."""
    updated = Signal()
    """There is a new `state`."""

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__()
        self._session, self._display = session, display
        self._chosen, self._duel = ChosenTracker(), DuelScene(session, display, self._compute)
        self.scenes: list[Scene] = [
            SurfaceScene(session, display),
            CorrelationScene(session, display, self._chosen),
            PsrScene(session, display, self._chosen),
            TeamworkScene(session, display),
            PipelineScene(session, display),
            self._duel,
        ]
        self.number, self.running = 0, False
        self.state: Any = None
        self.message = ""
        """What is shown in place of the scene while it has no state."""
        self._worker = Worker(self._take_state, self._fail)
        self._selected: int | None = None
        session.frame_changed.connect(self._compute)
        display.changed.connect(self._follow_selection)

    @property
    def scene(self) -> Scene:
        """The scene that is on."""
        return self.scenes[self.number]

    def set_running(self, running: bool) -> None:
        """Start the show on the scene where it was left, or stop it."""
        self.running = running
        self.go_to(self.number)

    def go_to(self, number: int) -> None:
        """Put on a scene, if there is one with this number from 0."""
        if 0 <= number < len(self.scenes):
            self.number, self.message = number, "Preparing…"
            self._worker.cancel()
            self.scene.enter()
            self._display.set_panel_need("stage", self.scene.needs if self.running else None)
            self.changed.emit()

    def step(self, scenes: int) -> None:
        """Go some scenes on, or back if the number is negative."""
        self.go_to(self.number + scenes)

    def use(self, option: Option) -> None:
        """Carry out one of the scene's options."""
        option.run()
        self._compute()
        self.changed.emit()

    def close(self) -> None:
        """End the threads."""
        self._worker.close()
        self._duel.close()

    def _follow_selection(self) -> None:
        """Put a track that has been selected in the main window on the stage."""
        track, before = self._display.selection.track, self._selected
        self._selected = track
        if track not in (None, before):
            self._chosen.order(track=track)
        self._compute()

    def _compute(self) -> None:
        result = self._session.result
        # The first frames after a change of scene may lack the trace that the scene has only now asked for.
        if self.running and result and (result.trace or self.scene.needs != "trace"):
            self._worker.submit(self.scene.work(result))

    def _take_state(self, state: Any) -> None:
        first, self.state, self.message = bool(self.message), state, ""
        self.updated.emit()
        if first:
            self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.message = error_notice(error).text
        self.updated.emit()
