"""The command line as it behaves on Windows."""

import errno
import os
import sys
from pathlib import Path

import pytest

from corrfd.cli import portability
from corrfd.cli.portability import expand_wildcards, is_closed_pipe

FILES = ["a.jpg", "B.jpg", "a[1].jpg", "a1.jpg", "trip [2030]/c.jpg", "trip 2/d.jpg", "-o.png", "0", "demo"]


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    monkeypatch.setattr(portability, "WINDOWS", True)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in FILES:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("*.jpg", ["a.jpg", "a1.jpg", "a[1].jpg", "B.jpg"]),
        ("?.jpg", ["a.jpg", "B.jpg"]),
        ("a[1].*", ["a[1].jpg"]),
        ("trip [2030]/*.jpg", ["trip [2030]/c.jpg"]),
        ("*.png", ["./-o.png"]),
        ("?", ["./0"]),
        ("d*", ["./demo"]),
    ],
)
def test_wildcards_are_expanded(files, argument, expected):
    assert [path.replace(os.sep, "/") for path in expand_wildcards([argument])] == expected


@pytest.mark.parametrize(
    "argument", ["a[1].jpg", "*.gif", "[1,2,3,4]", "demo", "-", "", "http://127.0.0.1/a?b=%PATH%&c=$HOME*"]
)
def test_other_arguments_stay_as_they_are(files, argument):
    assert expand_wildcards([argument]) == [argument]


def test_elsewhere_wildcards_are_left_to_the_shell(files, monkeypatch):
    monkeypatch.setattr(portability, "WINDOWS", False)
    assert expand_wildcards(["*.jpg"]) == ["*.jpg"]


def test_detect_takes_a_wildcard(corrfd, photos):
    done = corrfd("detect", "photos/?.jpg")
    assert (done.status, [Path(line["source"]).name for line in done.lines]) == (0, ["1.jpg", "2.jpg"])


@pytest.mark.parametrize("arguments", [["detect", "photos"], ["--help"]])
def test_a_closed_pipe_ends_quietly(corrfd, photos, monkeypatch, arguments):
    def write(text):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", write)
        patch.setattr(sys.stdout.buffer, "write", write)
        done = corrfd(*arguments)
    assert (done.status, done.errors) == (141, [])


def test_other_invalid_arguments_are_not_taken_for_a_closed_pipe(monkeypatch):
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a:b"))
    monkeypatch.setattr(portability, "WINDOWS", False)
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
