"""A video's sound, for an export to carry over."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import groupby

import av
from av.filter import Graph

from corrfd.sources.video.demuxer import Demuxer

_RATE = 48_000


def read_sound(demuxer: Demuxer, origin: float) -> Iterator[av.AudioFrame]:
    """Yield mono or stereo sound whose time 0 is `origin` on the file's clock. Silence fills any gaps."""
    stream = demuxer.container.streams.best("audio")
    if not isinstance(stream, av.AudioStream) or stream.cctx is None:
        return
    layout = "mono" if stream.cctx.layout.nb_channels == 1 else "stereo"
    samples_sent = 0
    # A broadcast may change its audio format in mid-stream, and each format needs its own resampler.
    decoded = _decode_on_one_clock(demuxer, stream, origin)
    for _, frames in groupby(decoded, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
        resampler = None
        for frame in frames:
            resampler = resampler or _resampler(frame, layout, samples_sent)
            resampler.push(frame)
            with suppress(BlockingIOError):
                while isinstance(resampled := resampler.pull(), av.AudioFrame):
                    resampled.pts, resampled.time_base = samples_sent, Fraction(1, _RATE)
                    samples_sent += resampled.samples
                    yield resampled


def _decode_on_one_clock(demuxer: Demuxer, stream: av.AudioStream, origin: float) -> Iterator[av.AudioFrame]:
    next_time = None
    with suppress(av.FFmpegError):  # the reader of the pictures reports any damage
        for packet in (packet for packet in demuxer.packets() if packet.stream is stream):
            with suppress(av.FFmpegError):
                for frame in stream.decode(packet):
                    time = (next_time or 0.0) if frame.time is None else frame.time - origin
                    if next_time is not None and time < next_time - 0.25:  # recordings were joined
                        origin, time = origin - (next_time - time), next_time
                    next_time = time + frame.samples / frame.rate
                    frame.pts, frame.time_base = round(time * frame.rate), Fraction(1, frame.rate)
                    if next_time > 0:
                        yield frame


def _resampler(frame: av.AudioFrame, layout: str, first_sample: int) -> Graph:
    """A graph that converts sound like this frame's, and pads or trims it to match its timestamps."""
    graph = Graph()
    graph.threads = 1
    first = first_sample * frame.rate // _RATE
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=frame.rate, format=frame.format, layout=frame.layout, time_base=frame.time_base
        ),
        graph.add("aresample", f"{_RATE}:async=1:min_hard_comp=0.02:first_pts={first}"),
        graph.add("aformat", f"sample_fmts=fltp:channel_layouts={layout}"),
        graph.add("abuffersink"),
    ).configure()
    return graph
