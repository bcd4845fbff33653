"""A video that comes through a pipe, as a source."""

from collections.abc import Iterator
from itertools import chain

from corrfd.errors import SourceError
from corrfd.sources.base import Frame, Source
from corrfd.sources.video.decoding import PacketTraits, decode_all
from corrfd.sources.video.demuxer import Demuxer, Readable
from corrfd.sources.video.pictures import Converter


class PipedVideo(Source):
    """Gives every frame once, as soon as it has come. The program that writes waits for a slow reader."""

    def __init__(self, pipe: Readable, name: str) -> None:
        demuxer = Demuxer(pipe, name)
        super().__init__(name, demuxer.fps)
        self.has_sound = bool(demuxer.container.streams.audio)
        self._decoded = decode_all(demuxer, PacketTraits.from_header(demuxer), self._report)
        first = next(self._decoded, None)
        if first is None:
            raise SourceError(f"{name} holds no frame that can be decoded")
        self._convert = Converter(first.picture, demuxer.pixel_aspect)
        self._remaining = chain([first], self._decoded)

    def __iter__(self) -> Iterator[Frame]:
        for number, time, picture in self._remaining:
            if self._closed.is_set():
                return self._decoded.close()
            yield Frame(self._convert(picture), number, time)
