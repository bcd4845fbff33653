import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from corrfd import Detector, FaceTracker, Settings, open_source
from corrfd.boxes import iou
from corrfd.export import EXPORT_FORMATS
from corrfd.export.records import face_fields
from corrfd.labels import read_coco, read_mot
from servers import HttpCamera

DEMO = open_source("demo")


def test_track_equals_the_library_loop(corrfd, clip):
    tracker = FaceTracker()
    expected = [[face_fields(t) for t in tracker.update(f.image, f.time)] for f in open_source(clip)]
    done = corrfd("track", clip)
    assert (done.status, done.errors) == (0, [])
    assert [line["faces"] for line in done.lines] == expected
    assert [(line["source"], line["frame"], line["time"]) for line in done.lines] == [
        (str(clip), n, n / 25) for n in range(20)
    ]
    found = [face["box"] for face in done.lines[-1]["faces"]]
    assert (iou(list(DEMO.boxes(19).values()), found).max(axis=1) > 0.4).all()


def test_each_track_begins_with_its_first_box_and_ends_by_the_last_line(corrfd, clip):
    lines = corrfd("track", clip).lines
    identities = {face["id"] for line in lines for face in line["faces"]}
    assert len(identities) >= 2
    for identity in identities:
        seen = [line["frame"] for line in lines if any(face["id"] == identity for face in line["faces"])]
        events = [(e["kind"], line["frame"]) for line in lines for e in line["events"] if e["id"] == identity]
        assert (events[0], events[-1][0]) == (("begin", seen[0]), "end")
        assert events[-1][1] >= seen[-1]


def test_a_region_limits_the_search(corrfd, clip):
    for command in ("detect", "track"):
        [face] = corrfd(command, clip, "--region", "560,100,260,260").lines[-1]["faces"]
        assert iou(face["box"], DEMO.boxes(19)[2]) > 0.4


def test_a_box_is_followed_instead_of_faces(corrfd, clip):
    lines = corrfd("track", clip, "--box", "800, 375, 100, 90").lines
    assert lines[0]["faces"][0]["box"] == [800, 375, 100, 90]
    assert {(len(line["faces"]), line["faces"][0]["id"], line["faces"][0]["eyes"]) for line in lines} == {
        (1, 1, None)
    }
    assert [event["kind"] for line in lines for event in line["events"]] == ["begin", "end"]


@pytest.mark.parametrize("jobs", [1, 3])
def test_detect_keeps_the_order_of_its_sources(corrfd, clip, photos, jobs):
    specs = ["photos/2.jpg", str(clip), "photos", "photos/1.jpg"]
    done = corrfd("detect", *specs, "--jobs", jobs, "--min-face", 60)
    detector = Detector(min_face=60)
    expected = [
        (spec, frame.index, [face_fields(face) for face in detector.detect(frame.image)])
        for spec in specs
        for frame in open_source(spec)
    ]
    assert [(line["source"], line["frame"], line["faces"]) for line in done.lines] == expected
    assert list(done.lines[0]) == ["source", "frame", "time", "faces"]
    assert done.lines[-2]["file"] == "photos/10.jpg"
    assert done.status == 0


@pytest.mark.parametrize(
    "arguments",
    [["detect", "photos"], ["track", "photos"], ["detect", "photos/1.jpg", "photos/2.jpg", "photos/10.jpg"]],
)
def test_one_bad_photo_shows_in_the_status(corrfd, photos, arguments):
    (photos / "2.jpg").write_text("not a photo")
    done = corrfd(*arguments)
    assert (done.status, len(done.lines), done.errors) == (3, 2, ["corrfd: photos/2.jpg is not an image"])


