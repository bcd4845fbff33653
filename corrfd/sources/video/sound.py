"""A video's sound, for an export to carry over."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.container import InputContainer
from av.filter import Graph

from corrfd.sources.video.container import demux, open_container

_RATE = 48_000


def read_sound(location: str, origin: float) -> Generator[av.AudioFrame, None, None]:
    """Mono or stereo sound whose time 0 is `origin` on the file's clock. Gaps are filled with silence."""
    with open_container(location) as container:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.cctx is None:
            return
        layout = "mono" if stream.cctx.layout.nb_channels == 1 else "stereo"
        graph, form, sent = None, None, 0
        for frame in _on_one_clock(container, stream, origin):
            current = (frame.format.name, frame.layout.name, frame.rate)
            if current != form:  # broadcasts change in mid-stream
                form, graph = current, _aligner(frame, layout, sent)
            assert graph
            graph.push(frame)
            with suppress(BlockingIOError):
                while isinstance(aligned := graph.pull(), av.AudioFrame):
                    aligned.pts, aligned.time_base = sent, Fraction(1, _RATE)
                    sent += aligned.samples
                    yield aligned


def _on_one_clock(
    container: InputContainer, stream: av.AudioStream, origin: float
) -> Iterator[av.AudioFrame]:
    following = None
    with suppress(av.FFmpegError):  # the video's reader reports damage
        for packet in (packet for packet in demux(container) if packet.stream is stream):
            with suppress(av.FFmpegError):
                for frame in stream.decode(packet):
                    time = (following or 0.0) if frame.time is None else frame.time - origin
                    if following is not None and time < following - 0.25:  # recordings were joined
                        origin, time = origin - (following - time), following
                    following = time + frame.samples / frame.rate
                    frame.pts, frame.time_base = round(time * frame.rate), Fraction(1, frame.rate)
                    if following > 0:
                        yield frame


def _aligner(frame: av.AudioFrame, layout: str, first_sample: int) -> Graph:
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
