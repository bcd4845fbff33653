import json
from types import SimpleNamespace

import cv2
import pytest

from corrfd.cli import main
from corrfd.sources import open_source
from media import write_video


@pytest.fixture
def corrfd(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        lines = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(status=leaving.value.code, out=out, lines=lines, errors=err.splitlines())

    return run


@pytest.fixture(scope="session")
def scene():
    """The demo's first frames."""
    demo = open_source("demo")
    return [demo.read(index).image for index in range(20)]


@pytest.fixture(scope="session")
def clip(scene, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "talk.mkv", scene, options={"preset": "ultrafast"})


@pytest.fixture
def photos(scene, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in (1, 2, 10):
        cv2.imwrite(tmp_path / "photos" / f"{number}.jpg", scene[number])
    return tmp_path / "photos"
