"""The source that is open, its settings, and the frame that is showing."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan, Seed
from corrfd.analysis.saved import SavedAnalysis
from corrfd.boxes import Box
from corrfd.settings import Settings
from corrfd.sources import Demo, Source, open_source, source_name
from corrfd_app.models.notices import Notice, error_notice, sentence
from corrfd_app.playback.desk import Desk, Shown, Wish
from corrfd_app.playback.player import Player

WHOLE = (0, sys.maxsize)
"""The loop over all frames."""


@dataclass(frozen=True)
class Request:
    """What to open."""

    spec: str
    size: tuple[int, int] | None = None
    """To ask of a camera."""
    saved: SavedAnalysis | None = None
    file: str | None = None
    """Where `saved` was read from."""
    or_demo: bool = False
    """Whether to play the demo, and say why, if it does not open."""

    @property
    def camera(self) -> bool:
        return self.spec.isdecimal()

    @property
    def name(self) -> str:
        return f"camera {self.spec}" if self.camera else source_name(self.spec)


class Session(QObject):
    """It lives on the interface thread. A source that fails to open leaves the one before it playing."""

    frame_changed = Signal()
    changed = Signal()
    """The source, the wish or the plan."""
    ticked = Signal()
    """A few times a second, for progress."""
    opened = Signal()
    saved = Signal(str)
    noticed = Signal(object)
    _woken = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.desk = Desk(Wish(Plan(settings), playing=False), self._wake)
        self.request: Request | None = None
        self.opening: Request | None = None
        self.shown: Shown | None = None
        self._saved_seeds: tuple[Seed, ...] = ()
        self._next_desk: Desk | None = None
        self._players: dict[Player, str] = {}
        self._announced: tuple[Wish | None, Analysis | None] = None, None
        self._problems = 0
        self._reported: Exception | None = None
        self._awake = False
        self._woken.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    @property
    def moment(self) -> FrameResult | None:
        return self.shown.moment if self.shown else None

    @property
    def wish(self) -> Wish:
        return self.desk.wish

    @property
    def settings(self) -> Settings:
        return self.wish.plan.settings

    @property
    def source(self) -> Source | None:
        return self.desk.source

    @property
    def live(self) -> bool:
        return self.source is not None and self.source.live

    @property
    def analysis(self) -> Analysis | None:
        """The analysis under the present plan. None while a live source runs, or a new plan is on its way."""
        analysis = self.desk.analysis
        return analysis if analysis and analysis.plan == self.wish.plan else None

    @property
    def unsaved_boxes(self) -> bool:
        return not self.live and not set(self.wish.plan.seeds) <= set(self._saved_seeds)

    def open(self, request: Request) -> None:
        if self._next_desk:
            self._next_desk.stop()
        settings = replace(self.settings, region=None) if self.request else self.settings
        wish = Wish(
            request.saved.plan if request.saved else Plan(settings),
            playing=request.saved is None,
            loop=WHOLE if request.spec == Demo.NAME else None,
        )
        self._next_desk, self.opening = Desk(wish, self._wake), request
        # A camera cannot be opened twice, so whoever has it lets go first.
        holders = [
            player for player, spec in self._players.items() if request.camera and spec == request.spec
        ]
        _stop(holders)
        player = Player(self._next_desk, partial(_open, request, holders), request.saved)
        if request.camera and sys.platform == "darwin":
            player.open()  # macOS asks for permission to use a camera only on the main thread
        self._players[player] = request.spec
        player.start()
        self.changed.emit()

    def close(self) -> None:
        """End all threads. It returns when they are gone."""
        self._timer.stop()
        self._next_desk = self.opening = None
        _stop(self._players)
        while self._players:
            self._players.popitem()[0].join()

    def configure(self, **changes: Any) -> None:
        """Change fields of `Settings`. Drawn boxes are kept."""
        settings = replace(self.settings, **changes)
        if settings != self.settings:
            self.desk.ask(plan=replace(self.wish.plan, settings=settings))
            if self._next_desk and self.opening and not self.opening.saved:
                self._next_desk.ask(plan=Plan(replace(settings, region=None)))

    def reset_settings(self) -> None:
        self.configure(**vars(Settings()))

    def toggle_analysis(self) -> None:
        if analysis := self.analysis:
            analysis.cancel() if analysis.running else analysis.start()

    def draw(self, box: Box, frame: int) -> None:
        """Track a box from a frame on."""
        self.keep_seeds((*self.wish.plan.seeds, Seed(frame, box)))

    def undo_box(self) -> None:
        self.keep_seeds(self.wish.plan.seeds[:-1])

    def keep_seeds(self, seeds: tuple[Seed, ...]) -> None:
        self.desk.ask(plan=replace(self.wish.plan, seeds=seeds))

    def mark_saved(self, seeds: tuple[Seed, ...], path: str) -> None:
        self._saved_seeds = seeds
        self.saved.emit(path)
        self.changed.emit()

    def say(self, text: str) -> None:
        self.noticed.emit(Notice(text))

    def complain(self, error: BaseException) -> None:
        self.noticed.emit(error_notice(error))

    def _wake(self) -> None:
        if not self._awake:
            self._awake = True
            self._woken.emit()

    def _collect(self) -> None:
        self._awake = False
        if self._next_desk and self.opening:
            self._follow_opening(self._next_desk, self.opening)
        desk = self.desk
        while desk.errors:
            self.complain(desk.errors.popleft())
        if desk.shown is not self.shown:
            first, self.shown = self.shown is None, desk.shown
            self.frame_changed.emit()
            if first:
                self.changed.emit()
        if desk.wish is not self._announced[0] or desk.analysis is not self._announced[1]:
            self._announced = desk.wish, desk.analysis
            self.changed.emit()

    def _follow_opening(self, desk: Desk, request: Request) -> None:
        if desk.source:
            self.desk.stop()
            desk.ask(trace=self.wish.trace, views=self.wish.views)
            self.desk, self.request, self._problems = desk, request, 0
            self._saved_seeds = desk.wish.plan.seeds
            self._next_desk = self.opening = None
            self.opened.emit()
        elif desk.ended and desk.errors:
            self._next_desk = self.opening = None
            notice = error_notice(desk.errors.popleft())
            if request.or_demo:
                notice = Notice(f"{notice.text} Playing the demo instead.")
                self.open(Request(Demo.NAME))
            self.noticed.emit(notice)
            self.changed.emit()

    def _tick(self) -> None:
        self._players = {player: spec for player, spec in self._players.items() if player.is_alive()}
        if self.source and len(self.source.problems) > self._problems:
            self._problems = len(self.source.problems)
            self.noticed.emit(Notice(sentence(self.source.problems[-1]), error=True))
        if analysis := self.analysis:
            if analysis.error and analysis.error is not self._reported:
                self._reported = analysis.error
                self.complain(analysis.error)
            diverged, analysis.diverged = analysis.diverged, None
            if diverged is not None:
                self.say(
                    f"The saved tracks no longer match from frame {diverged:,}, so they are being made anew. "
                    "The video, the model or the computer has changed."
                )
        self.ticked.emit()


def _stop(players: Iterable[Player]) -> None:
    for player in players:
        player.desk.ended = True
        player.desk.stop()


def _open(request: Request, holders: list[Player]) -> Source:
    while holders:
        holders.pop().join()
    return open_source(request.spec, size=request.size)
