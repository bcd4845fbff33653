"""Moving through the session's source: play, step, jump, speed and loop."""

import re
from typing import NamedTuple

from corrfd.analysis.log import TrackLog
from corrfd.errors import InputError
from corrfd_app.models.session import WHOLE, Session
from corrfd_app.playback.desk import Seek

SPEEDS = (0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 4.0, 8.0)


class Span(NamedTuple):
    """The frames that can be reached, and what is known of them."""

    first: int
    last: int
    log: TrackLog


class Transport:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def span(self) -> Span:
        desk = self._session.desk
        known = desk.analysis or desk.history
        return Span(known.first, known.last, known.log) if known else Span(0, 0, TrackLog())

    @property
    def position(self) -> int:
        """The frame that is showing, or that has been asked for and is on its way."""
        seek, shown = self._session.wish.seek, self._session.shown
        if seek and seek.index is not None and (shown is None or shown.seek is not seek):
            return seek.index
        return shown.moment.frame.index if shown else 0

    def toggle(self) -> None:
        session, span = self._session, self.span
        if session.wish.playing:
            self.step(0)
        elif session.request and session.desk.ended:
            session.open(session.request)
        elif session.live:
            session.desk.ask(playing=True, seek=None)
        else:
            session.desk.ask(playing=True, seek=Seek(0 if self.position >= span.last else self.position))

    def step(self, frames: int) -> None:
        self.go_to(self.position + frames)

    def step_seconds(self, seconds: float) -> None:
        if source := self._session.source:
            self.go_to(self.position + round(seconds * source.fps))

    def go_to(self, index: int, *, pause: bool = True) -> None:
        """The player puts a number past the end right, since only it may know where the end is."""
        session = self._session
        playing = session.wish.playing and not pause and not session.live
        session.desk.ask(playing=playing, seek=Seek(max(index, self.span.first)))

    def go_to_end(self) -> None:
        self.go_to(self.span.last)

    def go_to_text(self, text: str) -> None:
        self._session.desk.ask(playing=False, seek=parse_place(text))

    def go_to_event(self, direction: int) -> None:
        log = self.span.log
        index = log.event_after(self.position) if direction > 0 else log.event_before(self.position)
        if index is None or index < self.span.first:
            analysis = self._session.desk.analysis
            where = " in the frames analysed so far" if analysis and not analysis.complete else ""
            self._session.say(f"There is no {'later' if direction > 0 else 'earlier'} event{where}.")
        else:
            self.go_to(index)

    def change_speed(self, steps: int) -> None:
        position = SPEEDS.index(self._session.wish.speed) + steps
        self._session.desk.ask(speed=SPEEDS[min(max(position, 0), len(SPEEDS) - 1)])

    def set_loop(self, loop: tuple[int, int] | None) -> None:
        self._session.desk.ask(loop=loop)

    def toggle_loop(self) -> None:
        self.set_loop(None if self._session.wish.loop else WHOLE)

    def loop_from_here(self) -> None:
        last = (self._session.wish.loop or WHOLE)[1]
        self.set_loop((self.position, last if last > self.position else WHOLE[1]))

    def loop_to_here(self) -> None:
        first = (self._session.wish.loop or WHOLE)[0]
        self.set_loop((first if first < self.position else 0, self.position))


def parse_place(text: str) -> Seek:
    """A frame's number, such as 4312 or 4,312, or a time, such as 2:23.7, 1:02:03 or 90s."""
    text = text.strip().lower()
    if re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}([, ][0-9]{3}){1,2}", text):
        return Seek(int(re.sub("[, ]", "", text)))
    if re.fullmatch(r"([0-9]{1,6}:){0,2}[0-9]{1,6}(\.[0-9]+)? ?s?", text):
        parts = reversed(text.rstrip("s ").split(":"))
        return Seek(seconds=sum(float(part) * 60**power for power, part in enumerate(parts)))
    raise InputError(f"'{text}' is neither a frame's number, such as 4312, nor a time, such as 2:23.7")


def clock_text(seconds: float, decimals: int = 2) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
