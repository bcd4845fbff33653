"""Cameras, through OpenCV."""

import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from cv2_enumerate_cameras import enumerate_cameras

from corrfd.errors import SourceError
from corrfd.sources.base import DEFAULT_FPS
from corrfd.sources.live import Capture, LiveSource

PATIENCE = 2.0
"""Seconds of failed reads after which a camera counts as gone."""

# Listing and opening must use one back end, since each numbers the cameras in its own way.
_BACK_END = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_PERMISSION = {
    "win32": "allow desktop apps under Settings > Privacy & security > Camera",
    "darwin": "allow this program under System Settings > Privacy & Security > Camera, and start it again",
}


class Camera(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str


def list_cameras() -> list[Camera]:
    """The cameras that are plugged in. None of them is switched on."""
    return sorted(Camera(found.index, found.name) for found in enumerate_cameras(_BACK_END))


class CameraSource(LiveSource):
    """On macOS, make it on the main thread: only there can OpenCV ask the user for permission."""

    def __init__(self, index: int, size: tuple[int, int] | None = None) -> None:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            self._device = cv2.VideoCapture(index, _BACK_END)
            if size:
                self._device.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
                self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
                # Uncompressed, USB 2 carries only a few large frames a second.
                self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            first = self._read() if self._device.isOpened() else None
        finally:
            cv2.utils.logging.setLogLevel(level)
        if first is None:
            self._device.release()
            raise SourceError(_why_not(index))
        self._first = first
        fps = self._device.get(cv2.CAP_PROP_FPS)
        super().__init__(str(index), fps if 1 <= fps < 1000 else DEFAULT_FPS)

    def _captures(self) -> Iterator[Capture]:
        image: np.ndarray | None = self._first
        try:
            while not self._closed.is_set():
                if image is None:
                    raise SourceError(f"camera {self.name} has stopped: plug it in again, and open it anew")
                yield partial(_as_bgr, image)
                image = self._read()
        finally:
            self._device.release()

    def _read(self) -> np.ndarray | None:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            delivered, image = self._device.read()
            if delivered:
                return image
            time.sleep(0.05)
        return None


def _as_bgr(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _why_not(index: int) -> str:
    """OpenCV gives no reason for a camera that does not open, so ask the system."""
    device = f"/dev/video{index}"
    if sys.platform == "linux" and os.path.exists(device) and not os.access(device, os.R_OK | os.W_OK):
        return f"camera {index} is forbidden: add yourself to the group `video`, and log in again"
    cameras = list_cameras()
    if not cameras:
        return f"there is no camera {index}: plug one in, or try the source `demo`"
    if index not in dict(cameras):
        return f"there is no camera {index}: try {', '.join(f'{n} ({name})' for n, name in cameras)}"
    permission = f", or {_PERMISSION[sys.platform]}" if sys.platform in _PERMISSION else ""
    return f"camera {index} gives no picture: close any program that is using it{permission}"
