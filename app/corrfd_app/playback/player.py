"""The thread that opens one source and serves it until the desk stops."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.saved import SavedAnalysis
from corrfd.errors import SourceError
from corrfd.sources import SeekableSource, Source
from corrfd_app.models.surfaces import warm_up
from corrfd_app.playback.desk import Desk
from corrfd_app.playback.live import Live
from corrfd_app.playback.review import Review


class Player(threading.Thread):
    def __init__(self, desk: Desk, opener: Callable[[], Source], saved: SavedAnalysis | None = None) -> None:
        super().__init__(name="corrfd player")
        self.desk = desk
        self._opener = opener
        self._saved = saved
        self._source: Source | None = None

    def open(self) -> None:
        """Open the source on the calling thread. Otherwise the player's own thread does."""
        with self._reporting():
            self._source = self._opener()

    def run(self) -> None:
        if self._source is None and not self.desk.ended:
            self.open()
        if self._source:
            with self._reporting(), self._source:
                self._serve(self._source)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.desk.ended = True
            self.desk.report(error)

    def _serve(self, source: Source) -> None:
        desk, saved = self.desk, self._saved
        if isinstance(source, SeekableSource):
            analysis = Analysis(source, desk.wish.plan, saved.log if saved else None)
            analysis.complete = saved is not None and saved.complete
            run: Callable[[], None] = Review(desk, analysis, 0).run
        elif saved:
            raise SourceError(f"{source.name} is live, so it is not the video that was analysed")
        else:
            run = Live(desk, source).run
        desk.source = source
        desk.ask()
        try:
            warm_up()
            run()
        finally:
            if desk.analysis:
                desk.analysis.cancel()
                desk.analysis.wait()
