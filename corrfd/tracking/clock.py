"""Turns the time stamps of frames into a clock that only runs forward, and notices gaps between them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from corrfd.errors import InputError
from corrfd.tracking.packing import packable
from corrfd.tracking.parameters import Timing

Continuity = Literal["first", "continuous", "time-lapse", "gap", "jump back"]


@packable
@dataclass(frozen=True, slots=True)
class FrameClock:
    """The time of the latest frame, in seconds."""

    now: float = 0.0
    """The time on a clock that only runs forward."""
    stamp: float | None = None
    """The time on the caller's clock, if the caller has given any."""
    interval: float = 0.0
    """The time since the frame before."""
    continuity: Continuity | None = None
    """How the frame follows on from the one before."""

    @property
    def is_slow(self) -> bool:
        """True if the next frame cannot be waited for: frames are far apart, or this may be the only one."""
        return self.continuity != "continuous" or self.interval > Timing.slow_interval

    def advanced(self, stamp: float | None) -> "FrameClock":
        """Return the clock at the next frame, whose time stamp may be missing."""
        if stamp is None:
            stamp = None if self.stamp is None else self.stamp + Timing.frame_interval
        elif isinstance(stamp, Real) and math.isfinite(stamp):
            stamp = float(stamp)
        else:
            raise InputError(f"time must be a finite number of seconds, not {stamp!r}")
        step = 0.0 if stamp is None or self.stamp is None else stamp - self.stamp
        interval = step if step > 1e-6 else Timing.frame_interval
        return FrameClock(self.now + interval, stamp, interval, self._continuity_after(step))

    def _continuity_after(self, step: float) -> Continuity:
        if self.continuity is None:
            return "first"
        if abs(step) <= Timing.longest_step:
            return "continuous"
        if step < 0:
            return "jump back"
        is_regular = self.continuity == "first" or step <= Timing.gap_ratio * self.interval
        return "time-lapse" if is_regular else "gap"
