"""Where frames come from: cameras, streams, videos, images, folders and the demo."""

from corrfd.sources.base import Frame, SeekableSource, Source
from corrfd.sources.camera import Camera, list_cameras
from corrfd.sources.demo import Demo
from corrfd.sources.image_files import IMAGE_SUFFIXES, read_image
from corrfd.sources.opening import open_source, source_name
from corrfd.sources.urls import hide_password, is_url

__all__ = [
    "IMAGE_SUFFIXES",
    "Camera",
    "Demo",
    "Frame",
    "SeekableSource",
    "Source",
    "hide_password",
    "is_url",
    "list_cameras",
    "open_source",
    "read_image",
    "source_name",
]
