import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.errors import InputError, OutputError
from corrfd.export import COLOUR_MAPS, colour_table, colourise, draw_overlay, save_snapshot, save_surface
from corrfd.sources import open_source, read_image
from corrfd.tracking.results import Track

SURFACE = np.float32([[-1, 0], [1, 3]])


def test_a_snapshot_has_the_box_where_the_face_is(tmp_path):
    image = np.zeros((360, 480), np.uint8)
    save_snapshot(tmp_path / "é.png", image, [Track(1, Box(100.5, 120.5, 80, 90), 9.0, 0.9, None)])
    drawn = read_image(tmp_path / "é.png").max(axis=2) > 128
    assert np.flatnonzero(drawn[160]).tolist() == [100, 180]
    assert np.flatnonzero(drawn[130:, 140]).tolist() == [80]
    assert not image.any()


@given(
    st.tuples(*[st.floats(-500, 500)] * 2, *[st.floats(1, 900)] * 2), st.integers(1, 200), st.integers(1, 200)
)
def test_any_box_can_be_drawn_on_any_frame(box, width, height):
    image = np.zeros((height, width, 3), np.uint8)
    box = Box(*box)
    draw_overlay(image, [Face(box, 0.5, (box.centre, box.centre))])
    assert image.any() or not (0 <= box.x < width and 0 <= box.y < height)


def test_a_surface_is_saved_exactly_or_in_colour(tmp_path):
    save_surface(tmp_path / "a.npy", SURFACE)
    assert np.array_equal(np.load(tmp_path / "a.npy"), SURFACE)
    save_surface(tmp_path / "a.png", SURFACE, value_range=(0, 2), colour_map="viridis")
    assert np.array_equal(
        read_image(tmp_path / "a.png")[..., ::-1], colour_table("viridis")[[[0, 0], [128, 255]]]
    )
    with pytest.raises(InputError, match=r"\(rows, columns\)"):
        save_surface(tmp_path / "b.png", SURFACE[None])


def test_colours_span_the_finite_values():
    assert colourise(np.float32([[2, 6, np.nan, -np.inf]]), colour_map="grey")[0, :, 0].tolist() == [
        0,
        255,
        0,
        0,
    ]
    assert not colourise(np.ones((2, 2)), colour_map="grey").any()


@pytest.mark.parametrize("name", COLOUR_MAPS)
def test_colour_maps_grow_brighter(name):
    assert (np.diff(colour_table(name)[::8] @ (0.3, 0.59, 0.11)) > 0).all()


def test_pictures_replace_nothing_unasked_and_never_the_input(tmp_path):
    save_surface(tmp_path / "a.png", SURFACE)
    with pytest.raises(OutputError, match="exists already"):
        save_surface(tmp_path / "a.png", SURFACE)
    with open_source(tmp_path) as folder, pytest.raises(OutputError, match="it is the input"):
        save_snapshot(tmp_path / "a.png", folder.read(0).image, source=folder, overwrite=True)
