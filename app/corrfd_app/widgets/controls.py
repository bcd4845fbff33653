"""The live controls: detector, tracker and surface."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QSlider, QWidget

from corrfd.detection.model import SHIPPED
from corrfd.export import COLOUR_MAPS
from corrfd.settings import SMALLEST_FACE
from corrfd_app import engine
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import Panel, label

_FROM_FILE = "From a file…"
_SHARES = [n / 100 for n in range(101)]
_FACES = [SMALLEST_FACE, 12, 14, 16, 18, 20, 24, 28, 32, 36, 40, 48, 56, 64, 80, 100, 120, 160, 200, 280, 400]
_RATES = [0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.05, 0.075, 0.1, 0.125, 0.2, 0.3, 0.5, 0.75, 1]


class Choice(QComboBox):
    """A list that reports only what the user chooses."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=5)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._items: list[tuple[str, Any]] = []
        self.activated.connect(self._report)

    def show_value(self, items: list[tuple[str, Any]], value: Any) -> None:
        if items != self._items:
            self._items = items
            self.clear()
            self.addItems([text for text, _ in items])
        if not self.view().isVisible():
            self.setCurrentIndex(next((n for n, item in enumerate(items) if item[1] == value), 0))

    def _report(self, index: int) -> None:
        self.chosen.emit(self._items[index][1])


class Steps(QSlider):
    """A slider over a list of values, with a read-out."""

    chosen = Signal(object)

    def __init__(self, values: Sequence[float], text: Callable[[float], str]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(len(values) - 1)
        self.setPageStep(math.ceil(len(values) / 20))
        self.readout = label()
        self._values = values
        self._text = text
        self.valueChanged.connect(self._report)

    def show_value(self, value: float) -> None:
        self.readout.setText(self._text(value))
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(min(range(len(self._values)), key=lambda n: abs(self._values[n] - value)))

    def _report(self, index: int) -> None:
        self.chosen.emit(self._values[index])


class Controls(Panel):
    model_file_wanted = Signal()

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self._grid = QGridLayout(self)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self.model, self.features, self.filter, self.scale, self.colours = (Choice() for _ in range(5))
        self.threshold = Steps(_SHARES, "{:.2f}".format)
        self.min_face = Steps(_FACES, "{:g} px".format)
        self.learning_rate = Steps(_RATES, "{:g}".format)
        self.opacity = Steps(_SHARES, "{:.0%}".format)
        self.verify = QCheckBox("Verifier")
        self.peaks = QCheckBox("Mark every peak")

        self._heading("Detector")
        self._row("Model", self.model, "faces is the default; the others are the two papers' systems")
        self._row("Threshold", self.threshold, "The lowest score that counts as a face")
        self._row("Smallest face", self.min_face, "The height of the smallest face to look for")
        self._row("", self.verify, "Off, every peak of the bank above the threshold counts as a face")
        self._heading("Tracker")
        self._row("Features", self.features, "The detector's channels, or Bolme's plain grey MOSSE")
        self._row("Learning rate", self.learning_rate, "The weight of the newest frame in a tracker's filter")
        self._heading("Surface")
        self._row("Filter", self.filter, "Whose response is laid over the video")
        self._row("Scale", self.scale, "For which size of face")
        self._row("Colours", self.colours, "All can be read with colour blindness")
        self._row("Opacity", self.opacity, "Low values fade first; 100% shows the surface alone")
        self._row("", self.peaks, "Green: a face. Orange: passed the first stage. White: rejected at once")
        self._grid.setRowStretch(self._grid.rowCount(), 1)

        self.model.chosen.connect(self._choose_model)
        self.threshold.chosen.connect(lambda value: session.configure(threshold=value))
        self.min_face.chosen.connect(lambda value: session.configure(min_face=value))
        self.verify.clicked.connect(lambda on: session.configure(verify=on))
        self.features.chosen.connect(lambda value: session.configure(features=value, learning_rate=None))
        self.learning_rate.chosen.connect(lambda value: session.configure(learning_rate=value))
        self.filter.chosen.connect(lambda value: display.pick(filter=value))
        self.scale.chosen.connect(lambda value: display.pick(level=value))
        self.colours.chosen.connect(lambda value: display.set(colour_map=value))
        self.opacity.chosen.connect(lambda value: display.set(opacity=value, heat=True))
        self.peaks.clicked.connect(lambda on: display.set(peaks=on))
        self._shown: tuple[object, ...] = ()
        self.refresh()

    def refresh(self) -> None:
        settings, options, focus = self.session.settings, self.display.options, self.display.focus
        moment = self.session.moment
        trace = moment.trace if moment else None
        names, heights = (
            (trace.filter_names, [level.face_height for level in trace.levels]) if trace else ((), [])
        )
        if self._shown == (shown := (settings, options, focus, names, heights, moment is None)):
            return
        self._shown = shown
        models = [(Path(name).name, name) for name in dict.fromkeys((*SHIPPED, settings.model))]
        self.model.show_value([*models, (_FROM_FILE, None)], settings.model)
        self.threshold.show_value(settings.threshold)
        self.min_face.show_value(settings.min_face)
        self.verify.setChecked(settings.verify)
        self.features.show_value([("Channels", "channels"), ("Plain grey", "grey")], settings.features)
        self.learning_rate.setEnabled(moment is not None)
        if settings.learning_rate is not None:
            self.learning_rate.show_value(settings.learning_rate)
        elif moment:
            self.learning_rate.show_value(engine.DESIGNS[settings.features].learning_rate)
        self.filter.show_value([("Best", None), *((name, n) for n, name in enumerate(names))], focus.filter)
        self.scale.show_value(
            [("Best", None), *((f"{h:.0f} px", n) for n, h in enumerate(heights))], focus.level
        )
        self.colours.show_value([(name.capitalize(), name) for name in COLOUR_MAPS], options.colour_map)
        self.opacity.show_value(options.opacity)
        self.peaks.setChecked(options.peaks)

    def _choose_model(self, model: str | None) -> None:
        if model is None:
            self._shown = ()
            self.refresh()
            self.model_file_wanted.emit()
        else:
            self.session.configure(model=model)

    def _heading(self, text: str) -> None:
        self._grid.addWidget(label(text, "heading"), self._grid.rowCount(), 0, 1, 2)

    def _row(self, name: str, control: QWidget, tip: str) -> None:
        grid, row = self._grid, self._grid.rowCount()
        control.setToolTip(tip)
        control.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the video
        if name:
            control.setAccessibleName(name)
        if isinstance(control, Steps):
            grid.addWidget(label(name), row, 0, 1, 2, Align.AlignLeft)
            grid.addWidget(control.readout, row, 1, Align.AlignRight)
            grid.addWidget(control, row + 1, 0, 1, 2)
        elif name:
            grid.addWidget(label(name), row, 0)
            grid.addWidget(control, row, 1)
        else:
            grid.addWidget(control, row, 0, 1, 2)
