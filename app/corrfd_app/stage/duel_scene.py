"""The scene that runs two models, or two settings, on the same frames."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from corrfd.analysis.frame_result import FrameResult
from corrfd.detection.model import SHIPPED
from corrfd.settings import Settings
from corrfd.sources import Frame
from corrfd_app.look.theme import ACCENT
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.stage.duel import Entry, Side, describe
from corrfd_app.stage.layout import HEADING, MUTED, centred, columns, headed, use_small_print, write
from corrfd_app.stage.scene import Figures, Option, Scene
from corrfd_app.widgets.painting import WHITE

_MIN_FACE = 64
"""The shipped models look for faces from this height. For smaller ones, Teli's bank falls behind a camera."""
_MAX_BOXES = 30


class DuelState(NamedTuple):
    """A frame, and each side's entry. A side that is being prepared has a message instead."""

    frame: Frame
    entries: tuple[Entry | str, ...]


class DuelScene(Scene[DuelState]):
    """Each side is a shipped model, the window's settings, or settings that were kept earlier."""

    title = "Side by side"
    sentence = "Two detectors see the same frames: compare their surfaces, boxes and times."
    heat = True

    def __init__(self, session: Session, display: Display, on_ready: Callable[[], object]) -> None:
        super().__init__(session, display)
        shipped = {model: Settings(model, _MIN_FACE) for model in SHIPPED}
        self._choices = [*shipped.values(), replace(shipped["faces"], verify=False), None]
        self.sides = Side(shipped["teli"], on_ready), Side(shipped["faces"], on_ready)

    def options(self) -> list[Option]:
        """Another choice for either side, the window's settings on both, and the heat maps."""
        left, right = self.sides
        return [
            Option("L", "Change left", partial(self._take_next, left)),
            Option("R", "Change right", partial(self._take_next, right)),
            Option("W", "Window's settings", self._take_window_settings),
            self.switch("H", "Surfaces", "heat"),
        ]

    def work(self, result: FrameResult) -> Callable[[], DuelState]:
        """Search a frame with both sides."""
        searches = [side.work(result) for side in self.sides]
        return lambda: DuelState(result.frame, tuple(search() for search in searches))

    def figures(self, state: DuelState) -> Figures:
        """Each side's surface."""
        entries = [entry for entry in state.entries if isinstance(entry, Entry)]
        return {replace(each.plot, title=describe(each.settings)): None for each in entries if each.plot}

    def close(self) -> None:
        """End the threads that load the detectors."""
        for side in self.sides:
            side.loader.close()

    def paint(self, painter: QPainter, area: QRectF, state: DuelState) -> None:
        """Paint both videos, each with its time under it."""
        line, (height, width) = painter.fontMetrics().height(), state.frame.image.shape[:2]
        for part, entry, side in zip(columns(area, line, 1, 1), state.entries, self.sides, strict=True):
            part = centred(part, part.width() * height / width + (HEADING + 1.8) * line)
            heading = entry if isinstance(entry, str) else describe(entry.settings)
            part = headed(painter, part, heading if side.choice else f"The window's: {heading}")
            self.pane.paint_frame(
                painter, part.adjusted(0, 0, 0, -1.8 * line), state.frame, self.look.mirrored
            )
            if isinstance(entry, Entry):
                self._paint_entry(painter, entry)

    def _paint_entry(self, painter: QPainter, entry: Entry) -> None:
        pane = self.pane
        under = pane.area.translated(0, pane.area.height() + 1.5 * painter.fontMetrics().height())
        time = f"{1000 * entry.seconds:.1f} ms"
        write(painter, under.topLeft(), time, (0, 0.8), size=1.6, colour=ACCENT, bold=True)
        text = f"{len(entry.faces)} found, from {entry.settings.min_face:g} px"
        write(painter, under.topRight(), text, (1, 0.8), colour=MUTED, width=0.55 * under.width())
        if entry.plot and self.heat:
            pane.paint_heat(painter, entry.plot, self.look)
        painter.save()
        use_small_print(painter)
        for face in entry.faces[:_MAX_BOXES]:
            pane.paint_box(painter, face.box, WHITE, f"{face.score:.2f}")
        painter.restore()

    def _take_next(self, side: Side) -> None:
        side.choice = self._choices[(self._choices.index(side.choice) + 1) % len(self._choices)]

    def _take_window_settings(self) -> None:
        """Keep the window's present settings on the left, and let the right follow the window from now on."""
        if (settings := self.session.settings) not in self._choices:
            self._choices.append(settings)
        self.sides[0].choice, self.sides[1].choice = settings, None
