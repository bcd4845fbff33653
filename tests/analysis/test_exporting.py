import cv2
import pytest

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.exporting import export_analysis
from corrfd.analysis.plan import Plan
from corrfd.cli import main
from corrfd.sources import open_source
from scene import COUNT, images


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
