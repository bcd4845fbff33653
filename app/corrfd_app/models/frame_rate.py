"""Measuring the frame rate and the time that each stage of the engine takes."""

from collections import deque
from statistics import median
from time import monotonic


class FrameRateMeter:
    """Keeps the timings of the frames that were shown in the last second."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, dict[str, float]]] = deque()

    def add(self, seconds: dict[str, float]) -> None:
        """Count a frame that is shown now. `seconds` has the time that each stage took on it."""
        now = monotonic()
        self._frames.append((now, seconds))
        while len(self._frames) > 2 and now - self._frames[0][0] > 1:
            self._frames.popleft()

    def clear(self) -> None:
        """Forget all frames."""
        self._frames.clear()

    @property
    def fps(self) -> float | None:
        """Frames per second, or None if there are too few or none has come for two seconds."""
        frames = self._frames
        if len(frames) < 2 or frames[-1][0] == frames[0][0] or monotonic() - frames[-1][0] > 2:
            return None
        return (len(frames) - 1) / (frames[-1][0] - frames[0][0])

    @property
    def stage_seconds(self) -> dict[str, float]:
        """The median time of each stage, which a single slow frame does not change."""
        times: dict[str, list[float]] = {}
        for _, seconds in self._frames:
            for stage, value in seconds.items():
                times.setdefault(stage, []).append(value)
        return {stage: median(values) for stage, values in times.items()}
