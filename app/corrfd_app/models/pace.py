"""The frame rate and the time per stage, over the last second."""

from collections import deque
from statistics import median
from time import monotonic


class Pace:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, dict[str, float]]] = deque()

    def add(self, seconds: dict[str, float]) -> None:
        """Note a frame that is shown now."""
        now = monotonic()
        self._frames.append((now, seconds))
        while len(self._frames) > 2 and now - self._frames[0][0] > 1:
            self._frames.popleft()

    def clear(self) -> None:
        self._frames.clear()

    @property
    def fps(self) -> float | None:
        frames = self._frames
        if len(frames) < 2 or frames[-1][0] == frames[0][0] or monotonic() - frames[-1][0] > 2:
            return None
        return (len(frames) - 1) / (frames[-1][0] - frames[0][0])

    @property
    def stages(self) -> dict[str, float]:
        """Median seconds, which one slow frame does not move."""
        times: dict[str, list[float]] = {}
        for _, seconds in self._frames:
            for stage, value in seconds.items():
                times.setdefault(stage, []).append(value)
        return {stage: median(values) for stage, values in times.items()}
