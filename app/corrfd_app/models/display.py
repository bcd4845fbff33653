"""How the session's frame is shown."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from corrfd.detection.results import Point
from corrfd.export import COLOUR_MAPS
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import Surface, choose_surface


@dataclass(frozen=True)
class Options:
    """The choices that are remembered between runs."""

    heat: bool = True
    opacity: float = 0.75
    colour_map: str = next(iter(COLOUR_MAPS))
    peaks: bool = False
    mirrored: bool = False
    mirror_live: bool = False
    """Whether a live source opens mirrored, as the last one was left. A file never does."""
    theme: str = "dark"


@dataclass(frozen=True)
class Focus:
    """What the user has picked out. It lasts as long as the source."""

    filter: int | None = None
    level: int | None = None
    probe: Point | None = None
    """Where "why (not) here?" was asked."""
    drawing_region: bool = False


class Display(QObject):
    """It also tells the player which working is looked at, so that the rest costs nothing."""

    changed = Signal()

    def __init__(self, session: Session, options: Options) -> None:
        super().__init__()
        self.options = options
        self.focus = Focus()
        self._session = session
        self._watchers: dict[str, str] = {}
        self._surface: tuple[object, Focus, Surface | None] | None = None
        session.opened.connect(self._reset)
        self._announce()

    @property
    def surface(self) -> Surface | None:
        """The chosen surface of the frame that is showing."""
        moment = self._session.moment
        if self._surface is None or self._surface[0] is not moment or self._surface[1] != self.focus:
            chosen = choose_surface(moment.trace if moment else None, self.focus.filter, self.focus.level)
            self._surface = moment, self.focus, chosen
        return self._surface[2]

    @property
    def overlaid(self) -> Surface | None:
        """The chosen surface, if it is laid over the video."""
        return self.surface if self.options.heat else None

    def set(self, **changes: Any) -> None:
        if "mirrored" in changes and self._session.live:
            changes["mirror_live"] = changes["mirrored"]
        self.options = replace(self.options, **changes)
        self._announce()

    def pick(self, **changes: Any) -> None:
        self.focus = replace(self.focus, **changes)
        self._announce()

    def watch(self, panel: str, needs: str, visible: bool) -> None:
        """Note whether a panel that needs the "trace" or the "views" is on screen."""
        self._watchers[panel] = needs if visible else ""
        self._announce()

    def _reset(self) -> None:
        self.focus = Focus()
        self.set(mirrored=self.options.mirror_live and self._session.live)

    def _announce(self) -> None:
        needs, wish = self._watchers.values(), self._session.wish
        trace = self.options.heat or self.options.peaks or self.focus.probe is not None or "trace" in needs
        if (trace, "views" in needs) != (wish.trace, wish.views):
            self._session.desk.ask(trace=trace, views="views" in needs)
        self.changed.emit()
