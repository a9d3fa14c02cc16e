"""Profiles of recordings, against what the programs' sources say that they do."""

import pytest

import emu
from emu.profiling.ranking import VIEWS

pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]


def column(run, by, metric):
    return {row["name"]: row["metrics"][metric] for row in emu.profile(run, by)["rows"]}


def assert_adds_up(result, *metrics):
    for by in VIEWS:
        totals = emu.profile(result, by)["totals"]
        for name in ("accesses", "instructions", "tlb.misses", "paging.faults", *metrics):
            assert totals[name] == result.metrics[name], (by, name)


@pytest.mark.parametrize("allocator", ["recorded", "tlsf"])
def test_reads_go_to_the_cell_global_and_stack_that_they_reach(allocator, recording, line_of):
    result = emu.replay(recording("cells"), set={"heap.allocator": allocator}, function="sum")
    assert column(result, "line", "accesses.read")[line_of("cells.c", "SUM")] == 1750
    assert column(result, "function", "accesses.read")["sum"] == 1750 + 3  # return addresses
    reads = {name: n for name, n in column(result, "allocation", "accesses.read").items() if n}
    assert reads == {line_of("cells.c", "CALLOC"): 700, "table": 1000, "stack of cells/main": 53}
    assert_adds_up(result, "cycles.total")


def test_a_whole_run_adds_up_and_counts_each_sites_cells(recording, line_of):
    result = emu.replay(recording("cells"))
    assert column(result, "line", "heap.requested_bytes")[line_of("cells.c", "CALLOC")] == 5600
    assert column(result, "region", "accesses")["the stack"] > 0
    assert_adds_up(result, "cycles.total", "heap.allocs", "heap.requested_bytes")


def test_a_warm_up_is_left_out(recording):
    result = emu.replay(recording("cells"), skip=1000, warmup=5000, limit=3000)
    assert result.metrics["accesses"] == 3000
    assert_adds_up(result, "cycles.total")


def test_threads_on_several_cores_add_up(recording):
    result = emu.replay(recording("threads"), set={"cpu.cores": 2, "cpu.quantum": 1000})
    writes = column(result, "allocation", "accesses.write")["threads.c:7"]
    assert 0 <= writes - 3 * 3000 <= 3 * 4  # `free` writes a few links in each cell
    assert_adds_up(result, "cycles.idle", "heap.allocs")


def test_explain_names_the_function_and_line(cli, recording, line_of):
    result = emu.replay(recording("cells"), function="sum", limit=20, out="run")
    line = line_of("cells.c", "SUM")
    seq = next(each["seq"] for each in result.events("access") if each.get("source") == line)
    assert f"made by sum, at {line}" in cli("explain", "run", "--seq", seq).stdout
