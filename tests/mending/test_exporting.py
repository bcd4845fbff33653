import csv
import json
import shutil

import cv2
import pytest

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.plan import Plan
from corrfd.cli import main
from corrfd.mending.document import Document
from corrfd.mending.edits import Anchor, Delete, Rename
from corrfd.mending.exporting import export_tracks
from corrfd.mending.saved import save_analysis
from corrfd.sources import open_source, read_image
from scene import COUNT, images

NAME = '=HYPERLINK("x"), ../Zoë <b>'


def export_analysis(analysis, path, **options):
    analysis.finish()
    export_tracks(Document(analysis.log).tracks, analysis.source, path, **options)


def status_of(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code


@pytest.fixture
def edited(analysis, source, tmp_path):
    """A saved analysis of a copy of the scene, in which one track has a name and the others are deleted."""
    kept, *others = Document(analysis.log).tracks.in_order()
    with open_source(shutil.copy(source.name, tmp_path)) as copy:
        copied = Analysis(copy, Plan(), analysis.log)
        copied.complete = True
        save_analysis(copied, tmp_path / "a.corrfd", [Rename(Anchor.of(kept), NAME), *map(Delete.of, others)])
    return tmp_path / "a.corrfd"


def tracked(source, path):
    with pytest.raises(SystemExit, match="0"):
        main(["track", source.name, "-o", str(path)])
    return path.read_text()


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".txt", ".json"])
def test_it_writes_what_the_command_writes(analysis, source, tmp_path, suffix):
    export_analysis(analysis, tmp_path / f"window{suffix}")
    assert (tmp_path / f"window{suffix}").read_text() == tracked(source, tmp_path / f"command{suffix}")


def test_a_folder_is_analysed_first_and_its_files_are_named(tmp_path):
    (tmp_path / "frames").mkdir()
    for number, image in enumerate(images()[:5]):
        cv2.imwrite(tmp_path / "frames" / f"{number}.jpg", image)
    cv2.imwritemulti(tmp_path / "frames" / "stack.tif", images()[5:7])
    with open_source(tmp_path / "frames") as folder:
        export_analysis(Analysis(folder, Plan()), tmp_path / "window.json")
        assert (tmp_path / "window.json").read_text() == tracked(folder, tmp_path / "command.json")
    assert "frames/stack.tif/frame_000001.jpg" in (tmp_path / "window.json").read_text()


def test_a_video_has_every_frame(analysis, tmp_path):
    export_analysis(analysis, tmp_path / "out.mp4")
    with open_source(tmp_path / "out.mp4") as written:
        assert written.frame_count == COUNT


def test_a_cancelled_export_leaves_nothing(analysis, tmp_path):
    def progress(description, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_analysis(analysis, tmp_path / "out.csv", progress=progress)
    assert not list(tmp_path.iterdir())


def test_a_saved_analysis_gives_its_edits_without_the_video_or_the_engine(edited, tmp_path, monkeypatch):
    (tmp_path / "scene.mp4").unlink()
    monkeypatch.delattr("corrfd.analysis.runner.Runner.advance")
    for suffix in ("jsonl", "csv", "json", "txt"):
        assert status_of("track", edited, "-o", tmp_path / f"out.{suffix}") == 0
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert {(face["id"], face["name"]) for line in lines for face in line["faces"]} == {(1, NAME)}
    assert (len(lines), lines[-1]["events"][-1]["reason"]) == (COUNT, "finished")
    assert {
        row["name"] for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    } == {"'" + NAME}
    assert json.loads((tmp_path / "out.json").read_text())["annotations"][0]["attributes"]["name"] == NAME
    assert {line.split(",")[1] for line in (tmp_path / "out.txt").read_text().splitlines()} == {"1"}
    assert status_of("track", edited, "-o", tmp_path / "out.mp4") == 1
    assert status_of("track", edited, "--min-face", 20) == 2


def test_the_table_and_the_crops_have_the_names_as_text(edited, analysis, tmp_path):
    options = "-o", tmp_path / "a.mp4", "--table", tmp_path / "table.csv", "--crops", tmp_path / "crops"
    assert status_of("track", edited, *options) == 0
    (row,) = csv.DictReader((tmp_path / "table.csv").read_text("utf-8").splitlines())
    track = Document(analysis.log).tracks[1]
    assert (row["name"], int(row["last_frame"]), int(row["boxes"])) == (
        "'" + NAME,
        track.last,
        len(track.rows),
    )
    assert float(row["duration"]) == pytest.approx((track.last + 1 - track.first) / analysis.source.fps)
    (picture,) = (tmp_path / "crops").iterdir()
    assert picture.name == "0001-HYPERLINK-x-Zoë-b.png"
    assert read_image(picture).shape[0] == pytest.approx(1.5 * track.box(0).h, rel=0.2)


def test_an_unfinished_analysis_says_so(analysis, source, tmp_path, capsys):
    save_analysis(Analysis(source, Plan(), analysis.log.part(0, 9)), tmp_path / "a.corrfd")
    assert status_of("track", tmp_path / "a.corrfd", "--crops", tmp_path / "crops") == 3
    out, err = capsys.readouterr()
    assert (len(out.splitlines()), "only the first 9 frames" in err) == (9, True)


def test_crops_of_photos_get_names_of_their_own_and_replace_nothing(tmp_path, capsys):
    photos = [tmp_path / folder / "party.png" for folder in "ab"]
    for photo in photos:
        photo.parent.mkdir()
        cv2.imwrite(photo, images()[0])
    assert status_of("detect", *photos, "--crops", tmp_path / "crops") == 0
    assert sorted(path.name for path in (tmp_path / "crops").iterdir()) == [
        f"party-{n}.png" for n in (1, 2, 3, 4)
    ]
    assert status_of("detect", *photos, "--crops", tmp_path / "crops") == 1
    assert status_of("detect", *photos, "--crops", tmp_path / "a", "--overwrite") == 1
    assert [
        "not empty" in line or "holds the input" in line for line in capsys.readouterr().err.splitlines()
    ] == [True] * 2