def test_a_video_cut_short_keeps_its_export(corrfd, clip, tmp_path):
    content = clip.read_bytes()
    (tmp_path / "cut.mkv").write_bytes(content[: len(content) * 2 // 5])
    done = corrfd("track", "cut.mkv", "-o", "cut.json")
    count = len(read_coco("cut.json"))
    assert 0 < count < 20
    assert (done.status, done.errors) == (
        3,
        [f"corrfd: cut.mkv breaks off after frame {count - 1} ({(count - 1) / 25:.2f} s)"],
    )


def test_an_output_takes_the_place_of_standard_output(corrfd, clip, tmp_path):
    printed = corrfd("track", clip)
    for name in ("a.jsonl", "a.txt", "a.mp4"):
        assert corrfd("track", clip, "-o", name).out == ""
    assert (tmp_path / "a.jsonl").read_text() == printed.out
    assert len(read_mot("a.txt").ids) == sum(len(line["faces"]) for line in printed.lines)
    assert open_source("a.mp4").frame_count == 20
    assert corrfd("track", clip, "-o", "a.txt").status == 1
    assert corrfd("track", clip, "-o", "a.txt", "--overwrite").status == 0
    assert "it is the input" in corrfd("detect", clip, "a.txt", "-o", "a.txt", "--overwrite").errors[0]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("track gone.mp4", 1, "no file or folder 'gone.mp4'"),
        ("detect gone.jpg", 1, "no file or folder 'gone.jpg'"),
        ("track empty.mp4", 1, "empty.mp4 is empty"),
        ("track words.mp4 -o a.csv", 1, "words.mp4 is not a video"),
        ("track 99", 1, "no camera 99"),
        ("track demo --model words.mp4 -o a.csv", 1, "words.mp4 is not a corrfd model"),
        ("track demo --box 2000,0,50,50 -o a.mp4", 1, "outside"),
        ("detect demo --region 2000,0,50,50", 1, "outside"),
        ("track demo -o a.docx", 1, "must end in one of"),
        ("track demo --threshold 7", 2, "from 0 to 1"),
        ("track demo --min-face nan", 2, "from 10 to"),
        ("track demo --box 1,2,3", 2, "four numbers"),
        ("track demo --box 1,2,0,4", 2, "no area"),
        ("track demo --box 1,2,3,4 --region 1,2,3,4", 2, "give one"),
        ("track demo rtsp://me:secret@127.0.0.1/", 2, "rtsp://***:***@127.0.0.1/"),
        ("track demo --size 640", 2, "such as 1280x720"),
        ("detect demo --size 0x480", 2, "such as 1280x720"),
        ("track", 2, "Missing argument"),
        ("trak demo", 2, "Did you mean 'track'"),
    ],
)
def test_a_fault_gets_one_line_and_leaves_no_file(corrfd, tmp_path, arguments, status, message):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.mp4").write_text("words\n" * 100)
    done = corrfd(*arguments.split())
    assert (done.status, done.out, len(done.errors)) == (status, "", 1)
    assert message in done.errors[0]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("suffix", EXPORT_FORMATS)
def test_a_live_run_that_fails_leaves_the_old_log(corrfd, tmp_path, suffix):
    log = tmp_path / f"log{suffix}"
    log.write_text("old")
    with HttpCamera() as camera:
        done = corrfd("track", camera.url, "--box", "5000,5000,50,50", "-o", log, "--overwrite")
    assert (done.status, len(done.errors)) == (1, 1)
    assert "outside" in done.errors[0]
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(log, "old")]


def test_a_batch_of_nothing_but_faults_fails_and_replaces_nothing(corrfd, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    done = corrfd("detect", "a.jpg", "b.jpg", "-o", "a.csv", "--overwrite")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert (done.status, len(done.errors)) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "source", "settings", "size"),
    [
        ([], None, Settings(), None),
        (["a.mp4"], "a.mp4", Settings(), None),
        (["--min-face", "30", "demo"], "demo", Settings(min_face=30), None),
        (["1", "--size", "640x480"], "1", Settings(), (640, 480)),
    ],
)
def test_without_a_command_the_window_opens(corrfd, monkeypatch, arguments, source, settings, size):
    calls = []
    monkeypatch.setitem(
        sys.modules, "corrfd_app.main", SimpleNamespace(run=lambda *given, stage: calls.append(given) or 7)
    )
    assert corrfd(*arguments).status == 7
    assert calls == [(source, settings, ["min_face"] * ("--min-face" in arguments), size)]


@pytest.mark.parametrize("others", [[], ["photos/1.jpg"]])
def test_subfolders_are_searched_on_request(corrfd, photos, others):
    (photos / "more").mkdir()
    (photos / "10.jpg").rename(photos / "more" / "10.jpg")
    assert len(corrfd("detect", "photos", *others).lines) == 2 + len(others)
    assert corrfd("detect", "--recursive", "photos", *others).lines[2]["file"] == str(
        Path("photos/more/10.jpg")
    )
