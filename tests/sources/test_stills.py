import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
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


@pytest.mark.parametrize("kind", ["folder", "stack"])
def test_a_sequence_of_deep_grey_has_one_scale(tmp_path, kind):
    first, *others = pictures = [
        Image.fromarray(np.uint16([[819, peak]])) for peak in (1000, 1030, 4095, 900)
    ]
    if kind == "stack":
        first.save(tmp_path / "a.tif", save_all=True, append_images=others)
    for number, picture in enumerate(pictures if kind == "folder" else []):
        picture.save(tmp_path / f"{number}.png")
    with open_source(tmp_path if kind == "folder" else tmp_path / "a.tif") as source:
        assert [source.read(index).image[0, 0, 0] for index in (3, 0, 1, 2)] == [51] * 4


@pytest.mark.parametrize("orientation", [None, 6, 7])
def test_a_heic_photo_is_read_upright(tmp_path, orientation):
    stored, exif = RGB.transpose(STORED[orientation]) if orientation else RGB, Image.Exif()
    exif[0x0112] = orientation or 1
    photo = pillow_heif.from_bytes("RGB", stored.size, stored.tobytes())
    photo.save(tmp_path / "a.HEIC", quality=95, chroma=444, exif=exif.tobytes())
    for spec in (tmp_path / "a.HEIC", tmp_path):
        with open_source(spec) as source:
            [frame] = source
        assert np.abs(frame.image.astype(int) - PICTURE).mean() < 4


def test_the_library_leaves_pillow_s_settings_alone(tmp_path):
    pillow_heif.from_pillow(RGB).save(tmp_path / "a.heic")
    program = (
        "from PIL import Image; limit = Image.MAX_IMAGE_PIXELS; import corrfd; corrfd.open_source('a.heic'); "
        "assert Image.MAX_IMAGE_PIXELS == limit and 'HEIF' not in Image.OPEN"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_pillow_s_limit_holds_only_where_its_reader_applies_it(tmp_path, monkeypatch):
    for name in ("a.jpg", "a.png", "a.tif"):
        RGB.save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(tmp_path / "a.jpg").shape == read_image(tmp_path / "a.png").shape == PICTURE.shape
    with pytest.raises(InputError, match="MAX_IMAGE_PIXELS"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bin", "a"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "PPM", "BMP"])
def test_pictures_in_a_row_are_a_video_under_any_name(tmp_path, name, format):
    with (tmp_path / name).open("wb") as file:
        for number in range(5):
            Image.fromarray(numbered(number)).save(file, format)
    with open_source(tmp_path / name) as source:
        assert [number_of(frame.image) for frame in source] == [0, 1, 2, 3, 4]
        assert number_of(source.read(3).image) == 3


def test_a_photo_s_previews_are_not_frames(tmp_path):
    RGB.save(tmp_path / "declared.jpg", "MPO", save_all=True, append_images=[RGB])
    with (tmp_path / "smaller.jpg").open("wb") as file:
        RGB.save(file)
        RGB.reduce(2).save(file)
    with open_source(tmp_path) as folder:
        assert (len(list(folder)), folder.problems) == (2, [])
    assert [open_source(path).frame_count for path in tmp_path.iterdir()] == [1, 1]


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


@pytest.mark.parametrize("name", ["2.gif", "2.tif", "2.webp", "2.png"])
def test_each_picture_of_an_animation_or_stack_in_a_folder_is_a_frame(tmp_path, name):
    before, first, *others, after = (Image.fromarray(numbered(n)) for n in range(5))
    before.save(tmp_path / "1.jpg")
    first.save(tmp_path / name, save_all=True, append_images=others)
    after.save(tmp_path / "3.jpg")
    with open_source(tmp_path) as source:
        frames = [(f.index, number_of(f.image), f.page) for f in source]
        assert frames == [(0, 0, None), (1, 1, 0), (2, 2, 1), (3, 3, 2), (4, 4, None)]
        assert (number_of(source.read(2).image), source.read(2).file) == (2, str(tmp_path / name))
        assert source.problems == []


def test_an_animation_under_a_photo_s_name_in_a_folder_is_pointed_out(tmp_path):
    RGB.save(tmp_path / "a.jpg", "GIF", save_all=True, append_images=[RGB.rotate(180)])
    with open_source(tmp_path) as source:
        assert len(list(source)) == 1
        assert "only the first picture" in source.problems[0]


def test_subfolders_are_read_on_request(tmp_path):
    for number, name in enumerate(["1.png", "day2/9.png", "day2/x/1.png", "day10/1.png", ".hidden/1.png"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(numbered(number)).save(tmp_path / name)
    (tmp_path / "day2" / "loop").symlink_to(tmp_path)
    assert [number_of(frame.image) for frame in open_source(tmp_path, recursive=True)] == [0, 1, 2, 3]
    assert open_source(tmp_path).frame_count == 1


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
        ("a.HEIC", b"\0\0\0\x18ftypheic" + bytes(200), "is not an image"),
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
