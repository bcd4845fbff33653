import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.plan import Plan, Seed
from corrfd.analysis.saved import FORMAT, VERSION, load_analysis, save_analysis
from corrfd.archive import read_archive, write_archive
from corrfd.detection.model import model_path
from corrfd.errors import InputError, OutputError
from corrfd.settings import Settings
from corrfd.sources import open_source
from scene import CUP

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def file(analysis, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "scene.corrfd"
    save_analysis(analysis, path)
    return path


def altered(file, change, version=VERSION):
    header, arrays = read_archive(file, FORMAT, VERSION)
    change(header, arrays)
    path = file.with_name("altered.corrfd")
    write_archive(path, FORMAT, version, header, arrays, overwrite=True)
    return path


def assert_usable_or_refused(path):
    try:
        saved = load_analysis(path)
    except InputError as error:
        message = str(error)
    else:
        for index in saved.log.frames["frame"].tolist():
            assert all(np.isfinite(track.box).all() for track in saved.log.tracks_at(index))
            assert all(event.id > 0 for event in saved.log.events_at(index))
        return
    assert path.name in message


def test_it_comes_back_as_it_was_saved(analysis, source, file):
    saved = load_analysis(file)
    assert (saved.source, saved.plan, saved.complete, saved.remote) == (source.name, analysis.plan, True, [])
    assert saved.log.tracks.tobytes() == analysis.log.tracks.tobytes()
    assert saved.log.events.tobytes() == analysis.log.events.tobytes()


def test_settings_and_boxes_are_kept_and_files_may_move_together(source, tmp_path):
    (tmp_path / "old").mkdir()
    video, model = (shutil.copy(path, tmp_path / "old") for path in (source.name, model_path("faces")))
    plan = Plan(Settings(model, 50, 0.7, region=(1, 2, 300, 200), features="grey"), (Seed(4, CUP),))
    with open_source(video) as opened:
        save_analysis(Analysis(opened, plan), tmp_path / "old" / "a.corrfd")
    assert load_analysis(tmp_path / "old" / "a.corrfd").plan == plan
    new = (tmp_path / "old").rename(tmp_path / "new")
    saved = load_analysis(new / "a.corrfd")
    assert (saved.source, saved.plan.settings.model) == (str(new / "scene.mp4"), str(new / "faces.npz"))
    assert not saved.complete


def test_it_replaces_no_file_unasked_and_never_its_source(analysis, source, file):
    with pytest.raises(OutputError, match="exists"):
        save_analysis(analysis, file)
    with pytest.raises(OutputError, match="input"):
        save_analysis(analysis, source.name, overwrite=True)


def test_newer_and_foreign_files_are_refused_by_name(file):
    with pytest.raises(InputError, match=r"altered\.corrfd has format version 2"):
        load_analysis(altered(file, lambda header, arrays: None, version=2))
    with pytest.raises(InputError, match=r"faces\.npz is not a corrfd analysis"):
        load_analysis(model_path("faces"))


@pytest.mark.parametrize("key", ["source", "model"])
@pytest.mark.parametrize(
    "name", ["rtsp://camera.invalid/a", r"\\server.invalid\share\a", "//server.invalid/a"]
)
def test_what_lies_on_the_network_is_pointed_out(file, key, name):
    assert load_analysis(altered(file, lambda header, _: header.update({key: [name]}))).remote == [name]


def test_it_cannot_name_a_camera(file):
    assert load_analysis(altered(file, lambda h, _: h.update(source=["0"]))).source == str(
        file.with_name("0")
    )


@settings(max_examples=150)
@given(st.sampled_from(["source", "model", "settings", "seeds", "complete"]), JSON)
def test_any_header_is_usable_or_refused(file, key, value):
    assert_usable_or_refused(altered(file, lambda header, _: header.update({key: value})))


@settings(max_examples=100)
@given(
    st.sampled_from(["frames", "tracks", "events"]), st.integers(0, 10**6), st.binary(min_size=1, max_size=16)
)
def test_any_table_is_usable_or_refused(file, name, position, noise):
    def scribble(header, arrays):
        raw = arrays[name].view(np.uint8)
        raw[(position + np.arange(len(noise))) % len(raw)] = list(noise)

    assert_usable_or_refused(altered(file, scribble))


@settings(max_examples=100)
@given(st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_any_damaged_file_is_usable_or_refused(file, share, noise, cut):
    content, path = file.read_bytes(), file.with_name("damaged.corrfd")
    at = int(share * len(content))
    path.write_bytes(content[:at] + noise + (b"" if cut else content[at + len(noise) :]))
    assert_usable_or_refused(path)
