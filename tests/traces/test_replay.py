"""A trace's processes and threads, and the part of it that is counted."""

import random
from pathlib import Path

import pytest
from support import DATA, one_thread, run

import emu
from emu.base.clock import PARTS

LRU = {"paging.policy": "lru", "paging.frames": 5}


def table(rows):
    Path("t").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return "t"


def random_rows(n):
    rng = random.Random(n)
    return [(rng.choice([7, 7, 3, 12]), rng.randrange(2), rng.randrange(4)) for _ in range(n)]


def lru_faults(keys, frames=5):
    """Whether each reference faults."""
    stack, faults = [], []
    for key in keys:
        faults.append(key not in stack[:frames])
        stack = [key, *(other for other in stack if other != key)]
    return faults


@pytest.mark.parametrize("cores", [1, 3])
def test_each_process_has_its_own_pages_and_the_order_is_kept(cores):
    rows = random_rows(120)
    settings = LRU | {"cpu.cores": cores}
    result = emu.replay(table(rows), set=settings, columns="process,thread,page")
    assert (result.ok, result.findings) == (True, [])
    made = [(e["thread"], int(e["address"], 16) >> 12) for e in result.events("access")]
    assert made == [(f"pid{pid}/tid{tid}", page) for pid, tid, page in rows]
    faults = lru_faults([(pid, page) for pid, _, page in rows])
    expected = dict.fromkeys([f"pid{row[0]}" for row in rows], 0)
    for row, fault in zip(rows, faults, strict=True):
        expected[f"pid{row[0]}"] += fault
    found = [(name, each["metrics"]["paging.faults"]) for name, each in result.processes.items()]
    assert found == list(expected.items())
    assert emu.curve("t", columns="process,thread,page").misses_with(5) == sum(faults)


def test_opt_knows_the_future_of_several_processes():
    string = [1, 2, 3, 4, 1, 2, 5, 1, 2, 3, 4, 5]  # Belady's, with a process for each page
    settings = {"paging.policy": "opt", "paging.frames": 3}
    result = emu.replay(table([(n, 0) for n in string]), set=settings, columns="process,page")
    assert result.metrics["paging.faults"] == 7


def test_two_steps_that_name_the_same_process_do_not_share_it():
    step = {"replay": {"file": table([("sh", 1), ("cc", 1)]), "columns": ["process", "page"]}}
    result = run(one_thread([step, step], "flat"))
    assert list(result.summary["processes"]) == ["app", "cc", "cc.2"]
    assert result.metrics["paging.faults"] == 3


def test_a_traced_process_is_never_taken_for_the_kernel():
    result = emu.replay(table([("kernel", 1), ("a-b", 1), ("a.b", 1)]), columns="process,page")
    assert list(result.processes) == ["pidkernel", "a_b", "a_b.2"]


def test_a_process_that_cannot_start_or_go_on_ends_the_replay():
    trace = table([(n, 0) for n in range(6)])
    for settings, cause in (
        ({"mmu.asids": 4}, "ASIDs are in use"),
        ({"paging.frames": 2, "paging.swap": 0}, "swap"),
    ):
        Path("t").write_text("".join(f"{n} W 0\n" for n in range(6)))
        result = emu.replay(trace, set=settings, columns="process,op,page")
        assert (result.ok, result.end) == (False, "completed")
        assert cause in result.summary["problems"][0]["message"]


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("columns", ["-,-,page", "process,-,page"])
def test_skip_warmup_and_limit(columns, cores):
    rows, window = random_rows(200), {"skip": 13, "warmup": 40, "limit": 100}
    keys = [(pid * ("process" in columns), page) for pid, _, page in rows]
    faults = sum(lru_faults(keys[13:153], 3)[40:])
    settings = LRU | {"paging.frames": 3, "cpu.cores": cores}
    result = emu.replay(table(rows), set=settings, columns=columns, **window)
    metrics = result.metrics
    assert (metrics["accesses"], metrics["tlb.lookups"] >= 100) == (100, True)
    assert metrics["paging.faults"] == faults
    assert sum(each["metrics"]["paging.faults"] for each in result.processes.values()) == faults
    assert sum(metrics[f"cycles.{part}"] for part in PARTS) == cores * metrics["cycles.total"]
    curve = emu.curve("t", columns=columns, **window)
    assert (curve.references, curve.misses_with(3)) == (100, faults)


def test_a_window_over_many_batches_is_the_same_in_a_sweep():
    trace, window = DATA / "vm/sort-200k.lackey.gz", {"skip": 4100, "warmup": 5000, "limit": 4200}
    alone = emu.replay(trace, **window).metrics
    swept = emu.sweep(trace, {"mmu.tlb.entries": [64, 8]}, jobs=1, **window)
    assert alone["accesses"] == 4200
    assert swept.points[0].metrics == alone


def test_a_limit_stops_before_a_bad_line():
    Path("t").write_text("a000 R\nb000 W\nc00")
    assert emu.replay("t", limit=2).metrics["accesses"] == 2


def test_a_window_of_heap_operations():
    Path("t").write_text("4 8\na 0 8\na 1 16\na 2 24\nf 0\nr 1 32\nf 2\na 3 40\nf 3\n")
    metrics = emu.replay("t", skip=2, warmup=1, limit=4).metrics
    names = ("allocs", "reallocs", "frees", "requested_bytes", "leaked_bytes")
    assert [metrics[f"heap.{name}"] for name in names] == [2, 0, 1, 72, 0]
    assert metrics["trace.heap_operations"] == 4


@pytest.mark.parametrize(("limit", "leaked"), [(2, 0), (4, 16)])
def test_a_block_that_is_live_at_the_limit_is_no_leak(limit, leaked):
    Path("t").write_text("2 3\na 0 8\na 1 16\nf 0\n")
    result = emu.replay("t", limit=limit)
    assert (result.metrics["heap.leaked_bytes"], len(result.findings)) == (leaked, bool(leaked))


def test_a_trace_of_more_processes_than_a_phone_has_asids():
    result = emu.replay(table([(n, 7) for n in range(300)]), columns="process,page")
    assert (result.ok, result.metrics["paging.faults"]) == (True, 300)
