from pathlib import Path

import pytest

from guarded import SECTIONS, assert_holds


@pytest.mark.parametrize("section", SECTIONS)
def test_the_docs_state_the_guarded_figures(section):
    figures = dict(SECTIONS[section])
    page = (Path(__file__).parents[2] / figures.pop("page")).read_text("utf-8")
    assert [name for name, figure in figures.items() if f"{figure['value']:.3f}" not in page] == []


def test_a_figure_may_fall_by_its_margin_and_no_further():
    figure = SECTIONS["tracking"]["door_idf1"]
    assert_holds("tracking", "door_idf1", figure["value"] - 0.9 * figure["margin"])
    with pytest.raises(AssertionError, match="door_idf1"):
        assert_holds("tracking", "door_idf1", figure["value"] - 1.1 * figure["margin"])
