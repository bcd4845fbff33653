"""The panel with the settings of the detector and the trackers, and the options of the heat map."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from corrfd.detection.model import SHIPPED
from corrfd.export import COLOUR_MAPS
from corrfd.settings import SMALLEST_FACE, Settings
from corrfd.tracking.parameters import default_learning_rate
from corrfd_app.models.display import Display
from corrfd_app.models.frame_plots import level_name
from corrfd_app.models.glossary import tooltip
from corrfd_app.models.model_choice import ModelChooser, good_for, ignored_settings
from corrfd_app.models.session import Session
from corrfd_app.widgets.inputs import ValueComboBox, ValueSlider
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import Panel, label

_FROM_FILE = "From a file…"
_FRACTIONS = [n / 100 for n in range(101)]
_SIZES = [SMALLEST_FACE, 12, 14, 16, 18, 20, 24, 28, 32, 36, 40, 48, 56, 64, 80, 100, 120, 160, 200, 280, 400]
_RATES = [0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.05, 0.075, 0.1, 0.125, 0.2, 0.3, 0.5, 0.75, 1]
_MEMORIES = [0, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600]


class ControlsPanel(Panel):
    """Each control takes effect at once."""

    model_file_wanted = Signal()
    """The user wants to choose a model file."""

    def __init__(self, session: Session, display: Display, models: ModelChooser) -> None:
        super().__init__(session, display)
        self._models = models
        self._grid = QGridLayout(self)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self.model, self.features, self.filter, self.scale, self.colours = (ValueComboBox() for _ in range(5))
        self.threshold = ValueSlider(_FRACTIONS, "{:.2f}".format)
        self.min_face = ValueSlider(_SIZES, "{:g} px".format)
        self.learning_rate = ValueSlider(_RATES, "{:g}".format)
        self.drawn_rate = label(role="hint")
        self.remember = ValueSlider(_MEMORIES, "{:g} s".format)
        self.opacity = ValueSlider(_FRACTIONS, "{:.0%}".format)
        self.verify = QCheckBox("Verifier")
        self.any_roll = QCheckBox("Any roll")
        self.about_model = label(role="hint", wrap=True)
        self.peaks = QCheckBox("Mark every peak")

        self._add_heading("Detector")
        self._add("Model", self.model, "faces is the default; the others are the two papers' systems")
        self._grid.addWidget(self.about_model, self._grid.rowCount(), 0, 1, 2)
        self._add("Threshold", self.threshold, "The lowest score that counts as a face")
        self._add("Smallest face", self.min_face, "The height of the smallest face to look for")
        self._add("", self.verify, f"{tooltip('verifier')}<p>Off, every peak above the threshold counts.</p>")
        self._add("", self.any_roll, "Find faces at every angle, even upside down, in about twice the time")
        self._add_heading("Tracker")
        self._add("Features", self.features, "The detector's channels, or Bolme's plain grey MOSSE")
        self._add("Learning rate", self.learning_rate, "The weight of the newest frame in a tracker's filter")
        self._grid.addWidget(self.drawn_rate, self._grid.rowCount(), 0, 1, 2, Align.AlignRight)
        self._add("Remember", self.remember, "How long a person who is out of sight keeps their identity")
        self._add_heading("Surface")
        self._add("Filter", self.filter, "Whose response is laid over the video")
        self._add("Scale", self.scale, "For which size of face")
        self._add("Colours", self.colours, "All can be read with colour blindness")
        self._add("Opacity", self.opacity, "Low values are clear up to 80%; 100% shows the surface alone")
        self._add("", self.peaks, "Green: a face. Orange: passed the first stage. White: rejected at once")
        self._grid.setRowStretch(self._grid.rowCount(), 1)

        self.model.chosen.connect(self._choose_model)
        self.threshold.chosen.connect(lambda value: session.configure(threshold=value))
        self.min_face.chosen.connect(lambda value: session.configure(min_face=value))
        self.verify.clicked.connect(lambda on: session.configure(verify=on))
        self.any_roll.clicked.connect(lambda on: session.configure(any_roll=on))
        models.changed.connect(self.refresh)
        self.features.chosen.connect(lambda value: session.configure(features=value, learning_rate=None))
        self.learning_rate.chosen.connect(lambda value: session.configure(learning_rate=value))
        self.remember.chosen.connect(lambda value: session.configure(remember=value))
        self.filter.chosen.connect(lambda value: display.select(filter=value))
        self.scale.chosen.connect(lambda value: display.select(level=value))
        self.colours.chosen.connect(lambda value: display.set_options(colour_map=value))
        self.opacity.chosen.connect(lambda value: display.set_options(opacity=value, heat=True))
        self.peaks.clicked.connect(lambda on: display.set_options(peaks=on))
        self._shown: tuple[object, ...] = ()
        self.refresh()

    def refresh(self) -> None:
        """Show the current values. It runs for every frame, so it returns early if none has changed."""
        settings, options, selection = self.session.settings, self.display.options, self.display.selection
        trace = self.session.result.trace if self.session.result else None
        filters = [(name, n) for n, name in enumerate(trace.filter_names if trace else ())]
        scales = [(level_name(level), n) for n, level in enumerate(trace.levels if trace else ())]
        model, pending = self.session.status.model, self._models.pending
        if self._shown == (shown := (settings, options, selection, filters, scales, id(model), pending)):
            return
        self._shown = shown
        models = [(Path(name).name, name) for name in dict.fromkeys((*SHIPPED, pending or settings.model))]
        self.model.show_value([*models, (_FROM_FILE, None)], pending or settings.model)
        self.about_model.setText("Preparing it…" if pending else good_for(model) if model else "")
        ignored = ignored_settings(model)
        self.verify.setText("Best peak only" if model and model.kind == "teli" else "Verifier")
        self.verify.setEnabled("verify" not in ignored)
        for widget in (self.min_face, self.min_face.readout):
            widget.setEnabled("min_face" not in ignored)
        self.filter.setEnabled(len(filters) > 1)
        self.scale.setEnabled(len(scales) > 1)
        self.any_roll.setChecked(settings.any_roll)
        self.threshold.show_value(settings.threshold)
        self.min_face.show_value(settings.min_face)
        self.verify.setChecked(settings.verify)
        self.features.show_value([("Channels", "channels"), ("Plain grey", "grey")], settings.features)
        self._show_learning_rate(settings)
        self.remember.show_value(settings.remember)
        self.filter.show_value([("Best", None), *filters], selection.filter)
        self.scale.show_value([("Best", None), *scales], selection.level)
        self.colours.show_value([(name.capitalize(), name) for name in COLOUR_MAPS], options.colour_map)
        self.opacity.show_value(options.opacity)
        self.peaks.setChecked(options.peaks)

    def _show_learning_rate(self, settings: Settings) -> None:
        """Show the faces' rate. Until the user sets one, drawn boxes have another, which is shown too."""
        rate, default = settings.learning_rate, partial(default_learning_rate, settings.features)
        self.learning_rate.show_value(default("detected") if rate is None else rate)
        self.drawn_rate.setText(f"{default('drawn'):g} for drawn boxes")
        self.drawn_rate.setVisible(rate is None)

    def _choose_model(self, model: str | None) -> None:
        """Use a model. None stands for the list's last entry, which asks for a file."""
        if model is None:
            self._shown = ()
            self.refresh()
            self.model_file_wanted.emit()
        else:
            self._models.choose(model)

    def _add_heading(self, text: str) -> None:
        self._grid.addWidget(label(text, "heading"), self._grid.rowCount(), 0, 1, 2)

    def _add(self, name: str, control: QWidget, tip: str) -> None:
        grid, row = self._grid, self._grid.rowCount()
        control.setToolTip(tip)
        control.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the keys still go to the video.
        if name:
            control.setAccessibleName(name)
        if isinstance(control, ValueSlider):
            grid.addWidget(label(name), row, 0, 1, 2, Align.AlignLeft)
            grid.addWidget(control.readout, row, 1, Align.AlignRight)
            grid.addWidget(control, row + 1, 0, 1, 2)
        elif name:
            grid.addWidget(label(name), row, 0)
            grid.addWidget(control, row, 1)
        else:
            grid.addWidget(control, row, 0, 1, 2)
