"""What is remembered between runs: settings, display options, the camera, recent sources and the layout."""

import json
import os
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from corrfd.detection.model import SHIPPED, model_path
from corrfd.export import COLOUR_MAPS
from corrfd.settings import Settings
from corrfd.sources import is_url, source_name
from corrfd_app.look.theme import THEMES
from corrfd_app.models.display import DisplayOptions

_MAX_RECENT = 10


class Preferences:
    """Reads and writes a `QSettings` store. Anything unreadable in it is replaced by its default."""

    def __init__(self, store: QSettings) -> None:
        self._store = store
        if recent := self.recent():  # An older version may have stored a secret that it did not recognise.
            self._write("recent", [source_name(entry) if is_url(entry) else entry for entry in recent])

    @property
    def recovery_folder(self) -> Path:
        """Where unsaved work is kept: beside the store's file."""
        return Path(self._store.fileName()).with_name("recovery")

    def settings(self, given: Settings, typed: Collection[str] = ()) -> Settings:
        """The remembered settings, except that the fields named in `typed` are taken from `given`."""
        try:
            settings = Settings(**self._read("settings", {}))
        except (TypeError, ValueError):
            settings = Settings()
        if not os.path.isfile(model_path(settings.model)):
            settings = replace(settings, model=Settings.model)
        if "features" in typed:
            settings = replace(settings, learning_rate=None)  # The remembered rate suits the old features.
        return replace(settings, **{name: getattr(given, name) for name in typed})

    def store_settings(self, settings: Settings) -> None:
        """Remember the settings, except for two.

        The region suits only one source, and a run that began without the verifier would look broken.
        """
        model = settings.model if settings.model in SHIPPED else os.path.abspath(settings.model)
        self._write("settings", asdict(replace(settings, model=model, region=None, verify=True)))

    def options(self) -> DisplayOptions:
        """The remembered display options."""
        stored = self._read("options", {})
        known = {f.name: stored[f.name] for f in fields(DisplayOptions) if type(stored.get(f.name)) is f.type}
        options = DisplayOptions(**known)
        valid = options.theme in THEMES and options.colour_map in COLOUR_MAPS and 0 <= options.opacity <= 1
        return options if valid else DisplayOptions()

    def store_options(self, options: DisplayOptions) -> None:
        """Remember the display options."""
        self._write("options", asdict(options))

    def recent(self) -> list[str]:
        """The recently opened paths and URLs, latest first."""
        return [entry for entry in self._read("recent", []) if isinstance(entry, str)]

    def add_recent(self, spec: str) -> None:
        """Put a path or a URL at the top of the recent list. A URL's secrets are left out."""
        entry = source_name(spec) if is_url(spec) else os.path.abspath(spec)
        self._write("recent", [entry, *(old for old in self.recent() if old != entry)][:_MAX_RECENT])

    def clear_recent(self) -> None:
        """Empty the recent list."""
        self._write("recent", [])

    def camera_id(self) -> str | None:
        """The `Camera.id` of the camera that the user chose last, if any."""
        return self._read("camera", "") or None

    def store_camera_id(self, camera_id: str) -> None:
        """Remember the user's choice of camera."""
        self._write("camera", camera_id)

    def layout(self, name: str) -> QByteArray:
        """Qt's record of the window's "geometry" or of its "docks". It is empty if none was stored."""
        value = self._store.value(f"layout/{name}")
        return value if isinstance(value, QByteArray) else QByteArray()

    def store_layout(self, name: str, value: QByteArray) -> None:
        """Remember one of Qt's records of the layout, and write the store to disk."""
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
