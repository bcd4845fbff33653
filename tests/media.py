"""Small videos for tests, in which each frame shows its own number."""

from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 96, 64
_BITS = 12


def numbered(number, width=WIDTH, height=HEIGHT):
    """A moving texture, under a row of black and white blocks that spell the number."""
    x, y = np.meshgrid(np.arange(width) + 2 * number, np.arange(height))
    image = np.repeat((128 + 60 * np.sin(x / 5) * np.cos(y / 7)).astype(np.uint8)[..., None], 3, axis=2)
    image[: height // 4] = (255 * (number >> np.arange(width) * _BITS // width & 1))[:, None]
    return image


def number_of(image):
    height, width = image.shape[:2]
    blocks = image[height // 8, ((np.arange(_BITS) + 0.5) * width / _BITS).astype(int), 1]
    return int((blocks > 128) @ (1 << np.arange(_BITS)))


def write_video(
    path,
    images,
    codec="libx264",
    *,
    times=None,
    options=None,
    pixels="yuv420p",
    prepare=None,
    sound=None,
    **opening,
):
    """`images` may be a number of `numbered` frames. `sound` is (codec, rate, mono samples from time 0)."""
    images = [numbered(n) for n in range(images)] if isinstance(images, int) else images
    with av.open(f"file:{path}", "w", **opening) as container:
        stream = container.add_stream(codec, 25, {"g": "12", **(options or {})})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.thread_count = pixels, 1
        if times is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        audio = sound and container.add_stream(sound[0], sound[1], layout="mono")
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24" if image.dtype == np.uint8 else "bgr48le")
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:
            samples = av.AudioFrame.from_ndarray(sound[2].astype(np.float32)[None], "flt", "mono")
            samples.rate, samples.pts, samples.time_base = sound[1], 0, Fraction(1, sound[1])
            container.mux(audio.encode(samples) + audio.encode(None))
    return path


def packet_spans(path):
    """Where in the file each video packet lies, as (start, size)."""
    with av.open(f"file:{path}") as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]
