"""The MMU's quick ways through a batch give what taking one access at a time does.

A run that logs `access` events takes one at a time, and the other tests pin what that gives.
"""

import random
from collections import OrderedDict
from pathlib import Path

import pytest
from support import one_thread, plan_of, run

import emu
from emu.base.events import Subscription
from emu.runs.machine import Machine

PAGE = 256
SMALL, LARGE = 0x4000_0000, 0x4010_0000  # the first two global chunks
QUICK_SWAP = {"fault_cycles": 9, "read_time": 60, "write_time": 90, "bandwidth": "1TiB"}
MACHINES = {
    "lru": {},
    "fifo": {"mmu.tlb.policy": "fifo"},
    "random": {"mmu.tlb.policy": "random"},
    "three sets": {"mmu.tlb.entries": 6},
    "one set": {"mmu.tlb.ways": "full"},
    "split": {"mmu.itlb": {"entries": 4, "hit_cycles": 3}},
    "second level": {"mmu.l2_tlb.entries": 16},
    "walk cache": {"mmu.walk_cache": 2},
    "flushes": {"mmu.asids": 0},
    "hears of uses": {"paging.policy": "lru", "paging.frames": 22},
    "reads bits": {"paging.policy": "enhanced_clock", "paging.frames": 22},
    "ticks": {"paging.policy": {"name": "aging", "interval": 37}, "paging.frames": 22},
    "two cores": {"cpu.cores": 2, "cpu.quantum": 200, "paging.policy": "lru", "paging.frames": 22},
}


def write_trace(rng, name):
    """Spells of hits and spells of misses, in small pages and large, and some across two."""
    pages = [*range(SMALL, SMALL + 24 * PAGE, PAGE), *range(LARGE, LARGE + 24 * PAGE, PAGE)]
    lines = []
    for n_pages in (2, 20, 3, 48, 1, 12):
        spell, kinds = rng.sample(pages, n_pages), rng.choice(["L", "ILLS", "IIILLLLLLLLS"])
        for _ in range(rng.randrange(100, 400)):
            offset = PAGE - 2 if rng.random() < 0.01 else rng.randrange(PAGE - 4)
            lines.append(f"{rng.choice(kinds)} {rng.choice(spell) + offset:x},4\n")
    Path(name).write_text("".join(lines))


def replaying(rng, name, first_steps):
    write_trace(rng, name)
    steps = [
        *first_steps,
        {"assert": f"small.base == {SMALL} and large.base == {LARGE}"},
        *({"chunk.protect": {"chunk": chunk, "access": "rwx"}} for chunk in ("small", "large")),
        {"signal": "made"},
        {"replay": name},
        {"chunk.protect": {"chunk": "small", "access": "r"}},
        {"touch": {"at": SMALL, "span": 3 * PAGE, "stride": 8, "count": 9000, "writes": "2%"}},
    ]
    return {"threads": {"main": {"steps": steps}}}


@pytest.mark.parametrize("machine", MACHINES)
def test_two_processes_whose_slices_end_in_mid_batch(machine):
    rng, sizes = random.Random(machine), {"small": PAGE, "large": 4 * PAGE}
    creating = [
        {"chunk.create": {"name": name, "size": "8KiB", "page_size": size, "as": name}}
        for name, size in sizes.items()
    ]
    opening = [{"wait": "made"}, *({"chunk.open": {"name": name, "as": name}} for name in sizes)]
    scenario = {
        "config": {
            "memory": {"copy_bytes_per_cycle": 4096},
            "mmu": {"page_size": PAGE, "levels": 3, "tlb": {"entries": 8}},
            "paging": QUICK_SWAP,
            "kernel": {"timeslice": 3001},
        },
        "semaphores": {"made": 0},
        "processes": {"a": replaying(rng, "a", creating), "b": replaying(rng, "b", opening)},
    }
    logged = run(scenario, set=MACHINES[machine])
    for problem in logged.summary["problems"]:  # the first write after the last `chunk.protect`
        assert "KERN-EXEC 3: write at 0x4000" in problem["message"]
    assert len(logged.summary["problems"]) == 2
    assert logged.metrics["tlb.misses"] > 300
    for globs in (["sched.*", "page.*", "thread.*"], ["*tlb.*"]):
        events = []
        subscription = Subscription(events.append, globs)
        Machine(logged.plan, [subscription]).run()
        assert events == [event for event in logged.events if subscription.wants(event["event"])]


