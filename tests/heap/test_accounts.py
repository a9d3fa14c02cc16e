"""Findings, metrics and simulated failures, which are the same over every allocator."""

import pytest
from heaps import ALLOCATORS, make_heap
from support import one_thread, plan_of, run

from emu.base.errors import GuestError, Panic
from emu.heap.origin import CallSite, Origin
from emu.heap.registry import HeapRegistry
from emu.runs.machine import Machine

each_allocator = pytest.mark.parametrize("name", ALLOCATORS)

MISUSE = """\
processes:
  app:
    threads:
      main:
        steps:
          - alloc: {size: 20, as: a}
          - alloc: {size: 40, as: b}
          - write: b + 36
          - free: a
          - repeat: {times: 3, do: [{read: a + 16}]}
          - free: a
"""


@each_allocator
def test_findings_name_their_lines(name):
    result = run(MISUSE, set={"heap.allocator": name})
    lines = [
        (f["kind"], f["line"], f["allocated_line"], f.get("freed_line"), f["size"])
        for f in result.findings
    ]
    assert lines == [
        ("use_after_free", 10, 6, 9, 20),
        ("double_free", 11, 6, 9, 20),
        ("leak", 7, 7, None, 40),
    ]
    assert result.exit() == (("panic", 44, "USER") if name == "rheap" else ("kill", 0, "Kill"))
    assert (result.metrics["heap.leaked_cells"], result.metrics["heap.leaked_bytes"]) == (1, 40)


@each_allocator
def test_a_pointer_that_was_never_a_cell_panics(name):
    steps = [{"alloc": {"size": 64, "as": "p"}}, {"free": "p + 4"}]
    assert run(one_thread(steps), set={"heap.allocator": name}).exit() == ("panic", 42, "USER")


def test_only_bytes_not_yet_used_again_are_stale():
    heap = make_heap()
    old, _ = heap.alloc(100_000), heap.alloc(4)
    heap.free(old)
    new = heap.alloc(70_000)
    heap.check_use(new + 69_999)
    assert heap.log.findings == []
    heap.check_use(old + 99_999)
    assert [finding["kind"] for finding in heap.log.findings] == ["use_after_free"]


def test_a_realloc_that_moves_leaves_stale_pointers_and_keeps_the_origin():
    heap, origin = make_heap(), Origin("t", 3, None)
    old, _ = heap.alloc(8, False, origin), heap.alloc(4)
    new = heap.realloc(old, 100)
    heap.check_use(old)
    assert "moved by a realloc" in heap.log.findings[0]["message"]
    address, size, kept = heap.unfreed()[-1]
    assert (address, size, kept.line) == (new, 100, 3)
    assert old not in [leak.address for leak in heap.unfreed()]


def test_an_origin_tells_a_stale_pointer_after_its_address_is_used_again():
    heap, origin = make_heap(), Origin("t", 3, None)
    stale = heap.alloc(8, False, origin)
    heap.free(stale, origin)
    assert heap.alloc(8) == stale
    heap.free(stale, origin)
    assert [finding["kind"] for finding in heap.log.findings] == ["double_free"]


def test_a_leak_reads_well():
    heap, origin = (
        make_heap(),
        Origin("t", 12, CallSite("make", 7, CallSite("run", 30, None)), "Node"),
    )
    origin.lost_at = 14
    heap.alloc(24, False, origin)
    heap.die()
    assert heap.log.findings[0]["message"] == (
        "the Node of 24 bytes at 0x400078, allocated at line 12 (in make from line 7, in run from "
        "line 30), was never freed; its last reference was lost at line 14"
    )


def test_many_leaks_are_summed_up_and_exempt_cells_are_none():
    heap, exempt = make_heap(), Origin("t", 1, None)
    exempt.exempt = True
    heap.alloc(99, False, exempt)
    for _ in range(250):
        heap.alloc(4)
    heap.die()
    assert [finding["cells"] for finding in heap.log.findings] == [250]
    assert (heap.leaked_cells, heap.leaked_bytes) == (250, 1000)


