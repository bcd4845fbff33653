import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from corrfd.errors import CorrfdError, InputError, SourceError
from corrfd.sources import open_source, read_image
from media import number_of, numbered, write_video

PICTURE = np.dstack([numbered(5)[..., 0], numbered(9)[..., 0], numbered(12)[..., 0]])
RGB = Image.fromarray(PICTURE[..., ::-1])
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "é 100%d:1.tiff", "a.ppm"])
def test_images_come_back_as_bgr(tmp_path, name):
    RGB.save(tmp_path / name)
    with open_source(tmp_path / name) as source:
        [frame] = source
    assert (frame.index, frame.time) == (0, 0)
    assert np.array_equal(frame.image, PICTURE)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_exif_orientation_is_applied(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    RGB.transpose(STORED[orientation]).save(tmp_path / name, exif=exif)
    assert np.array_equal(read_image(tmp_path / name), PICTURE)


def test_what_is_transparent_is_white(tmp_path):
    Image.fromarray(np.uint8([[[10, 20, 30, 255], [10, 20, 30, 0], [0, 0, 0, 128]]])).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[[30, 20, 10], [255] * 3, [127] * 3]]


@pytest.mark.parametrize(
    ("name", "white"), [("a.png", np.uint16(65535)), ("a.png", np.uint16(4095)), ("a.tif", np.float32(1))]
)
def test_deep_grey_keeps_its_tones(tmp_path, name, white):
    Image.fromarray((np.array([[0, 0.2, 0.8]]) * white).astype(white.dtype)).save(tmp_path / name)
    assert read_image(tmp_path / name)[0, :, 0].tolist() == [0, 51, 204]


def test_cmyk_keeps_its_colours(tmp_path):
    Image.new("RGB", (16, 16), (200, 40, 90)).convert("CMYK").save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg")[8, 8].tolist() == pytest.approx([90, 40, 200], abs=3)


def test_contents_count_before_the_name(tmp_path):
    RGB.save(tmp_path / "photo.mp4", "PNG")
    assert np.array_equal(open_source(tmp_path / "photo.mp4").read(0).image, PICTURE)


@pytest.mark.parametrize("name", ["a.webp", "a.tif"])
def test_each_picture_of_an_animation_or_stack_is_a_frame(tmp_path, name):
    first, *others = (Image.fromarray(numbered(n)) for n in range(4))
    first.save(
        tmp_path / name, save_all=True, append_images=others, duration=[100, 300, 100, 100], lossless=True
    )
    with open_source(tmp_path / name) as source:
        assert [number_of(frame.image) for frame in source] == [0, 1, 2, 3]
        assert number_of(source.read(1).image) == 1
        assert source.read(2).time == pytest.approx(0.4 if name == "a.webp" else 2 / 30)
        assert source.index_at(source.read(2).time) == 2


def test_a_folder_is_in_natural_order_without_its_stray_files(tmp_path):
    for number, name in enumerate(["f1.png", "F2.PNG", "f10.jpg", "f011.png"]):
        Image.fromarray(numbered(number)).save(tmp_path / name)
    for stray in ("Thumbs.db", "notes.txt", "._f1.png"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "more.png").mkdir()
    with open_source(tmp_path) as source:
        assert [(number_of(frame.image), frame.time) for frame in source] == [(n, n / 30) for n in range(4)]
        assert source.read(2).file == str(tmp_path / "f10.jpg")
        assert [source.index_at(seconds) for seconds in (-1, 0.1, 0.09, 99)] == [0, 3, 2, 3]
        assert source.problems == []


def test_a_bad_photo_in_a_folder_keeps_its_number(tmp_path):
    for number in range(3):
        Image.fromarray(numbered(number)).save(tmp_path / f"{number}.jpg")
    (tmp_path / "1.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:900])
    with open_source(tmp_path) as source:
        assert [frame.index for frame in source] == [0, 2]
        [problem] = source.problems
    assert "1.jpg is damaged" in problem


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"words\n" * 400, "is not a video"),
        ("a.txt", b"words\n" * 400, "no video|not a video"),
        ("a.jpg", b"words\n" * 400, "is not an image"),
        ("a.HEIC", b"\0\0\0\x18ftypheic" + bytes(200), "save it as JPEG"),
    ],
)
def test_a_file_that_is_no_picture_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=f"{name} .*({message})"):
        open_source(tmp_path / name)


def test_a_missing_file_and_a_folder_without_images_are_named(tmp_path):
    with pytest.raises(SourceError, match=r"no file or folder .*gone\.mp4"):
        open_source(tmp_path / "gone.mp4")
    write_video(tmp_path / "video.mp4", 2)
    with pytest.raises(SourceError, match="holds no images: name the video"):
        open_source(tmp_path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    RGB.save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match="past the limit of 250 megapixels"):
        open_source(tmp_path / "a.png")


@pytest.mark.filterwarnings("ignore:::PIL")
@given(
    suffix=st.sampled_from(["jpg", "png", "webp", "bmp", "gif"]),
    place=st.integers(0, 400),
    junk=st.binary(min_size=1, max_size=8),
)
def test_a_damaged_image_is_read_or_named(tmp_path_factory, suffix, place, junk):
    path = tmp_path_factory.mktemp("damage") / f"a.{suffix}"
    RGB.save(path)
    content = path.read_bytes()
    path.write_bytes(content[:place] + junk + content[place + len(junk) :])
    try:
        assert read_image(path).shape[2] == 3
    except CorrfdError as error:
        assert path.name in str(error)  # noqa: PT017


def test_real_awkward_images(data):
    first, *turned = (read_image(data / "awkward" / f"Portrait_{n}.jpg") for n in (1, 5, 6))
    assert first.shape == (1800, 1200, 3)
    assert all(np.abs(image.astype(int) - first).mean() < 4 for image in turned)
    assert read_image(data / "awkward" / "pil_sample_cmyk.jpg")[0, 0].tolist() == pytest.approx(
        [25, 20, 245], abs=20
    )
    assert read_image(data / "awkward" / "i_trns.png").std() > 40
