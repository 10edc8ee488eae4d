from threading import Event

import pytest

from weka_ca.heatboost.threads import ThreadPool


def test_idle_thread_takes_all_items_behind_a_slow_one():
    is_last_item_done = Event()

    def square_item(item):
        if item == 0:
            assert is_last_item_done.wait(timeout=60)
        if item == 8:
            is_last_item_done.set()
        return item * item

    with ThreadPool(2) as pool:
        assert pool.map_items(square_item, range(9)) == [item * item for item in range(9)]


@pytest.mark.parametrize("failing_item", [0, 1, 5])
def test_exception_of_any_item_propagates_and_the_pool_stays_usable(failing_item):
    with ThreadPool(3) as pool:
        with pytest.raises(ZeroDivisionError):
            pool.map_items(lambda item: 1 / (item - failing_item), range(6))
        assert pool.map_items(abs, [-1, -2]) == [1, 2]
