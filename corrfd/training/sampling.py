"""Online hard-example mining: examples are drawn more often while the net still gets them wrong."""

import numpy as np

_MEMORY = 0.4  # An example's old error keeps this weight when a new one is measured.


class HardExampleSampler:
    """Draws example n in proportion to `odds[n] * (errors[n] + floor) ** power`.

    Errors above `ceiling` count no more, since the worst "background" is often a face that nobody labelled.
    """

    def __init__(
        self, odds: np.ndarray, errors: np.ndarray, floor: float, ceiling: float, power: float
    ) -> None:
        self.errors = errors.astype(np.float32)
        self._odds, self._floor, self._ceiling, self._power = odds, floor, ceiling, power

    def draw(self, batches: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """The indices of `count` examples for each of some batches."""
        odds = self._odds * (self.errors.astype(float) + self._floor) ** self._power
        return rng.choice(len(odds), (batches, count), p=odds / odds.sum())

    def record(self, examples: np.ndarray, errors: np.ndarray) -> None:
        """Note how wrong the net was about these examples."""
        self.errors[examples] = _MEMORY * self.errors[examples] + (1 - _MEMORY) * errors.clip(
            0, self._ceiling
        )
