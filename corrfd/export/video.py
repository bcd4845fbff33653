"""Writing a video with its boxes as H.264 in MP4, at the source's timing and with its sound."""

import logging
import math
from collections.abc import Generator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from corrfd.errors import InputError
from corrfd.export.overlay import with_overlay
from corrfd.export.records import Record
from corrfd.sources.base import Source
from corrfd.sources.video.file import VideoFile
from corrfd.sources.video.piped import PipedVideo

_CLOCK = Fraction(1, 90_000)
_QUALITY = {"crf": "20", "preset": "veryfast"}
# A recording cannot be made again, so it is written in fragments that play even if the power fails.
_LIVE_CODEC = {"tune": "zerolatency", "preset": "superfast", "g": "60"}
_LIVE_CONTAINER = {"movflags": "hybrid_fragmented+frag_keyframe", "flush_packets": "1"}

log = logging.getLogger("corrfd.export")


class VideoWriter:
    """Writes frames to an MP4 file. The first frame sets the video's size and the time at which it starts."""

    def __init__(self, path: Path, source: Source, *, overlays: bool) -> None:
        self._source, self._overlays = source, overlays
        self._container = av.open(
            f"file:{path}", "w", "mp4", container_options=_LIVE_CONTAINER if source.live else {}
        )
        rate = Fraction(source.fps).limit_denominator(1001)
        options = _QUALITY | _LIVE_CODEC if source.live else _QUALITY
        self._video = self._container.add_stream("libx264", rate, dict(options), time_base=_CLOCK)
        self._period = round(1 / rate / _CLOCK)
        self._reformatter = VideoReformatter()
        self._start: float | None = None
        self._last_stamp = self._last_frame = -1
        self._audio: av.AudioStream | None = None
        self._sound: Generator[av.AudioFrame, None, None] | None = None
        self._next_sound: av.AudioFrame | None = None

    def write(self, record: Record, image: np.ndarray | None) -> None:
        """Add a frame, and the sound up to its end."""
        if image is None:
            raise InputError("a video export needs each frame's image")
        image = with_overlay(image, record.faces if self._overlays else ())
        height, width = image.shape[:2]
        if width % 2 or height % 2:  # players need even sizes
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._start is None:
            self._start = record.time
            self._begin(image)
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(self._padded(image), "bgr24"),
            self._video.cctx.width,
            self._video.cctx.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._last_stamp = max(round((record.time - self._start) / _CLOCK), self._last_stamp + 1)
        picture.pts, picture.time_base = self._last_stamp, _CLOCK
        self._encode(picture)
        self._last_frame = record.frame
        self._copy_sound(until=float((self._last_stamp + self._period) * _CLOCK))

    def finish_sound(self) -> None:
        """If the source's last frame has been written, add the sound that goes on after it."""
        if (
            self._next_sound
            and isinstance(self._source, VideoFile)
            and self._source.is_last(self._last_frame)
        ):
            self._copy_sound(until=math.inf)

    def close(self) -> None:
        """Flush the encoders, and close the file."""
        with self._container:
            if self._sound:
                self._sound.close()
            if self._start is not None:
                self._encode(None)
            if self._audio:
                self._container.mux(self._audio.encode(None))

    def _begin(self, image: np.ndarray) -> None:
        video = self._video.cctx
        video.height, video.width = image.shape[:2]
        video.pix_fmt, video.thread_type = "yuv420p", "AUTO"
        video.colorspace, video.color_range = Colorspace.ITU709, ColorRange.MPEG
        video.color_primaries, video.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        if isinstance(self._source, VideoFile):
            self._sound = self._source.sound(self._start or 0.0)
            first = self._next_sound = next(self._sound, None)
            if first:
                self._audio = self._container.add_stream("aac", first.rate, layout=first.layout.name)
                self._audio.cctx.bit_rate = 96_000 * first.layout.nb_channels
        elif isinstance(self._source, PipedVideo) and self._source.has_sound:
            log.warning("the sound of a piped video is not kept; to keep it, name the video's file instead")

    def _padded(self, image: np.ndarray) -> np.ndarray:
        """Add the black bars that give an image the video's shape."""
        height, width = image.shape[:2]
        aspect = self._video.cctx.width / self._video.cctx.height
        x, y = max(round(height * aspect) - width, 0) // 2, max(round(width / aspect) - height, 0) // 2
        return cv2.copyMakeBorder(image, y, y, x, x, cv2.BORDER_CONSTANT) if x or y else image

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._video.encode(picture):
            packet.duration = self._period  # this matters only for the last frame
            self._container.mux(packet)

    def _copy_sound(self, *, until: float) -> None:
        while self._audio and self._sound and self._next_sound and (self._next_sound.time or 0) < until:
            self._container.mux(self._audio.encode(self._next_sound))
            self._next_sound = next(self._sound, None)
