"""One target, any object."""

from collections.abc import Iterable

import cv2
import numpy as np

from corrfd.boxes import Box, as_box
from corrfd.images import to_grey
from corrfd.tracking.results import State, View

_SIDE = 64
_AXIS = np.arange(_SIDE) - _SIDE // 2
_GOAL = np.fft.rfft2(np.exp(-(_AXIS[:, None] ** 2 + _AXIS**2) / 8))
_TAPER = np.outer(np.hanning(_SIDE), np.hanning(_SIDE))


class Tracker:
    """Follows the object in `box` from `image` on."""

    def __init__(
        self,
        image: np.ndarray,
        box: Iterable[float],
        *,
        features: str = "channels",
        learning_rate: float | None = None,
    ) -> None:
        self.state = State(as_box(box), 0.0, False)
        self.rate = 0.125 if learning_rate is None else learning_rate
        spectrum = self._spectrum(image)
        self.a, self.b = _GOAL * spectrum.conj(), abs(spectrum) ** 2
        self.update(image)

    def _spectrum(self, image: np.ndarray) -> np.ndarray:
        box = self.state.box
        patch = cv2.getRectSubPix(to_grey(image), (int(2 * box.w) + 1, int(2 * box.h) + 1), box.centre)
        self.patch = cv2.resize(patch, (_SIDE, _SIDE))
        self.extent = Box.around(*box.centre, 2 * box.w, 2 * box.h)
        values = np.log1p(self.patch.astype(float))
        return np.fft.rfft2((values - values.mean()) / (values.std() + 1e-3) * _TAPER)

    def update(self, image: np.ndarray) -> State:
        self.surface = surface = np.fft.irfft2(self._spectrum(image) * self.a / (self.b + 1))
        row, column = divmod(int(surface.argmax()), _SIDE)
        psr = float((surface.max() - surface.mean()) / (surface.std() + 1e-6))
        box = self.state.box
        if psr > 5:
            box = box.shifted((column / 32 - 1) * box.w, (row / 32 - 1) * box.h)
        self.state = State(box, psr, psr <= 5)
        if psr > 5:
            spectrum = self._spectrum(image)
            self.a = self.a + self.rate * (_GOAL * spectrum.conj() - self.a)
            self.b = self.b + self.rate * (abs(spectrum) ** 2 - self.b)
        return self.state

    def view(self) -> View:
        taps = np.fft.fftshift(np.fft.irfft2((self.a / (self.b + 1)).conj()))[None].astype(np.float32)
        return View(
            self.patch, taps, self.surface.astype(np.float32), self.extent, self.state.psr, self.state.lost
        )
