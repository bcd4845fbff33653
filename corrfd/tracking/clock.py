"""Turns the time stamps of frames into a clock that only runs forward, and notices gaps between them."""

import math
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real

from corrfd.errors import InputError

_FRAME_TIME = 1 / 30
_LONGEST_STEP = 2.5
_GAP_RATIO = 3.0


class Continuity(StrEnum):
    """How a frame follows on from the one before it."""

    CONTINUOUS = "continuous"
    """It is close enough in time for a face's position to say who it is."""
    SPARSE = "sparse"
    """It is far away in time, but that may be the video's normal pace, as in a time-lapse."""
    BROKEN = "broken"
    """It is the first frame, or it comes after a gap or a jump back in time. No track goes on into it."""


@dataclass(frozen=True, slots=True)
class Clock:
    """The time of the latest frame. All values are in seconds."""

    now: float = 0.0
    """The time on a clock that only runs forward."""
    stamp: float | None = None
    """The time on the caller's clock, if the caller has given any."""
    interval: float | None = None
    """The time since the frame before, if there was one."""
    started: bool = False
    """True once there has been a frame."""

    def advanced(self, stamp: float | None) -> tuple["Clock", Continuity]:
        """Return the clock at the next frame, and how that frame follows on from the last."""
        if not (stamp is None or (isinstance(stamp, Real) and math.isfinite(stamp))):
            raise InputError(f"time must be a finite number of seconds, not {stamp!r}")
        if stamp is None:
            stamp = None if self.stamp is None else self.stamp + _FRAME_TIME
        step = 0.0 if stamp is None or self.stamp is None else float(stamp) - self.stamp
        interval = step if step > 1e-6 else _FRAME_TIME
        if not self.started or step < -_LONGEST_STEP:
            continuity = Continuity.BROKEN
        elif step <= _LONGEST_STEP:
            continuity = Continuity.CONTINUOUS
        elif self.interval is None or step <= _GAP_RATIO * self.interval:
            continuity = Continuity.SPARSE
        else:
            continuity = Continuity.BROKEN
        stamp = None if stamp is None else float(stamp)
        return Clock(self.now + interval, stamp, interval if self.started else None, True), continuity
