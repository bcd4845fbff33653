import os
import sys
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.errors import CorrfdError, SourceError
from corrfd.sources import open_source
from corrfd.sources.video import cache
from media import HEIGHT, WIDTH, number_of, numbered, packet_spans, write_video

COUNT = 60
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1:keyint=10"}
X265 = {"x265-params": "log-level=none:pools=none:frame-threads=1"}
KINDS = {
    "b-frames.mp4": {"options": B_FRAMES},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "b-frames.mkv": {"options": B_FRAMES},
    "fragments.mp4": {"options": B_FRAMES, "container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "intra-refresh.mkv": {"options": {"x264-params": "intra-refresh=1:bframes=0:ref=1"}},
    "interlaced.ts": {"options": {"x264-params": "interlaced=1"}},
    "raw.h264": {"options": OPEN_GOP},
    "raw-without-b-frames.h264": {"options": {"bf": "0"}},
    "raw.hevc": {"codec": "libx265", "options": X265},
    "hevc.mov": {"codec": "libx265", "options": X265},
    "h264.avi": {"options": B_FRAMES},
    "h264.flv": {"options": B_FRAMES},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "raw.mjpeg": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "raw.y4m": {"codec": "rawvideo"},
    "vp8.webm": {"codec": "libvpx"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"cpu-used": "8"}},
    "moving.gif": {"codec": "gif", "pixels": "rgb8"},
    "moving.apng": {"codec": "apng", "pixels": "rgb24"},
}


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    """Small enough that reads must seek."""
    monkeypatch.setattr(cache, "CACHE_BYTES", 10 * WIDTH * HEIGHT * 3 // 2)


def same(first, second):
    return (first.index, first.time) == (second.index, second.time) and np.array_equal(
        first.image, second.image
    )


def assert_reads_agree(source, frames):
    order = [*np.random.default_rng(0).permutation(len(frames))[:25], *reversed(range(len(frames)))]
    assert [n for n in order if not same(source.read(frames[n].index), frames[n])] == []


@pytest.mark.parametrize("name", KINDS)
def test_every_way_to_a_frame_gives_the_same_frame(tmp_path, name):
    with open_source(write_video(tmp_path / name, COUNT, **KINDS[name])) as source:
        frames = list(source)
        assert [(f.index, number_of(f.image)) for f in frames] == [(n, n) for n in range(COUNT)]
        assert [f.time for f in frames] == pytest.approx(np.arange(COUNT) / 25, abs=1e-3)
        assert_reads_agree(source, frames)
        assert all(same(*pair) for pair in zip(source.frames(29), frames[29:], strict=True))
        assert source.frame_count == COUNT
        assert source.problems == []
        for outside in (-1, COUNT):
            with pytest.raises(IndexError):
                source.read(outside)


@given(steps=st.lists(st.integers(1, 900), min_size=1, max_size=12), start=st.integers(0, 5000))
def test_uneven_times_count_from_the_first_frame(tmp_path_factory, steps, start):
    times = np.cumsum([0, *steps]) / 1000
    path = write_video(tmp_path_factory.mktemp("times") / "a.mkv", len(times), times=times + start / 1000)
    with open_source(path) as source:
        assert [frame.time for frame in source] == pytest.approx(times)
        assert [source.index_at(time) for time in times] == list(range(len(times)))
        assert source.index_at(times[1] - 0.0005) == source.index_at(-3) == 0
        assert source.index_at(1e9) == len(steps)
        assert source.problems == []


def test_joined_recordings_run_on_one_clock(tmp_path):
    parts = [[numbered(n) for n in range(first, first + 30)] for first in (0, 30)]
    joined = b"".join(
        write_video(tmp_path / "part.ts", part, options=B_FRAMES).read_bytes() for part in parts
    )
    (tmp_path / "joined.ts").write_bytes(joined)
    with open_source(tmp_path / "joined.ts") as source:
        frames = list(source)
        assert [number_of(frame.image) for frame in frames] == list(range(60))
        assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 25)
        assert_reads_agree(source, frames)


