"""The default learning rate of faces, in the form in which the window still reads it."""

from types import SimpleNamespace

from corrfd.tracking.parameters import FILTERS

DESIGNS = {name: SimpleNamespace(learning_rate=f.learning_rates["detected"]) for name, f in FILTERS.items()}
