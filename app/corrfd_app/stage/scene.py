"""What every scene of the stage is."""

from collections.abc import Callable
from typing import ClassVar, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd_app.models.display import Display, DisplayOptions, FrameDetail
from corrfd_app.models.plots import Curve, Plot, Viewpoint
from corrfd_app.models.session import Session
from corrfd_app.widgets.frame_pane import FramePane

State = TypeVar("State")
Figures = dict[Plot | Curve, Viewpoint | None]
"""What can be saved as a figure, each with its viewpoint if it is shown in relief."""


class Option(NamedTuple):
    """Something that the presenter can change in a scene, with a key or a button."""

    key: str
    text: str
    run: Callable[[], object]
    on: bool = False


class Scene(Generic[State]):
    """One picture of the demonstration. For each frame it computes a state on a thread, and paints it."""

    title: ClassVar[str]
    sentence: ClassVar[str]
    """What the audience should see in it."""
    needs: ClassVar[FrameDetail | None] = None

    def __init__(self, session: Session, display: Display) -> None:
        self.session = session
        self.display = display
        self.pane = FramePane()
        self.viewpoint = Viewpoint()
        """From where a relief in the scene is seen."""

    @property
    def look(self) -> DisplayOptions:
        """The window's colour map and mirroring."""
        return self.display.options

    def options(self) -> list[Option]:
        """What can be changed now."""
        return []

    def enter(self) -> None:
        """Note that the scene is about to be shown."""

    def work(self, result: FrameResult) -> Callable[[], State]:
        """Return the function that computes a frame's state. Only that function runs on another thread."""
        raise NotImplementedError

    def paint(self, painter: QPainter, area: QRectF, state: State) -> None:
        """Paint a state. The painter has the stage's font and text colour."""
        raise NotImplementedError

    def figures(self, state: State) -> Figures:
        """What can be saved of a state."""
        return {}

    def drag(self, moved: QPointF) -> None:
        """Turn the relief, for a drag of the mouse by some pixels."""
        self.viewpoint = self.viewpoint.turned(-moved.x() / 3, moved.y() / 3)

    def switch(self, key: str, text: str, attribute: str) -> Option:
        """An option that toggles one of the scene's boolean attributes."""
        on = getattr(self, attribute)
        return Option(key, text, lambda: setattr(self, attribute, not on), on)
