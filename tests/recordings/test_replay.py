"""Replaying recordings: against Linux's own counts, and programs whose behaviour is known."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import Run, manual_plugin

import emu
from emu.base.events import Subscription
from emu.runs.machine import Machine
from emu.runs.plan import prepare
from emu.runs.request import Request, trace_workload

# A program makes 100,000 accesses before `main`, which is slow uncompiled.
pytestmark = [pytest.mark.usefixtures("workshop"), pytest.mark.once]


def plan(path, settings=None, **arguments):
    return prepare(Request(trace_workload(path, **arguments), settings=settings or {}))


def metrics(path, settings=None, **arguments):
    result = emu.replay(path, set=settings, **arguments)
    assert result.ok, result.summary["problems"]
    return result.metrics


def test_faults_are_within_a_tenth_of_linuxs(program, recording):
    real = [*map(int, subprocess.check_output([program("pages")]).split())]
    processes = emu.replay(recording("pages")).summary["processes"]
    assert [*processes] == ["pages", "pages.1"]
    replayed = [each["metrics"]["paging.faults"] for each in processes.values()]
    assert replayed == pytest.approx(real, rel=0.1)
    assert min(real) >= 1000


@pytest.mark.parametrize("allocator", ["recorded", "tlsf"])
def test_the_invariants_hold_and_all_is_given_back(allocator, recording):
    settings = {"cpu.cores": 2, "heap.allocator": allocator}
    Run(plan(recording("threads"), settings, only="fetches")).assert_ok().assert_all_is_given_back()


def test_the_heaps_totals_are_memchecks_under_any_allocator(program, recording):
    said = subprocess.run(["valgrind", program("cells")], capture_output=True, text=True).stderr
    found = re.search(r"exit: (\S+) bytes in (\S+) .*\n.*: (\S+) allocs, (\S+) frees, (\S+)", said)
    for allocator in ("recorded", "segregated"):
        m = metrics(recording("cells"), {"heap.allocator": allocator})
        calls = [m["heap.allocs"] + m["heap.reallocs"], m["heap.frees"] + m["heap.reallocs"]]
        ours = [m["heap.leaked_bytes"], m["heap.leaked_cells"], *calls, m["heap.requested_bytes"]]
        assert ours == [int(each.replace(",", "")) for each in found.groups()]
        assert 900_000 < m["heap.peak_payload"] < m["heap.peak_size"]


def lives(path, cores):
    """When each thread was made, and when it ended."""
    events = []
    subscription = Subscription(events.append, ["thread.create", "thread.exit"])
    assert Machine(plan(path, {"cpu.cores": cores}), [subscription]).run()["ok"]
    times = {(each.get("name") or each["thread"], each["event"]): each["cycle"] for each in events}
    names = [f"threads/{name}" for name in ("main", "thread2", "thread3", "thread4")]
    return [(times[name, "thread.create"], times[name, "thread.exit"]) for name in names]


def test_threads_overlap_unless_a_join_orders_them(recording):
    main, first, second, third = lives(recording("threads", "in-turn"), 4)
    assert first[1] < second[0] < second[1] < third[0] < third[1] < main[1]
    main, first, second, third = lives(recording("threads"), 4)
    assert second[0] < first[1]
    assert max(first[1], second[1], third[1]) < main[1]
    one, four = (metrics(recording("threads"), {"cpu.cores": cores}) for cores in (1, 4))
    assert one["instructions"] == four["instructions"]
    assert four["cycles.total"] < one["cycles.total"]


def test_a_futex_and_a_new_mapping_hold_threads_back(recording):
    events = []
    subscription = Subscription(events.append, ["region.map", "thread.exit"])
    assert Machine(plan(recording("handover"), {"cpu.cores": 3}), [subscription]).run()["ok"]
    (mapped,) = [each["cycle"] for each in events if each.get("size") == 40960][-1:]
    exits = [each["cycle"] for each in events if each["event"] == "thread.exit"]
    assert len(exits) == 3
    assert min(exits) > mapped


def test_a_shell_forks_and_execs():
    emu.record(["sh", "-c", "/bin/true | /bin/true; exec /bin/true"], "sh.rec")
    emu.record(["/bin/true"], "true.rec")
    alone = metrics("true.rec")["instructions"]
    for cores in (1, 3):
        result = emu.replay("sh.rec", set={"cpu.cores": cores})
        counts = {n: p["metrics"]["instructions"] for n, p in result.summary["processes"].items()}
        assert result.ok
        assert [*counts] == ["sh", "sh.1", "sh.2"]
        assert counts["sh"] > 2 * alone
        assert counts["sh.2"] == pytest.approx(alone, rel=0.1)


def test_a_function_is_measured_alone_over_all_its_calls(recording):
    m = metrics(recording("nodes"), function="walk")
    assert (m["accesses.read"], m["accesses.write"]) == (2 * (300 + 1), 0)  # and each return
    assert (m["paging.faults"], m["heap.allocs"]) == (0, 0)
    assert 0 < m["cycles.total"] < metrics(recording("nodes"))["cycles.total"] / 10
    assert metrics(recording("nodes"), function="main")["heap.allocs"] == 600
    with pytest.raises(emu.InputError, match="unknown function 'wallk'; did you mean 'walk'"):
        emu.replay(recording("nodes"), function="wallk")


@pytest.mark.parametrize("cores", [1, 3])
def test_skip_warmup_and_limit(cores, recording):
    path, settings = recording("threads"), {"cpu.cores": cores}
    total = metrics(path, settings)["accesses"]
    skipped = metrics(path, settings, skip=total - 9000)
    warmed = metrics(path, settings, warmup=total - 9000)
    assert skipped["accesses"] == warmed["accesses"] == 9000
    assert skipped["paging.faults"] > warmed["paging.faults"]
    assert metrics(path, settings, skip=total - 9000, warmup=77, limit=5000)["accesses"] == 5000
    with pytest.raises(emu.InputError, match=f"has only {total:,} accesses"):
        emu.replay(path, skip=total)


def test_another_allocator_moves_the_accesses_with_their_cells(recording):
    """glibc puts each node on a page of its own, and size classes put them all together."""
    small_tlb = {"mmu.l2_tlb": None}
    recorded, classed = (
        metrics(recording("nodes"), small_tlb | {"heap.allocator": name}, function="walk")
        for name in ("recorded", "simple_segregated")
    )
    assert recorded["accesses"] == classed["accesses"]
    assert recorded["tlb.misses"] > 500
    assert classed["tlb.misses"] < 10


def test_the_recorded_allocators_work_gives_way_to_a_plugins(recording, cli):
    Path("bump.py").write_text(manual_plugin("bump"))
    vary = ["--vary", "heap.allocator=recorded,bump", "--plugin", "bump.py"]
    assert cli("sweep", recording("nodes"), *vary, "-o", "s").returncode == 0
    rows = [json.loads(line)["row"] for line in Path("s/cells.jsonl").read_text().splitlines()]
    recorded, bump = (row["metrics"] for row in sorted(rows, key=lambda row: str(row["set"]))[::-1])
    assert bump["heap.peak_size"] == 300 * (16 + 4096)
    assert recorded["instructions"] - bump["instructions"] > 600 * 50
    assert (recorded["cycles.heap"], bump["cycles.heap"]) == (0, 600 * 20)


@pytest.mark.parametrize("size", ["1KiB", "16KiB", "2MiB"])
def test_any_page_size_will_do(size, recording):
    usual = metrics(recording("pages"))
    other = metrics(recording("pages"), {"mmu.page_size": size})
    assert other["instructions"] == usual["instructions"]
    assert (other["tlb.misses"] < usual["tlb.misses"]) == (size != "1KiB")


def test_the_config_is_x86_64_unless_one_is_named(recording):
    def config(*configs):
        return prepare(Request(trace_workload(recording("chase")), configs)).config

    assert config().mmu == config("x86_64").mmu == config({"cpu": {"cores": 2}}).mmu
    assert config().heap.allocator.name == "recorded"
    assert config("replay").mmu.l2_tlb is None


def test_what_cannot_work_is_refused(recording, cli):
    path = recording("cells")
    assert "only a recording has" in cli("run", "tour", "-s", "heap.allocator=recorded").stderr
    assert "set mmu.address_bits to" in cli("replay", path, "-c", "arm1176").stderr
    assert "frees its own" in cli("replay", path, "-s", "heap.collector=copying").stderr
    small = cli("replay", path, "-s", "heap.allocator=tlsf", "-s", "heap.max=64KiB")
    assert (small.returncode, "raise heap.max" in small.stdout) == (1, True)
    Path("cut.rec").write_bytes(path.read_bytes()[:-20])
    cut = cli("replay", "cut.rec")
    assert (cut.returncode, "cut short" in cut.stderr) == (2, True)


def test_a_crashed_program_replays_to_where_it_stopped(recording):
    assert metrics(recording("crash"), function="main")["accesses.write"] >= 100
