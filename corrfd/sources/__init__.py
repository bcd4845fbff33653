"""Where frames come from: cameras, streams, videos, images, folders and the demo."""

from corrfd.sources.base import Frame, SeekableSource, Source
from corrfd.sources.stills import IMAGE_SUFFIXES, read_image
from corrfd.sources.urls import hide_password, is_url

__all__ = ["IMAGE_SUFFIXES", "Frame", "SeekableSource", "Source", "hide_password", "is_url", "read_image"]
