"""docs/commands.md says what the commands do."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from corrfd.cli.detect import detect
from corrfd.cli.track import track
from corrfd.labels import read_mot
from corrfd.sources.opening import RECONNECT_SECONDS

MANUAL = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))


@pytest.fixture(autouse=True)
def inputs(clip, photos, tmp_path):
    shutil.copy(clip, tmp_path / "talk.mp4")


@pytest.mark.parametrize("command", examples("sh").splitlines())
def test_commands_run(corrfd, tmp_path, command):
    arguments = shlex.split(command)[1:]
    done = corrfd(*arguments)
    assert (done.status, done.errors) == (0, [])
    assert (tmp_path / arguments[-1]).stat().st_size if "-o" in arguments else done.lines[-1]["faces"]


def test_the_library_example_runs(corrfd, tmp_path):
    exec(examples("python"), {})
    assert read_mot("tracks.txt").frames.max() == 19
    assert all((tmp_path / name).exists() for name in ("last.png", "surface.npy", "surface.png"))


def test_the_fields_are_those_shown(corrfd, tmp_path):
    def fields(line):
        return list(line), list(line["faces"][0]), list(line["events"][0])

    assert fields(corrfd("track", "talk.mp4").lines[-1]) == fields(json.loads(examples("json")))
    corrfd("detect", "photos", "-o", "a.csv")
    assert f"`{(tmp_path / 'a.csv').read_text().splitlines()[0]}`" in MANUAL


def test_the_command_and_the_library_wait_equally_long_for_a_stream():
    [option] = [option for option in track.params if option.name == "reconnect"]
    assert f"| `--reconnect` | {RECONNECT_SECONDS:g} |" in MANUAL
    assert option.default == RECONNECT_SECONDS


def test_every_option_is_listed():
    for option in detect.params + track.params:
        assert (
            option.param_type_name == "argument"
            or f"`{(option.secondary_opts or option.opts)[-1]}`" in MANUAL
        )