def test_a_capture_that_begins_in_mid_stream_counts_from_its_first_picture(tmp_path):
    whole = write_video(tmp_path / "whole.ts", COUNT, options=OPEN_GOP)
    (tmp_path / "late.ts").write_bytes(whole.read_bytes()[packet_spans(whole)[4][0] :])
    with open_source(tmp_path / "late.ts") as source:
        frames = list(source)
        assert [(f.index, number_of(f.image)) for f in frames] == [(n, n + 10) for n in range(50)]
        assert (frames[0].time, source.frame_count, source.problems) == (0, 50, [])
        assert_reads_agree(source, frames)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_metadata_is_applied(tmp_path, degrees, mirrored):
    upright = numbered(5)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90).copy()
    path = write_video(
        tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    with open_source(path) as source:
        assert np.abs(source.read(0).image.astype(int) - upright).mean() < 6


def with_pixel_aspect(ratio):
    return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", ratio)


def test_wide_pixels_are_made_square(tmp_path):
    with open_source(write_video(tmp_path / "a.mp4", 3, prepare=with_pixel_aspect(Fraction(3, 2)))) as source:
        assert source.read(2).image.shape == (HEIGHT, WIDTH * 3 // 2, 3)


def test_the_container_s_pixel_aspect_overrides_that_of_the_pictures(tmp_path):
    path = write_video(tmp_path / "a.mp4", 3, prepare=with_pixel_aspect(Fraction(3, 2)))
    path.write_bytes(path.read_bytes().replace(b"pasp\0\0\0\3", b"pasp\0\0\0\4"))
    with open_source(path) as source:
        assert source.read(2).image.shape == (HEIGHT, WIDTH * 2, 3)


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("count", [6, 30])
def test_each_frame_has_its_own_pixel_aspect(tmp_path, codec, count):
    ratios = [Fraction(8, 9), Fraction(32, 27), Fraction(1)]  # 4:3, 16:9 and square
    parts = (write_video(tmp_path / "part.ts", count, codec, prepare=with_pixel_aspect(r)) for r in ratios)
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with open_source(tmp_path / "joined.ts") as source:
        frames = list(source)
        assert [frame.image.shape[1] for frame in frames] == np.repeat([85, 114, 96], count).tolist()
        assert_reads_agree(source, frames)


# The Y, Cb and Cr of pure red in ITU-R BT.709 and BT.601.
@pytest.mark.parametrize(
    ("size", "tag", "red"),
    [
        ((1280, 720), "undef", (63, 102, 240)),
        ((720, 1280), "undef", (63, 102, 240)),
        ((720, 576), "undef", (81, 90, 240)),
        ((1280, 720), "smpte170m", (81, 90, 240)),
    ],
)
def test_colours_follow_the_tag_or_else_the_size(tmp_path, size, tag, red):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, {"x264-params": f"colormatrix={tag}"})
        stream.cctx.width, stream.cctx.height = size
        planes = np.repeat(np.uint8(red), np.array([4, 1, 1]) * size[0] * size[1] // 4).reshape(-1, size[0])
        container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")) + stream.encode(None))
    with open_source(tmp_path / "a.mp4") as source:
        assert source.read(0).image[8, 8].tolist() == pytest.approx([0, 0, 255], abs=3)


def test_interlacing_leaves_no_comb(tmp_path):
    combed = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    combed[0::2, :40] = combed[1::2, 56:] = 220
    path = write_video(tmp_path / "a.ts", [combed] * 20, options={"x264-params": "interlaced=1"})
    with open_source(path) as source:
        assert np.abs(np.diff(source.read(1).image.astype(int), axis=0)).max() < 30


# ITU-R BT.2408 gives the signal levels of a grey card (26 cd/m²) and of white paper (203).
@pytest.mark.parametrize(
    ("transfer", "card", "paper"), [("smpte2084", 0.38, 0.58), ("arib-std-b67", 0.38, 0.75)]
)
def test_hdr_shows_grey_as_grey_and_white_as_white(tmp_path, transfer, card, paper):
    image = np.repeat(np.uint16(65535 * np.array([0, card, paper, 1]))[None, :, None], 3, 2).repeat(24, 1)
    options = {"x264-params": f"transfer={transfer}:colorprim=bt2020:colormatrix=bt2020nc"}
    with open_source(
        write_video(tmp_path / "a.mp4", [image.repeat(32, 0)], pixels="yuv420p10le", options=options)
    ) as s:
        black, grey, white, peak = s.read(0).image[16, 12::24, 1]
    assert black < 5
    assert grey == pytest.approx(255 * (26 / 203) ** (1 / 2.2), abs=4)
    assert 215 < white < peak


@pytest.mark.parametrize(
    "name", ["café olé.MP4", "100%d.mp4", "12:30.mp4", "rtp:1.mp4", "no-extension", "0.mp4"]
)
def test_any_name_is_a_file(tmp_path, monkeypatch, name):
    write_video(tmp_path / name, 3, format="mp4")
    monkeypatch.chdir(tmp_path)
    with open_source(name) as source:
        assert (source.name, len(list(source))) == (name, 3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
@pytest.mark.parametrize("inside_a_packet", [False, True])
def test_a_video_cut_short_gives_what_it_has_and_says_where(tmp_path, name, inside_a_packet):
    extra = {"container_options": {"movflags": "faststart"}} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, COUNT, options={"bf": "0"}, **extra)
    start, size = packet_spans(path)[36]
    path.write_bytes(path.read_bytes()[: start + inside_a_packet * size // 2])
    with open_source(path) as source:
        frames = list(source)
        assert [number_of(frame.image) for frame in frames[:36]] == list(range(36))
        assert f"breaks off after frame {frames[-1].index} " in source.problems[-1]
        assert_reads_agree(source, frames[:36])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_damage_in_the_middle_is_passed_and_named(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 60, (COUNT, HEIGHT, WIDTH, 1), np.uint8)
    images = [
        np.maximum(numbered(n), noise[n]) // 2 + noise[n] * (np.arange(HEIGHT) > 20)[:, None, None] + 64
        for n in range(COUNT)
    ]
    path = write_video(tmp_path / name, images, options={"bf": "0", "crf": "8", "sc_threshold": "0"})
    spans, content = packet_spans(path), bytearray(path.read_bytes())
    content[spans[26][0] + 40 : spans[30][0]] = bytes(spans[30][0] - spans[26][0] - 40)
    path.write_bytes(content)
    with open_source(path) as source:
        frames = list(source)
        intact = [*frames[:25], *frames[-12:]]
        assert [number_of(frame.image) for frame in intact] == [*range(25), *range(48, 60)]
        assert frames[-1].time == pytest.approx(59 / 25)
        assert "is damaged near frame 2" in source.problems[0] or "near frame 3" in source.problems[0]
        assert_reads_agree(source, intact)
        if name == "a.mp4":  # its index lists the lost frames, so they keep their numbers
            assert frames[-1].index == 59
            with pytest.raises(SourceError, match="damaged at frame 28"):
                source.read(28)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return [
        write_video(folder / name, 30, **KINDS[name])
        for name in ("b-frames.mp4", "open-gop.ts", "b-frames.mkv", "h264.avi")
    ]


@given(which=st.integers(0, 3), seed=st.integers(0, 2**16), hits=st.integers(1, 40))
def test_random_damage_gives_frames_in_order_or_a_clear_error(samples, which, seed, hits):
    content = np.fromfile(samples[which], np.uint8)
    random = np.random.default_rng(seed)
    content[random.integers(len(content), size=hits)] = random.integers(256, size=hits)
    path = samples[which].with_stem("damaged")
    content.tofile(path)
    try:
        with open_source(path) as source:
            indices = [frame.index for frame in source]
            assert indices == sorted(set(indices))
            assert source.read(source.index_at(0.5)).image.ndim == 3
    except CorrfdError as error:
        assert path.name in str(error)  # noqa: PT017


def test_changing_a_frame_does_not_change_the_next_read(tmp_path):
    with open_source(write_video(tmp_path / "a.avi", 3, "rawvideo", pixels="bgr24")) as source:
        source.read(1).image[:] = 0
        assert np.array_equal(source.read(1).image, numbered(1))


def test_closing_ends_iteration_and_leaves_no_thread(samples):
    before = threading.enumerate()
    source = open_source(samples[0])
    frames = iter(source)
    next(frames)
    for index in range(29, 20, -1):
        source.read(index)
    source.close()
    assert list(frames) == []
    assert threading.enumerate() == before
    with pytest.raises(SourceError, match="closed"):
        source.read(0)


def test_sound_alone_is_no_video(tmp_path):
    with av.open(tmp_path / "a.wav", "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        silence.rate = 8000
        container.mux(stream.encode(silence))
    with pytest.raises(SourceError, match="holds no video"):
        open_source(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "count", "size"),
    [
        ("selfie-rotated.mp4", 92, (640, 480)),
        ("sample_rotate_and_reflect.mp4", 30, (720, 1080)),
        ("dolbyVision-hdr.MOV", 4, (720, 1280)),
        ("iibbibb_editlist_videoonly.mp4", 12, (704, 576)),
        ("sample_android_slow_motion.mp4", 7, (1280, 720)),
        ("sample_h264.ts", 30, (854, 480)),
        ("sar_2x1.mp4", 150, (1280, 360)),
        ("bear-vp9-odd-dimensions.webm", 30, (161, 121)),
        ("chrome57.webm", 185, (640, 480)),
    ],
)
def test_real_awkward_videos(data, name, count, size):
    with open_source(data / "awkward" / name) as source:
        frames = list(source)
        assert [frame.index for frame in frames] == list(range(count))
        assert (frames[0].time, frames[0].image.shape[1::-1]) == (0, size)
        assert (source.frame_count, source.problems) == (count, [])
        assert all(same(source.read(n), frames[n]) for n in (count - 1, count // 2, 1))


@pytest.mark.skipif(sys.platform != "linux", reason="counts open files in /proc")
def test_opening_and_seeking_again_and_again_leaks_nothing(samples):
    def held():
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    before = held()
    for turn in range(60):
        with open_source(samples[turn % 4]) as source:
            assert [number_of(source.read(n).image) for n in (25, 24, 3, 13)] == [25, 24, 3, 13]
    assert all(now <= then for now, then in zip(held(), before, strict=True))


def test_metadata_that_is_not_utf8_does_not_matter(tmp_path):
    path = write_video(tmp_path / "a.mkv", 3, prepare=lambda stream: stream.metadata.update(title="XXXX"))
    path.write_bytes(path.read_bytes().replace(b"XXXX", b"\xff\xe9\xfe\xc0"))
    with open_source(path) as source:
        assert [number_of(frame.image) for frame in source] == [0, 1, 2]


def test_reading_video_cannot_use_up_the_references_to_none():
    assert sys.getrefcount(None) % 2**32 > 2**31
