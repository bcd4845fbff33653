import csv
import json
import os
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from corrfd.boxes import Box
from corrfd.detection.results import Face
from corrfd.errors import OutputError, SourceError
from corrfd.export import EXPORT_FORMATS, Record, identity_colour, open_export
from corrfd.labels import read_coco, read_mot
from corrfd.sources import open_source
from corrfd.tracking.results import Event, Track
from media import number_of, numbered, write_video

TRACK = Track(3, Box(10, 30.254, 30, 25), np.float32(12.345), np.float32(0.9), ((18, 38), (32, 39)))
RECORD = Record("talk.mp4", 0, 0.0, (96, 64), [TRACK], [Event("begin", 3, TRACK.box)])
DEMO = open_source("demo")
CAMERA = SimpleNamespace(live=True, fps=30.0, files=[])


def export(path, records, source=DEMO, **options):
    with open_export(path, source, **options) as out:
        for record in records:
            out.write(record, numbered(record.frame))
    return path


def steady(count):
    return (replace(RECORD, frame=n, time=n / 30) for n in range(count))


def interrupted(records, error=KeyboardInterrupt):
    yield from records
    raise error


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_json_lines(tmp_path):
    live = replace(RECORD, utc=datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC))
    photo = Record("photos", 4, 0.2, (9, 9), [Face(TRACK.box, 0.5, TRACK.eyes)], None, file="photos/é.jpg")
    first, second = map(json.loads, export(tmp_path / "a.JSONL", [live, photo]).read_text().splitlines())
    face = {"box": [10, 30.25, 30, 25], "score": 0.9, "eyes": [[18, 38], [32, 39]]}
    assert first == {
        "source": "talk.mp4",
        "frame": 0,
        "time": 0,
        "utc": "2030-01-02T03:04:05.000Z",
        "faces": [{"id": 3, **face, "psr": 12.35}],
        "events": [{"kind": "begin", "id": 3, "box": face["box"]}],
    }
    assert second == {
        "source": "photos",
        "frame": 4,
        "time": 0.2,
        "file": "photos/é.jpg",
        "faces": [{**face, "score": 0.5}],
    }


@pytest.mark.parametrize(
    ("name", "cell"), [('é, "b".mp4',) * 2, ("=1+1.mp4", "./=1+1.mp4"), ("@a.mp4", "./@a.mp4")]
)
def test_csv_has_a_row_for_each_face_and_names_stay_text(tmp_path, name, cell):
    records = [
        replace(RECORD, faces=[]),
        replace(RECORD, source=name, faces=[TRACK, replace(TRACK, eyes=None)]),
    ]
    with export(tmp_path / "a.csv", records).open(encoding="utf-8", newline="") as file:
        first, second = csv.DictReader(file)
    assert [first[key] for key in ("source", "id", "y", "eye2_y")] == [cell, "3", "30.25", "39.0"]
    assert second["eye1_x"] == ""


def test_mot_counts_from_one_and_has_a_class_and_a_visibility(tmp_path):
    assert export(tmp_path / "a.txt", [RECORD]).read_text() == "1,3,11.0,31.25,30.0,25.0,0.9,1,1,-1\n"


@given(
    st.lists(
        st.lists(st.tuples(*[st.floats(-50, 4000)] * 2, *[st.floats(1, 900)] * 2), max_size=3), max_size=4
    )
)
def test_label_formats_read_back(tmp_path_factory, frames):
    folder = tmp_path_factory.mktemp("back")
    records = [
        replace(
            RECORD, frame=n, faces=[replace(TRACK, id=i, box=Box(*box)) for i, box in enumerate(boxes, 1)]
        )
        for n, boxes in enumerate(frames)
    ]
    expected = pytest.approx(np.ravel([box for boxes in frames for box in boxes]), abs=0.006)
    mot, coco = read_mot(export(folder / "a.txt", records)), read_coco(export(folder / "a.json", records))
    assert mot.boxes.ravel() == expected
    assert mot.frames.tolist() == [n for n, boxes in enumerate(frames) for _ in boxes]
    assert np.ravel([box for image in coco for box in image.boxes]) == expected
    assert [len(image.boxes) for image in coco] == [len(boxes) for boxes in frames]


@pytest.mark.parametrize("task", ["bbox", "keypoints"])
def test_pycocotools_scores_a_coco_export_against_itself(tmp_path, task):
    truth = COCO(export(tmp_path / "a.json", steady(3)))
    truth.info()
    scoring = COCOeval(truth, truth.loadRes(json.loads(json.dumps(truth.dataset["annotations"]))), task)
    scoring.params.kpt_oks_sigmas = np.full(5, 0.025)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_coco_has_the_fields_that_cvat_needs(tmp_path):
    faces = [TRACK, Face(TRACK.box, 0.5, TRACK.eyes)]
    document = json.loads(export(tmp_path / "a.json", [replace(RECORD, faces=faces)]).read_text())
    tracked, detected = document["annotations"]
    assert list(document) == ["info", "licenses", "categories", "images", "annotations"]
    assert document["categories"][0]["skeleton"] == [[1, 2]]
    assert document["images"][0]["file_name"] == "frame_000000.jpg"
    assert tracked["segmentation"] == detected["segmentation"] == []
    assert tracked["attributes"] == {"track_id": 3, "keyframe": True}
    assert "attributes" not in detected


