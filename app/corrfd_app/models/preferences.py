"""What is remembered between runs: settings, display options, recent sources and the layout."""

import json
import os
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from corrfd.detection.model import SHIPPED, model_path
from corrfd.export import COLOUR_MAPS
from corrfd.settings import Settings
from corrfd.sources import hide_password, is_url
from corrfd_app.look.theme import THEMES
from corrfd_app.models.display import Options

_MOST_RECENT = 10


class Preferences:
    """Anything unreadable in the store gives way to its default."""

    def __init__(self, store: QSettings) -> None:
        self._store = store

    def settings(self, given: Settings, typed: Collection[str] = ()) -> Settings:
        """The remembered settings, but for the fields of `given` that the user has typed."""
        try:
            settings = Settings(**self._read("settings", {}))
        except (TypeError, ValueError):
            settings = Settings()
        if not os.path.isfile(model_path(settings.model)):
            settings = replace(settings, model=Settings.model)
        if "features" in typed:
            settings = replace(settings, learning_rate=None)  # a rate suits one kind of features
        return replace(settings, **{name: getattr(given, name) for name in typed})

    def keep_settings(self, settings: Settings) -> None:
        """The region belongs to one source, and a run that began without the verifier would look broken."""
        model = settings.model if settings.model in SHIPPED else os.path.abspath(settings.model)
        self._write("settings", asdict(replace(settings, model=model, region=None, verify=True)))

    def options(self) -> Options:
        stored = self._read("options", {})
        known = {f.name: stored[f.name] for f in fields(Options) if type(stored.get(f.name)) is f.type}
        options = Options(**known)
        valid = options.theme in THEMES and options.colour_map in COLOUR_MAPS and 0 <= options.opacity <= 1
        return options if valid else Options()

    def keep_options(self, options: Options) -> None:
        self._write("options", asdict(options))

    def recent(self) -> list[str]:
        return [entry for entry in self._read("recent", []) if isinstance(entry, str)]

    def add_recent(self, spec: str) -> None:
        entry = hide_password(spec) if is_url(spec) else os.path.abspath(spec)
        self._write("recent", [entry, *(old for old in self.recent() if old != entry)][:_MOST_RECENT])

    def clear_recent(self) -> None:
        self._write("recent", [])

    def layout(self, name: str) -> QByteArray:
        value = self._store.value(f"layout/{name}")
        return value if isinstance(value, QByteArray) else QByteArray()

    def keep_layout(self, name: str, value: QByteArray) -> None:
        self._store.setValue(f"layout/{name}", value)
        self._store.sync()

    def _read(self, key: str, default: Any) -> Any:
        try:
            value = json.loads(str(self._store.value(key)))
        except ValueError:
            return default
        return value if type(value) is type(default) else default

    def _write(self, key: str, value: Any) -> None:
        self._store.setValue(key, json.dumps(value))
