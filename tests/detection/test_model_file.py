import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrfd
from corrfd import archive
from corrfd.detection.model import FORMAT, VERSION, load_model, model_path, save_model
from corrfd.errors import InputError, OutputError


@pytest.fixture(scope="module")
def image():
    with corrfd.open_source("demo") as demo:
        return demo.read(0).image


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


def test_a_saved_model_finds_the_same_faces(tmp_path, image):
    save_model(load_model("faces"), tmp_path / "mine.npz")
    assert corrfd.Detector(tmp_path / "mine.npz").detect(image) == corrfd.Detector().detect(image) != []
    with pytest.raises(OutputError, match="exists already"):
        save_model(load_model("faces"), tmp_path / "mine.npz")


def test_a_model_of_format_1_gives_the_faces_that_it_always_gave(tmp_path, image):
    # The file is the model `faces` of the first release, and these are that release's boxes, scores and eyes.
    released = [
        [183.777, 179.543, 74.726, 94.301, 1.0, 201.101, 213.537, 236.522, 211.247],
        [644.911, 166.34, 82.806, 97.258, 1.0, 668.274, 199.483, 706.945, 201.408],
    ]
    path = Path(__file__).with_name("format-1.npz")
    save_model(load_model(path), tmp_path / "migrated.npz")
    for model in (path, tmp_path / "migrated.npz"):
        faces = corrfd.Detector(model).detect(image)
        rows = [[*face.box, face.score, *face.eyes[0], *face.eyes[1]] for face in faces]
        np.testing.assert_allclose(sorted(rows), sorted(released), atol=0.2)  # Processors round differently.


def test_missing_foreign_and_newer_files_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="no model 'face': give one of faces"):
        load_model("face")
    archive.write_archive(tmp_path / "other.npz", "corrfd analysis", 1, {}, {}, overwrite=False)
    with pytest.raises(InputError, match=r"other\.npz is not a corrfd model"):
        load_model(tmp_path / "other.npz")
    archive.write_archive(tmp_path / "new.npz", FORMAT, VERSION + 1, {}, {}, overwrite=False)
    with pytest.raises(InputError, match=r"new\.npz has format version 3.*upgrade"):
        load_model(tmp_path / "new.npz")


def test_a_pickle_in_a_model_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "trap.npz", header=np.array([Trap()], object))
    with pytest.raises(InputError, match="not a corrfd model"):
        load_model(tmp_path / "trap.npz")
    assert not (tmp_path / "ran").exists()


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("header.npy", bytes(2 << 20))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        load_model(tmp_path / "big.npz")


@given(st.floats(0, 0.999), st.booleans())
def test_damaged_bytes_are_refused(folder, where, cut):
    content = bytearray(model_path("faces").read_bytes())
    at = int(where * len(content) * 0.99) + 100
    content[at : None if cut else at + 200] = b"" if cut else b"\xa5" * 200
    (folder / "damaged.npz").write_bytes(content)
    with pytest.raises(InputError, match=r"damaged\.npz"):
        load_model(folder / "damaged.npz")


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("wrong", [None, -1, 0, 3, 9000, 1e300, float("nan"), "x", [], {}])
def test_any_wrong_header_value_is_refused_or_harmless(image, wrong):
    model = load_model("faces")
    header, arrays = model.pack()
    header, refused = json.loads(json.dumps(header)), 0
    for holder, key in list(slots(header)):
        right, holder[key] = holder[key], wrong
        try:
            changed = model.unpack(header, arrays)
        except (ValueError, TypeError, LookupError, OverflowError):
            refused += 1
        else:
            assert all(0 <= face.score <= 1 for face in corrfd.Detector(changed, 100).detect(image))
        holder[key] = right
    assert refused


def test_arrays_of_the_wrong_shape_or_not_finite_are_refused():
    model = load_model("faces")
    header, arrays = model.pack()
    for name, array in arrays.items():
        for wrong in (array[..., :-1], array[None], np.full_like(array, np.nan)):
            with pytest.raises((ValueError, LookupError)):
                model.unpack(header, arrays | {name: wrong})