@each_allocator
def test_marks_and_failures_need_no_debug_heap(name):
    steps = ["heap.mark", {"heap.fail": 2}, {"alloc": 8}, {"alloc": {"size": 8, "status": "e"}}]
    steps += [{"assert": "e == KErrNoMemory"}, "heap.check", {"heap.check": 1}, "heap.mark_end"]
    result = run(one_thread(steps), set={"heap.allocator": name})
    assert result.exit() == ("panic", 0, "ALLOC: " + result.of("heap.alloc")[0]["address"][2:])


def test_a_mark_that_expects_cells_and_has_none():
    heap = make_heap()
    heap.mark()
    with pytest.raises(Panic, match="ALLOC: c"):
        heap.mark_end(1)


def test_true_random_failure_follows_the_seed():
    attempts = {"times": 40, "do": [{"alloc": {"size": 4, "status": "e"}}, {"print": "{e}"}]}
    scenario = one_thread([{"heap.fail": {"rate": 8, "mode": "true_random"}}, {"repeat": attempts}])
    one, other = (run(scenario, seed=seed).output for seed in (1, 2))
    assert one != other
    assert [one[i : i + 8].count("-4") for i in range(0, 40, 8)] == [1] * 5


def test_the_ledger_fails_one_attempt_of_the_whole_run():
    machine = Machine(plan_of(MISUSE))
    attempts = machine.kernel.heaps.attempts
    attempts.fail_at = 2
    summary = machine.run()
    assert (attempts.count, attempts.failed_line) == (2, 7)
    assert "simulated failure" in summary["problems"][0]["message"]


def test_the_ledger_passes_over_exempt_attempts():
    heap, exempt = make_heap(), Origin("t", 1, None)
    heap.attempts.fail_at, exempt.exempt = 1, True
    heap.alloc(8, False, exempt)
    with pytest.raises(GuestError):
        heap.alloc(8)


def test_fragmentation_is_that_at_peak_payload_however_long_ago():
    heap = make_heap(allocator="implicit")
    cells = [heap.place(size) for size in (100, 1, 1000)]
    heap.release(cells[0])
    heap.release(heap.place(2000))  # at the peak: a hole of 112, and a tail of 952
    heap.release(cells[2])
    for _ in range(20_000):
        heap.release(heap.place(8))
    assert len(heap.allocator.holes.changes) <= 1 << 17
    registry = HeapRegistry()
    registry.opened(heap)
    metrics = registry.metrics()
    assert metrics["heap.internal_fragmentation"] == (3032 - 3001) / 3032
    assert metrics["heap.external_fragmentation"] == 112 / (112 + 952)
    assert metrics["heap.utilisation"] == 3001 / 4112


def test_metrics_for_each_heap_and_samples():
    threads = {
        "main": {"steps": [{"churn": {"count": 20, "size": 12}}, {"join": "idle"}, {"join": "b"}]},
        "b": {"heap": {"allocator": "buddy"}, "steps": [{"alloc": 1000}]},
        "idle": {"steps": []},
    }
    result = run({"processes": {"app": {"threads": threads}}})
    heaps = result.kernel.heaps.per_heap()
    assert heaps["app/b"]["metrics"]["heap.internal_fragmentation"] == 24 / 1024
    assert heaps["app/main"]["metrics"]["heap.allocs"] == 20
    assert result.metrics["heap.peak_size"] == 3976 + 4096
    samples = [event for event in result.of("heap.sample") if event["heap"] == "app/main"]
    assert len(samples) == 3  # after 16 and 32 operations, and at the end
    assert all(s["payload"] == 12 * s["cells"] for s in samples)
    assert all(s["free"] == s["size"] - 16 * s["cells"] for s in samples)


def test_touching_a_freed_cell_is_a_finding():
    touch = {"touch": {"at": "p", "span": 40, "stride": 4}}
    result = run(one_thread([{"alloc": {"size": 40, "as": "p"}}, touch, {"free": "p"}, touch]))
    assert [finding["kind"] for finding in result.findings] == ["use_after_free"]