def test_coco_gives_the_frames_of_several_videos_different_names(tmp_path):
    path = export(tmp_path / "a.json", [RECORD, replace(RECORD, source="door.mp4")], None)
    assert [image["file_name"] for image in json.loads(path.read_text())["images"]] == [
        "talk.mp4/frame_000000.jpg",
        "door.mp4/frame_000000.jpg",
    ]


def test_coco_points_at_the_photos(tmp_path):
    (tmp_path / "out").mkdir()
    [image] = read_coco(export(tmp_path / "out" / "a.json", [replace(RECORD, file=str(tmp_path / "a.jpg"))]))
    assert image.path.resolve() == (tmp_path / "a.jpg").resolve()
    assert (image.keypoints[0, :2].tolist(), image.attributes[0]["track_id"]) == ([[18, 38], [32, 39]], 3)


@pytest.mark.parametrize("overlays", [True, False])
def test_video_keeps_the_times_and_shows_the_boxes_if_asked(tmp_path, overlays):
    times = [5, 5.5, 5.54, 5.54, 7]
    box = replace(TRACK, box=Box(40, 150, 100, 80))
    image = numbered(0, 321, 241)
    with open_export(tmp_path / "a:b.mp4", DEMO, overlays=overlays) as out:
        for number, time in enumerate(times):
            out.write(
                replace(RECORD, time=time, faces=[box]),
                numbered(number, 161, 121) if number == 4 else numbered(number, 321, 241),
            )
        out.write(replace(RECORD, time=8, faces=[box]), image)
    assert np.array_equal(image, numbered(0, 321, 241))
    with open_source(tmp_path / "a:b.mp4") as video:
        frames = list(video)[:5]
        assert video.problems == []
    assert [number_of(frame.image) for frame in frames] == list(range(5))
    assert [frame.time for frame in frames] == pytest.approx(np.subtract(times, 5), abs=1e-3)
    assert frames[0].image.shape == (242, 322, 3)
    assert (np.abs(frames[0].image[145, 41].astype(int) - identity_colour(3)[::-1]).max() < 40) == overlays


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.mp4", "aac", 44100), ("a.mkv", "pcm_s16le", 8000), ("a.ts", "mp2", 48000)]
)
@pytest.mark.parametrize("start", [0, 10])
def test_video_keeps_its_sound_in_step(tmp_path, name, codec, rate, start):
    seconds = np.arange(2 * rate) / rate
    beep = np.sin(2 * np.pi * 880 * seconds) * (abs(seconds - 1.1) < 0.1)
    with (
        open_source(write_video(tmp_path / name, 50, sound=(codec, rate, beep))) as source,
        open_export(tmp_path / "out.mp4", source) as out,
    ):
        for frame in source.frames(start):
            out.write(Record.of(source.name, frame, []), frame.image)
    with av.open(tmp_path / "out.mp4") as container:
        sound = list(container.decode(audio=0))
    samples = np.hstack([frame.to_ndarray()[0] for frame in sound])
    assert sound[0].time + (abs(samples) > 0.3).argmax() / sound[0].rate == pytest.approx(
        1 - start / 25, abs=0.02
    )
    assert len(samples) / sound[0].rate == pytest.approx(2 - start / 25, abs=0.08)


@pytest.mark.parametrize(("written", "seconds"), [(None, 3), (25, 3), (10, 0.4)])
def test_sound_after_the_last_frame_is_kept_unless_the_export_is_a_clip(tmp_path, written, seconds):
    path = write_video(tmp_path / "a.mkv", 25, sound=("aac", 48_000, np.sin(np.arange(144_000) / 9)))
    with open_source(path) as source, open_export(tmp_path / "out.mp4", source) as out:
        for frame in islice(source, written):
            out.write(Record.of(source.name, frame, []), frame.image)
    with av.open(tmp_path / "out.mp4") as container:
        samples = sum(frame.samples for frame in container.decode(audio=0))
    assert samples / 48_000 == pytest.approx(seconds, abs=0.08)


def test_an_input_is_never_replaced(tmp_path):
    path = write_video(tmp_path / "a.mp4", 3)
    os.link(path, tmp_path / "link.mp4")
    with open_source(path) as source:
        for name in ("a.mp4", "link.mp4"):
            with pytest.raises(OutputError, match="it is the input"):
                open_export(tmp_path / name, source, overwrite=True)


