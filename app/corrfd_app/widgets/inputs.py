"""Input widgets that show a model's value, and emit `chosen` only when the user changes it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QSlider

from corrfd_app.widgets.panel import label


class ValueComboBox(QComboBox):
    """A drop-down list of named values."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=5)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._items: list[tuple[str, Any]] = []
        self.activated.connect(self._emit_chosen)

    def show_value(self, items: list[tuple[str, Any]], value: Any) -> None:
        """Offer some (text, value) items, and select the one with `value` unless the list is open."""
        if items != self._items:
            self._items = items
            self.clear()
            self.addItems([text for text, _ in items])
        if not self.view().isVisible():
            self.setCurrentIndex(next((n for n, item in enumerate(items) if item[1] == value), 0))

    def _emit_chosen(self, index: int) -> None:
        self.chosen.emit(self._items[index][1])


class ValueSlider(QSlider):
    """A slider over a list of values. Its label `readout` shows the value, formatted by `text`."""

    chosen = Signal(object)

    def __init__(self, values: Sequence[float], text: Callable[[float], str]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(len(values) - 1)
        self.setPageStep(math.ceil(len(values) / 20))
        self.readout = label()
        self._values = values
        self._text = text
        self.valueChanged.connect(self._emit_chosen)

    def show_value(self, value: float) -> None:
        """Show a value, and move the handle to the nearest step unless the user is holding it."""
        self.readout.setText(self._text(value))
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(min(range(len(self._values)), key=lambda n: abs(self._values[n] - value)))

    def _emit_chosen(self, index: int) -> None:
        self.chosen.emit(self._values[index])
