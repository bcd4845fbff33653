import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.errors import InputError
from corrfd.labels import read_mot, read_otb


def saved(folder, text):
    path = folder / "labels.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@given(
    boxes=st.lists(
        st.tuples(*[st.integers(-400, 8000)] * 2, *[st.integers(1, 8000)] * 2), min_size=1, max_size=6
    ),
    separator=st.sampled_from([",", ", ", ",\t", "\t", " ", "   ", ";"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], ["Boxes of take 2"], ["2026"], ["# 1, 2, 3, 4"]]),
    header=st.booleans(),
    commas=st.booleans(),
)
def test_a_table_reads_the_same_however_it_is_saved(
    tmp_path_factory, boxes, separator, newline, mark, title, header, commas
):
    boxes = np.array(boxes) / 4
    decimal = "," if commas and separator in ";\t" else "."
    rows = [separator.join(str(value).replace(".", decimal) for value in box) for box in boxes]
    lines = [*title, *[separator.join("XYWH")] * header, *rows, ""]
    path = saved(tmp_path_factory.mktemp("table"), mark + newline.join(lines))
    assert np.array_equal(read_otb(path), boxes - (1, 1, 0, 0))


def test_a_header_decides_the_order_of_columns(tmp_path):
    path = saved(tmp_path, ",Width,Height,note,Left,Top,\n,30,40,first,11,21,\n,,,,,,\n")
    assert read_otb(path).tolist() == [[10, 20, 30, 40]]


def test_an_empty_column_is_dropped_where_that_is_unambiguous(tmp_path):
    assert read_otb(saved(tmp_path, "11,21,,30,40")).tolist() == [[10, 20, 30, 40]]
    for text in ("frame,id,,x,y,w,h,conf\n1,1,,11,21,30,40,1", ",1,1,11,21,30,40,1,,1"):
        assert read_mot(saved(tmp_path, text)).boxes.tolist() == [[10, 20, 30, 40]]


def test_a_frame_without_the_target_keeps_its_row(tmp_path):
    boxes = read_otb(saved(tmp_path, "NaN,NaN,NaN,NaN\n1,1,5,5\n0,0,0,0\n"))
    assert np.isnan(boxes).all(axis=1).tolist() == [True, False, True]


def test_mot_rows_are_sorted_and_count_from_zero(tmp_path):
    labels = read_mot(saved(tmp_path, "2,7,11,21,30,40,0,1,1\n1,9,1,1,5,6,1,1,1\n"))
    assert (labels.frames.tolist(), labels.ids.tolist()) == ([0, 1], [9, 7])
    assert labels.boxes.tolist() == [[0, 0, 5, 6], [10, 20, 30, 40]]
    assert labels.ignored.tolist() == [False, True]
    assert read_mot(saved(tmp_path, "1 1 1 1 5 5")).ignored.tolist() == [False]
    assert read_mot(saved(tmp_path, "")).boxes.shape == (0, 4)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_otb, "", "is empty"),
        (read_otb, "x,y,w,h\n", "no rows of numbers"),
        (read_otb, "1,2,3,4\n1,2,3\n", "line 2 has 3 values"),
        (read_otb, "1,2,3,4,5,6,7,8\n", "line 1 has 8 values"),
        (read_otb, "#N/A,2,3,4\n1,2,3,4\n", "line 1: x must be a number, not '#N/A'"),
        (read_otb, "1,5;2;3;4\n1.100;2;3;4\n", "line 2: '1.100' is ambiguous"),
        (read_otb, "x1,y1,x2,y2\n1,2,3,4\n", "corners"),
        (read_otb, "1,2,3,4".encode("utf-16"), "save it as UTF-8"),
        (read_mot, "1,1,,1,5,5\n2,1,1,1,5,5\n", "line 1: x must be a number, not ''"),
        (read_mot, "1,1,,1,5,5,1,1,1\n", "line 1: an empty column may be a missing value"),
        (read_mot, "1,1,1,1,5,5,,0,1\n", "line 1: an empty column may be a missing value"),
        (read_mot, "0,1,1,1,5,5\n", "line 1: MOTChallenge frames count from 1"),
        (read_mot, "1,1,1,1,5,5\n\n1.5,1,1,1,5,5\n", "line 3: frame and id must be whole"),
        (read_mot, "1,1,1,1,-5,5\n", "cannot be negative"),
    ],
)
def test_faults_are_named(tmp_path, read, text, message):
    with pytest.raises(InputError, match=f"labels.txt.*{message}"):
        read(saved(tmp_path, text))