@pytest.mark.parametrize("suffix", EXPORT_FORMATS)
def test_a_file_is_replaced_only_when_told_and_only_by_a_whole_one(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"old")
    with pytest.raises(OutputError, match="exists already"):
        open_export(path, DEMO)
    with pytest.raises(KeyboardInterrupt):
        export(path, interrupted(steady(3)), overwrite=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
    export(path, steady(3), overwrite=True)
    assert (len(path.read_bytes()) > 50, list(tmp_path.iterdir())) == (True, [path])


@pytest.mark.parametrize("suffix", EXPORT_FORMATS)
@pytest.mark.parametrize("source", [DEMO, CAMERA], ids=["file", "live"])
@pytest.mark.parametrize(("frames", "error"), [(0, SourceError), (0, KeyboardInterrupt), (3, SourceError)])
def test_a_failed_run_keeps_the_old_file_and_what_it_wrote(tmp_path, suffix, source, frames, error):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"old")
    with pytest.raises(error):
        export(path, interrupted(steady(frames), error), source, overwrite=True, keep_partial=True)
    files = contents(tmp_path)
    assert files.pop(path.name) == b"old"
    assert list(files) == [f"a.partial{suffix}"] * bool(frames)
    assert all(len(content) > 50 for content in files.values())


@pytest.mark.parametrize("suffix", EXPORT_FORMATS)
@pytest.mark.parametrize("room", [10, 8000])
def test_a_recording_that_fills_the_disk_keeps_the_old_file(tmp_path, suffix, room):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"old")
    with pytest.raises(OutputError, match="File too large"), room_for(room):
        export(path, steady(400), CAMERA, overwrite=True)
    assert path.read_bytes() == b"old"


def test_live_lines_grow_under_their_own_name_while_the_old_file_waits(tmp_path):
    path, line = tmp_path / "a.jsonl", RECORD.json_line().encode()
    path.write_bytes(b"old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    (tmp_path / "a.previous.jsonl").write_bytes(b"older")
    with suppress(KeyboardInterrupt), open_export(path, CAMERA, overwrite=True) as out:
        assert path.read_bytes() == b"old"
        out.write(RECORD)
        assert contents(tmp_path) == {
            "a.jsonl": line,
            "a.previous.jsonl": b"older",
            "a.previous2.jsonl": b"old",
        }
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.jsonl": line, "a.previous.jsonl": b"older"}
    assert path.stat().st_mode == mode


def test_a_file_that_appears_before_the_first_live_frame_is_spared(tmp_path):
    out = open_export(tmp_path / "a.csv", CAMERA)
    (tmp_path / "a.csv").write_bytes(b"other")
    with pytest.raises(OutputError, match="exists already"), out:
        out.write(RECORD)
    assert contents(tmp_path) == {"a.csv": b"other"}


def test_a_file_that_appears_meanwhile_is_spared(tmp_path):
    out = open_export(tmp_path / "a.jsonl", DEMO)
    out.write(RECORD)
    (tmp_path / "a.jsonl").write_text("other")
    with pytest.raises(OutputError, match=r"the results are in .*a\.partial\.jsonl"):
        out.finish()
    assert (tmp_path / "a.jsonl").read_text() == "other"
    assert (tmp_path / "a.partial.jsonl").read_text() == RECORD.json_line()


def test_partial_files_are_whole_and_do_not_replace_each_other(tmp_path):
    for count, name in ((3, "a.json"), (2, "a.json"), (4, "a.mp4")):
        with pytest.raises(KeyboardInterrupt):
            export(tmp_path / name, interrupted(steady(count)), keep_partial=True)
    assert [len(read_coco(tmp_path / name)) for name in ("a.partial.json", "a.partial2.json")] == [3, 2]
    assert open_source(tmp_path / "a.partial.mp4").frame_count == 4
    assert len(list(tmp_path.iterdir())) == 3


def test_a_recording_is_complete_however_it_stops(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        export(tmp_path / "a.mp4", interrupted(steady(70)), CAMERA, overlays=False)
    with open_source(tmp_path / "a.mp4") as video:
        assert [(number_of(f.image), round(f.time * 30)) for f in video] == [(n, n) for n in range(70)]
        assert video.problems == []


def test_a_recording_and_live_lines_can_be_read_while_they_grow(tmp_path):
    with open_export(tmp_path / "a.mp4", CAMERA) as video, open_export(tmp_path / "a.jsonl", CAMERA) as lines:
        for record in steady(130):
            video.write(record, numbered(record.frame))
            lines.write(record)
        assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 130
        with open_source(tmp_path / "a.partial.mp4") as growing:
            assert len(list(growing)) >= 60


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", EXPORT_FORMATS)
def test_a_full_disk_leaves_whole_lines_or_nothing(tmp_path, suffix):
    with pytest.raises(OutputError, match=f"cannot write .*a{suffix}: File too large"), room_for(8000):
        export(tmp_path / f"a{suffix}", steady(400), keep_partial=True)
    kept = [path.read_text() for path in tmp_path.iterdir() if path.name == f"a.partial{suffix}"]
    assert len(list(tmp_path.iterdir())) == len(kept) == (suffix not in (".json", ".mp4"))
    assert all(text.endswith("\n") and len(text) > 7000 for text in kept)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.avi", "must end in one of .jsonl"), ("gone/a.csv", "no folder"), ("a.txt", "one source")],
)
def test_impossible_outputs_are_refused(tmp_path, name, message):
    with pytest.raises(OutputError, match=message):
        open_export(tmp_path / name, None)
