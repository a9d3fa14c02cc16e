import multiprocessing
import os
import time

import pytest

from emu.analysis.pool import WorkerDied, map_as_done, map_in_order

# Workers find a function by its module's name, so these tests use the standard library's.
evaluate = eval


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_come_in_the_order_of_the_items(jobs):
    items = [f"__import__('time').sleep({0.05 * (n == 0)}) or {n} * {n}" for n in range(20)]
    assert list(map_in_order(evaluate, items, jobs)) == [n * n for n in range(20)]


def test_the_work_is_done_in_other_processes():
    pids = set(map_in_order(evaluate, ["__import__('os').getpid()"] * 4, 2))
    assert os.getpid() not in pids


def test_an_exception_ends_the_work_under_way():
    started = time.monotonic()
    with pytest.raises(ValueError, match="non-negative"):
        list(map_in_order(time.sleep, [600, -1, 600], 2))
    assert time.monotonic() - started < 300
    assert not multiprocessing.active_children()


@pytest.mark.once
def test_only_the_item_that_kills_its_worker_is_lost():
    items = ["0", "1", "__import__('os')._exit(9)", *map(str, range(3, 12))]
    results = dict(map_as_done(evaluate, items, 2, if_died=lambda item: "died"))
    assert results == {n: "died" if n == 2 else n for n in range(12)}
    with pytest.raises(WorkerDied, match="item 3 of 12"):
        list(map_in_order(evaluate, items, 2))
