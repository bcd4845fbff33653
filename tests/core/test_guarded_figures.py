from pathlib import Path

import pytest

from guarded import SECTIONS, assert_holds


@pytest.mark.parametrize("section", SECTIONS)
def test_the_docs_state_the_guarded_figures(section):
    figures = dict(SECTIONS[section])
    page = (Path(__file__).parents[2] / figures.pop("page")).read_text("utf-8")
    values = {name: figure["value"] for name, figure in figures.items()}
    texts = {
        name: f"| {value} |" if isinstance(value, int) else f"{value:.3f}" for name, value in values.items()
    }
    assert [name for name, text in texts.items() if text not in page] == []


def test_a_figure_may_fall_by_its_margin_and_no_further():
    figure = SECTIONS["tracking"]["door_idf1"]
    assert_holds("tracking", "door_idf1", figure["value"] - 0.9 * figure["margin"])
    with pytest.raises(AssertionError, match="door_idf1"):
        assert_holds("tracking", "door_idf1", figure["value"] - 1.1 * figure["margin"])