def misses(pages, n_sets, n_ways, renews):
    sets, n = [OrderedDict() for _ in range(n_sets)], 0
    for page in pages:
        held = sets[page % n_sets]
        if page not in held:
            n += 1
            held[page] = None
            if len(held) > n_ways:
                held.popitem(last=False)
        elif renews:
            held.move_to_end(page)
    return n


def replay(pages, settings):
    Path("t").write_text(" ".join(map(str, pages)))
    return emu.replay("t", set=settings, format="pages").metrics


@pytest.mark.parametrize("policy", ["lru", "fifo"])
@pytest.mark.parametrize(("n_sets", "n_ways"), [(3, 2), (6, 1), (12, 3), (4, 3)])
def test_shapes_that_are_not_powers_of_two_against_a_plain_model(n_sets, n_ways, policy):
    rng = random.Random(n_sets)
    pages = [rng.randrange(2 * n_sets * n_ways) for _ in range(1000)]
    tlb = {"entries": n_sets * n_ways, "ways": n_ways, "policy": policy}
    expected = misses(pages, n_sets, n_ways, policy == "lru")
    assert replay(pages, {"mmu.tlb": tlb})["tlb.misses"] == expected


@pytest.mark.parametrize("policy", ["lru", "fifo", "none"])
def test_first_touches_among_runs_of_misses(policy):
    rng = random.Random(policy)
    pages = [*range(4500), *(rng.randrange(6000) for _ in range(3001))]
    paging = {"paging.policy": policy, "paging.frames": "all" if policy == "none" else 4400}
    faults = replay(pages, paging)["paging.faults"]
    assert faults == misses(pages, 1, 6000 if policy == "none" else 4400, policy == "lru")


@pytest.mark.parametrize("limit", range(3000, 3100, 9))
def test_a_time_limit_stops_a_batch_at_the_first_boundary_at_or_after_it(limit):
    """Two pages take turns in one entry, so an access costs a lookup, a walk and the memory."""
    settings = {"mmu.tlb": {"entries": 1, "ways": 1}, "mmu.levels": 1, "paging.fault_cycles": 0}
    scenario = one_thread([{"touch": {"span": "8KiB", "count": 9000}}], "flat")
    config = {"memory": {"copy_bytes_per_cycle": 4096}, "limits": {"time": limit}}
    metrics = Machine(plan_of(scenario, config, settings)).run()["metrics"]
    assert limit <= metrics["cycles.total"] < limit + 1 + 30 + 10


@pytest.mark.parametrize("policy", ["lru", "clock", "live_list", "wsclock"])
@pytest.mark.parametrize("machine", ["lru", "second level", "caches"])
def test_rare_events_are_numbered_rightly_and_slow_no_other_access(policy, machine):
    """A default log keeps wanting the kinds that never reach its cap."""
    more = MACHINES.get(machine, {"caches.l1d.size": "4KiB", "caches.l2.size": "8KiB"})
    touch = {"span": 40 * 4096, "count": 1500, "pattern": "zipf", "stride": 4096, "writes": "5%"}
    settings = {"paging.policy": policy, "paging.frames": 30, "mmu.tlb.entries": 16} | more
    logged, events = run(one_thread([{"touch": touch}], "flat"), set=settings), []
    rare = Subscription(events.append, ["page.hide", "page.writeback", "l2*.miss", "*.invalidate"])
    machine = Machine(logged.plan, [rare])
    assert machine.run() == logged.summary
    assert events == [event for event in logged.events if rare.wants(event["event"])]
    assert events
    shortcut = machine.kernel.vm.mmus[0].shortcut
    assert any(shortcut.hit_run.ptes) or shortcut.miss_run.turn > 0
