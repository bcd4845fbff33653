"""Reading frames in the background. Each reader has its own decoder, and leaves the player's cache alone."""

from collections.abc import Iterator

from corrfd.sources import Frame, SeekableSource

_CHUNK_BYTES = 128 << 20
_MAX_CHUNK_FRAMES = 60
_MAX_SKIPPED_FRAMES = 150
"""Up to this many frames are decoded on the way to a wanted one. For more, seeking is quicker."""


def read_frames(source: SeekableSource, numbers: list[int]) -> Iterator[Frame]:
    """Those of some frames that can be read, in rising order."""
    frames: Iterator[Frame] = iter(())
    frame = None
    for number in numbers:
        if frame is None or number - frame.index > _MAX_SKIPPED_FRAMES:
            frames, frame = source.frames(number), None
        while frame is None or frame.index < number:
            if (frame := next(frames, None)) is None:
                return
        if frame.index == number:
            yield frame


def frames_before(source: SeekableSource, frame: Frame) -> Iterator[Frame]:
    """The frames before one, last first. A video only decodes forward, so they are read in chunks."""
    length = min(max(_CHUNK_BYTES // frame.image.nbytes, 1), _MAX_CHUNK_FRAMES)
    for stop in range(frame.index, 0, -length):
        chunk = []
        for each in source.frames(max(stop - length, 0)):
            if each.index >= stop:
                break
            chunk.append(each)
        yield from reversed(chunk)
