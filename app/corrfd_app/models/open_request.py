"""Descriptions of a source to open. The session hands one to each new player, which opens it."""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

from corrfd.errors import SourceError
from corrfd.mending.saved import SavedAnalysis
from corrfd.sources import Demo, Source, open_source, source_name
from corrfd.sources.camera import Camera, CameraSource, open_camera, wait_for_camera


@dataclass(frozen=True)
class OpenRequest:
    """A request for the source that `spec` names, as `corrfd.open_source` reads it."""

    spec: str
    size: tuple[int, int] | None = None
    """The width and height to ask of a camera."""
    saved: SavedAnalysis | None = None
    """An earlier analysis of the source."""
    saved_path: str | None = None
    """The file that `saved` was read from, if the user saved it."""
    recovered_from: Path | None = None
    """The file that `saved` was read from, if it is unsaved work that an earlier run left."""

    @property
    def is_camera(self) -> bool:
        """True if this asks for a camera."""
        return re.fullmatch("[0-9]{1,3}", self.spec) is not None

    @property
    def is_demo(self) -> bool:
        """True if this asks for the demo."""
        return self.spec == Demo.NAME

    @property
    def name(self) -> str:
        """What to call the source on screen. It has no password in it."""
        return f"camera {self.spec}" if self.is_camera else source_name(self.spec)

    @property
    def waiting_text(self) -> str:
        """What to show until the source is open."""
        return f"Opening {self.name}…"

    def open(self, cancel: threading.Event) -> Source:
        """Open the source. This blocks: on macOS, until the user has answered the question about cameras."""
        if self.is_camera:
            return CameraSource(int(self.spec), self.size, cancel=cancel)
        return open_source(self.spec, size=self.size)


@dataclass(frozen=True, kw_only=True)
class AnyCameraRequest(OpenRequest):
    """A request for the first camera that works. If none does, the session plays the demo."""

    spec: str = "0"
    """Not used for opening. The session replaces it by the number of the camera that has opened."""
    preferred_id: str | None
    """The `Camera.id` of the camera to try first."""

    @property
    def waiting_text(self) -> str:
        """What to show until a camera is open."""
        return "Opening the camera…"

    def open(self, cancel: threading.Event) -> Source:
        """Try one camera after another."""
        return open_camera(self.preferred_id, self.size, cancel=cancel)


@dataclass(frozen=True, kw_only=True)
class ReconnectRequest(OpenRequest):
    """A request for a camera that was lost, whenever and under whichever number it comes back."""

    camera: Camera

    @property
    def waiting_text(self) -> str:
        """What to show until the camera is back."""
        return f"Waiting for {self.camera.name} to come back…"

    def open(self, cancel: threading.Event) -> Source:
        """Wait for the camera, for as long as it takes."""
        if source := wait_for_camera(self.camera, self.size, cancel=cancel):
            return source
        raise SourceError(f"the wait for {self.camera.name} was cancelled")
