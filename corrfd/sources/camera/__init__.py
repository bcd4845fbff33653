"""Cameras that are built in or plugged in: listing them, choosing one, and reading its frames."""

from corrfd.sources.camera.choosing import open_camera, wait_for_camera
from corrfd.sources.camera.devices import Camera, list_cameras
from corrfd.sources.camera.source import CameraLostError, CameraSource

__all__ = ["Camera", "CameraLostError", "CameraSource", "list_cameras", "open_camera", "wait_for_camera"]
