import threading
import time
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.cli.parallel import parallel_map, prefetch


@given(pauses=st.lists(st.sampled_from([0, 0.001, 0.003]), max_size=12), workers=st.integers(1, 4))
def test_results_keep_their_order(pauses, workers):
    def job(number):
        time.sleep(pauses[number])
        return number

    assert list(parallel_map(job, range(len(pauses)), workers)) == list(range(len(pauses)))


def test_reading_ahead_is_bounded_and_stops_with_its_reader():
    before, supply = threading.enumerate(), count()
    items = prefetch(supply, 3)
    assert list(islice(items, 5)) == [0, 1, 2, 3, 4]
    time.sleep(0.05)
    items.close()
    assert next(supply) <= 5 + 3 + 1
    assert threading.enumerate() == before


def test_a_reader_can_leave_while_the_supply_is_stuck():
    release = threading.Event()
    items = prefetch((n for n in range(2) if n == 0 or release.wait()), 1)
    assert next(items) == 0
    items.close()
    release.set()


def test_an_error_comes_after_the_items_before_it():
    items = prefetch((1 / n for n in (1, 2, 0)), 3)
    assert list(islice(items, 2)) == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(items)
