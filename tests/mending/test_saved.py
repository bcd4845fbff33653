import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.plan import Plan, Seed
from corrfd.archive import read_archive, write_archive
from corrfd.boxes import Box
from corrfd.detection.model import model_path
from corrfd.errors import InputError, OutputError
from corrfd.mending import edits
from corrfd.mending.document import Document
from corrfd.mending.edits import Anchor
from corrfd.mending.saved import FORMAT, VERSION, load_analysis, save_analysis
from corrfd.settings import Settings
from corrfd.sources import open_source
from scene import CUP

# The demo, as corrfd 0.1.0 analysed and saved it. Never write this file again.
FORMAT_1 = Path(__file__).with_name("demo-format-1.corrfd")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def file(analysis, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "scene.corrfd"
    one, other = Document(analysis.log).tracks.in_order()[:2]
    made = [
        edits.Rename(Anchor.of(one), "Ada"),
        edits.Refine((edits.Split(Anchor.of(one), 1001), edits.SetBoxes(Anchor.of(other), one.rows[:3]))),
        edits.IgnoreArea(CUP),
    ]
    save_analysis(analysis, path, made, 7)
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
        tracks = Document(saved.log, saved.edits).tracks
        for index in saved.log.frames["frame"].tolist():
            assert all(np.isfinite(track.box).all() for track in tracks.tracks_at(index))
            assert all(event.id > 0 or event.kind == "cut" for event in tracks.events_at(index))
        return
    assert path.name in message


def test_it_comes_back_as_it_was_saved(analysis, source, file):
    saved = load_analysis(file)
    assert (saved.source, saved.plan, saved.complete, saved.remote) == (source.name, analysis.plan, True, [])
    assert saved.log.tracks.tobytes() == analysis.log.tracks.tobytes()
    assert saved.log.events.tobytes() == analysis.log.events.tobytes()


def test_a_file_of_format_1_opens_whole():
    saved, cup = load_analysis(FORMAT_1), Box(800, 375, 100, 90)
    log = saved.log
    assert (saved.source, saved.complete) == ("demo", True)
    assert saved.plan == Plan(Settings(min_face=50, threshold=0.6), (Seed(350, cup),))
    assert (log.stop, len(log.tracks), log.frames["size"][-1].tolist()) == (360, 702, [960, 540])
    assert [(n, event.id, event.kind) for n in range(360) for event in log.events_at(n)] == [
        (0, 1, "begin"),
        (0, 2, "begin"),
        (257, 2, "lost"),
        (285, 2, "recovered"),
        (350, 3, "begin"),
    ]
    first, second, drawn = log.tracks_at(350)
    assert (first.origin, second.origin, drawn.origin) == ("detected", "detected", "drawn")
    assert (drawn.id, drawn.box, drawn.eyes) == (3, cup, None)
    assert [*first.box, *first.eyes[0], *first.eyes[1], first.psr, first.score] == pytest.approx(
        [189.28, 174.89, 73.58, 93.37, 207.41, 207.93, 242.28, 207.07, 18.82, 1], abs=0.01
    )


def test_a_file_of_format_1_is_saved_again_as_it_was_after_a_replay(tmp_path):
    saved = load_analysis(FORMAT_1)
    analysis = Analysis(open_source("demo"), saved.plan, saved.log)
    analysis.complete = True
    analysis.start()  # the replay, which today's model and tracker need not repeat
    analysis.wait()
    assert (analysis.error, analysis.reached) == (None, 360)
    save_analysis(analysis, tmp_path / "a.corrfd")
    again, (_, old_arrays) = load_analysis(tmp_path / "a.corrfd"), read_archive(FORMAT_1, FORMAT, 1)
    assert (again.source, again.plan, again.complete) == (saved.source, saved.plan, True)
    for name, old in old_arrays.items():
        for column in old.dtype.names:
            assert getattr(again.log, name)[column].tobytes() == old[column].tobytes()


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
    with pytest.raises(InputError, match=r"altered\.corrfd has format version 3"):
        load_analysis(altered(file, lambda header, arrays: None, version=3))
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
@given(st.sampled_from(["source", "model", "settings", "seeds", "complete", "edits", "position"]), JSON)
def test_any_header_is_usable_or_refused(file, key, value):
    assert_usable_or_refused(altered(file, lambda header, _: header.update({key: value})))


@settings(max_examples=100)
@given(
    st.sampled_from(["frames", "tracks", "events", "edit_boxes"]),
    st.integers(0, 10**6),
    st.binary(min_size=1, max_size=16),
)
def test_any_table_is_usable_or_refused(file, name, position, noise):
    def scribble(header, arrays):
        raw = arrays[name].view(np.uint8)
        raw[(position + np.arange(len(noise))) % len(raw)] = list(noise)

    assert_usable_or_refused(altered(file, scribble))


@settings(max_examples=100)
@given(st.integers(0, 2), st.integers(0, 9), JSON)
def test_any_edit_is_usable_or_refused(file, position, field, value):
    def change(header, _):
        edit = header["edits"][position]
        edit = edit["steps"][field % 2] if "steps" in edit else edit
        edit[list(edit)[field % len(edit)]] = value

    assert_usable_or_refused(altered(file, change))


@settings(max_examples=100)
@given(st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_any_damaged_file_is_usable_or_refused(file, share, noise, cut):
    content, path = file.read_bytes(), file.with_name("damaged.corrfd")
    at = int(share * len(content))
    path.write_bytes(content[:at] + noise + (b"" if cut else content[at + len(noise) :]))
    assert_usable_or_refused(path)
