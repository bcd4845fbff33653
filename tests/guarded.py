"""Checks a measurement against its entry in guarded_figures.toml."""

import tomllib
from pathlib import Path

SECTIONS = tomllib.loads(Path(__file__).with_name("guarded_figures.toml").read_text("utf-8"))


def assert_holds(section, name, measured):
    figure = SECTIONS[section][name]
    shortfall = (figure["value"] - measured) * (-1 if figure.get("lower_is_better") else 1)
    assert shortfall <= figure["margin"], f"{name} is {measured:.4f}, against the recorded {figure}"
