"""Measures how long each stage of a frame takes."""

from time import perf_counter


class Stopwatch:
    """It starts when it is made. `seconds` has the time of each stage so far."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        """Charge the time since the last lap to a stage."""
        now = perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - self._last
        self._last = now
