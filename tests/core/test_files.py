import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import Box, iou
from corrfd.errors import OutputError
from corrfd.files import atomic_write

boxes = st.builds(Box, st.integers(0, 20), st.integers(0, 20), st.integers(1, 20), st.integers(1, 20))


@given(boxes, boxes)
def test_iou_counts_pixels(a, b):
    masks = np.zeros((2, 40, 40), bool)
    for mask, (x, y, w, h) in zip(masks, (a, b), strict=True):
        mask[y : y + h, x : x + w] = True
    assert iou(a, b).item() == pytest.approx(masks.all(axis=0).sum() / masks.any(axis=0).sum())


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write():
        with atomic_write(tmp_path / "a.txt", overwrite=True) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("no/a.txt", "no folder")])
def test_places_that_cannot_be_written_are_named(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause), atomic_write(tmp_path / name, overwrite=True):
        pass
