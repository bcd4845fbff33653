"""The only link between the interface thread and a player's threads."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from corrfd.analysis.plan import Plan
from corrfd.sources import Source
from corrfd_app.playback.status import PlaybackState as State
from corrfd_app.playback.status import PlayerStatus

# The state that each event leads to. An event changes nothing in a state that is not listed for it.
Transitions = dict[State, State]
_PLAY: Transitions = {State.PAUSED: State.PLAYING, State.LIVE_PAUSED: State.LIVE}
_PAUSE: Transitions = {State.PLAYING: State.PAUSED, State.LIVE: State.LIVE_PAUSED}
_DISCONNECT: Transitions = {State.LIVE: State.DISCONNECTED, State.LIVE_PAUSED: State.DISCONNECTED}


class PlayerChannel:
    """Holds one player's status. Any thread may call its methods, and only `wait` blocks.

    Each change replaces the whole status under a lock, and then calls `on_change` on the same thread.
    """

    def __init__(self, status: PlayerStatus, on_change: Callable[[], None]) -> None:
        self.closed = threading.Event()
        """Set by `close`. It cancels the opening of a camera."""
        self._status = status
        self._on_change = on_change
        self._errors: list[Exception] = []
        self._condition = threading.Condition()

    @property
    def status(self) -> PlayerStatus:
        """The latest snapshot."""
        return self._status

    # Orders, which come mostly from the session.

    def request(self, **intent: Any) -> None:
        """Change fields of the `PlaybackIntent`."""
        self._transition({}, **intent)

    def play(self, **intent: Any) -> None:
        """Leave a pause, and change fields of the intent in the same step."""
        self._transition(_PLAY, **intent)

    def pause(self, **intent: Any) -> None:
        """Pause, and change fields of the intent in the same step."""
        self._transition(_PAUSE, **intent)

    def edit_plan(self, edit: Callable[[Plan], Plan]) -> None:
        """Replace the plan by a function of it, with no other thread's change in between."""
        with self._condition:
            self.request(plan=edit(self._status.intent.plan))

    def close(self) -> None:
        """Tell the player to end."""
        self.closed.set()
        self.publish(state=State.CLOSED)

    # Reports, which come from the player.

    def publish(self, **fields: Any) -> None:
        """Change fields of the `PlayerStatus`."""
        with self._condition:
            self._status = replace(self._status, **fields)
            self._condition.notify_all()
        self._on_change()

    def opened(self, source: Source, state: State) -> None:
        """Report that the source is open, and start in the given state."""
        with self._condition:
            self._transition({State.OPENING: state})
            self.publish(source=source)

    def correct_plan(self, requested: Plan, actual: Plan) -> None:
        """Report the plan that is used in place of a requested one, unless a newer one has been requested."""
        self.edit_plan(lambda plan: actual if plan == requested else plan)

    def report_error(self, error: Exception) -> None:
        """Queue an error for the user to see."""
        with self._condition:
            self._errors.append(error)
        self._on_change()

    def disconnected(self, error: Exception) -> None:
        """Report that a live source is gone. Once the player has been closed, that is no error."""
        with self._condition:
            if self._status.state in _DISCONNECT:
                self._transition(_DISCONNECT)
                self.report_error(error)

    def failed(self, error: Exception) -> None:
        """Report the error that has ended the player."""
        with self._condition:
            self.report_error(error)
            self.publish(state=State.FAILED)

    def take_errors(self) -> list[Exception]:
        """Remove and return the queued errors."""
        with self._condition:
            errors, self._errors = self._errors, []
        return errors

    # Waiting, which only the player does.

    def wait(
        self, seen: PlayerStatus, timeout: float | None = None, ready: Callable[[], object] = lambda: False
    ) -> bool:
        """Sleep until the orders differ from those in `seen`, or `ready()` is true. False on a time-out."""

        def woken() -> bool:
            return self._status.state.finished or not self._status.same_orders(seen) or bool(ready())

        with self._condition:
            return self._condition.wait_for(woken, timeout)

    def notify(self) -> None:
        """Make `wait` call its `ready` again."""
        with self._condition:
            self._condition.notify_all()

    def _transition(self, transitions: Transitions, **intent: Any) -> None:
        with self._condition:
            old = self._status
            self.publish(state=transitions.get(old.state, old.state), intent=replace(old.intent, **intent))
