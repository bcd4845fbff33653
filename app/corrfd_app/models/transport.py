"""Moving through the session's source: play, step, jump, speed and loop."""

import re

from corrfd.errors import InputError
from corrfd_app.models.session import Session
from corrfd_app.playback.status import ALL_FRAMES, PlaybackState, Seek

SPEEDS = (0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 4.0, 8.0)


class Transport:
    """The transport controls of a video player, as commands to the session. It has no state of its own."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def position(self) -> int:
        """The number of the frame that was asked for last or, once that has come, of the one showing."""
        status = self._session.status
        seek = status.intent.seek
        if seek and seek.index is not None and seek is not status.answered_seek:
            return seek.index
        return status.result.frame.index if status.result else 0

    def toggle(self) -> None:
        """Pause or play. A video at its end starts again, and a source that is gone is reopened."""
        session = self._session
        if session.state.playing:
            self.pause()
        elif session.state is PlaybackState.PAUSED:
            session.play(Seek(0 if self.position >= session.status.span.last else self.position))
        elif session.state is PlaybackState.LIVE_PAUSED:
            session.play(None)
        else:
            session.reopen()

    def pause(self) -> None:
        """Pause on the frame that is showing."""
        self.go_to(self.position)

    def step(self, frames: int) -> None:
        """Pause some frames later, or earlier if the number is negative."""
        self.go_to(self.position + frames)

    def step_seconds(self, seconds: float) -> None:
        """Pause some seconds later, or earlier if the number is negative."""
        if source := self._session.status.source:
            self.step(round(seconds * source.fps))

    def go_to(self, index: int, *, pause: bool = True) -> None:
        """Show a frame. With `pause=False`, a video that is playing plays on from there.

        A number past the end is left for the player to correct, since only it may know where the end is.
        """
        session = self._session
        seek = Seek(max(index, session.status.span.first))
        session.pause(seek) if pause or session.is_live else session.set_intent(seek=seek)

    def go_to_event(self, direction: int) -> None:
        """Pause on the next frame with a track event, or on the previous one if `direction` is negative."""
        first, tracks = self._session.status.span.first, self._session.sync_tracks()
        index = tracks.event_after(self.position) if direction > 0 else tracks.event_before(self.position)
        if index is None or index < first:
            analysis = self._session.status.analysis
            where = " in the frames analysed so far" if analysis and not analysis.complete else ""
            self._session.notify(f"There is no {'later' if direction > 0 else 'earlier'} event{where}.")
        else:
            self.go_to(index)

    def change_speed(self, steps: int) -> None:
        """Move up or down the list of `SPEEDS`."""
        position = SPEEDS.index(self._session.intent.speed) + steps
        self._session.set_intent(speed=SPEEDS[min(max(position, 0), len(SPEEDS) - 1)])

    def toggle_loop(self) -> None:
        """Loop over the whole source, or stop looping."""
        self._session.set_intent(loop=None if self._session.intent.loop else ALL_FRAMES)

    def loop_from_here(self) -> None:
        """Make the current frame the first of the loop."""
        last = (self._session.intent.loop or ALL_FRAMES)[1]
        self._session.set_intent(loop=(self.position, last if last > self.position else ALL_FRAMES[1]))

    def loop_to_here(self) -> None:
        """Make the current frame the last of the loop."""
        first = (self._session.intent.loop or ALL_FRAMES)[0]
        self._session.set_intent(loop=(first if first < self.position else 0, self.position))


def parse_seek(text: str) -> Seek:
    """Read a frame's number, such as 4312 or 4,312, or a time, such as 2:23.7, 1:02:03 or 90s."""
    text = text.strip().lower()
    if re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}([, ][0-9]{3}){1,2}", text):
        return Seek(int(re.sub("[, ]", "", text)))
    if re.fullmatch(r"([0-9]{1,6}:){0,2}[0-9]{1,6}(\.[0-9]+)? ?s?", text):
        parts = reversed(text.rstrip("s ").split(":"))
        return Seek(seconds=sum(float(part) * 60**power for power, part in enumerate(parts)))
    raise InputError(f"'{text}' is neither a frame's number, such as 4312, nor a time, such as 2:23.7")


def clock_text(seconds: float, decimals: int = 2) -> str:
    """Write a time as 2:23.70 or, from an hour on, as 1:02:03.00."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
