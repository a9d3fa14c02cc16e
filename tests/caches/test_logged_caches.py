"""Whatever is logged, a run is the same: with slices that end in mid-batch, on several cores."""

import random
from pathlib import Path

import pytest
from support import run

from emu.base.events import Subscription
from emu.runs.machine import Machine

OVERLAP = {"cpu": {"width": 3, "window": 24, "outstanding_misses": 4}}
BASE = {
    "caches": {"l1d": {"size": 512, "ways": 2, "line": 32}, "l2": {"size": "2KiB", "ways": 4}},
    "memory": {"access_cycles": 60, "copy_bytes_per_cycle": 256},
    "mmu": {"page_size": 256, "levels": 3, "tlb": {"entries": 8}},
    "paging": {"fault_cycles": 9, "read_time": 60, "write_time": 90, "bandwidth": "1TiB"},
    "kernel": {"timeslice": 1501},
}
EVERYTHING = {
    "caches.l1i": {"size": 256, "line": 32, "prefetch": "next_line"},
    "caches.l1d.prefetch": "stride",
    "caches.l2.line_cycles": 5,
    "caches.l3": {"size": "4KiB", "classify": True},
    "memory.line_cycles": 12,
    "memory.placement": "random",
    "mmu.itlb.entries": 4,
    "mmu.l2_tlb": {"entries": 16, "prefetch": "next_line"},
    "mmu.walk_cache": 2,
    "mmu.walk_through": "l1d",
    "paging.fill_through": "l2",
}
MACHINES = {
    "plain": {},
    "everything": EVERYTHING,
    "three cores": EVERYTHING | {"cpu.cores": 3},
    "a quantum": {"cpu.cores": 2, "cpu.quantum": 200},
    "write-through": {"caches.l1d.write": "through", "caches.l2.policy": "random"},
    "moving": {"caches.l1d.index": "virtual", "kernel.memory_model": "moving"},
    "paging": {"paging.policy": "lru", "paging.frames": 22},
    "no caches": {"caches.l1d": "none", "caches.l2": "none", "cpu.width": 2},
}


def replaying(rng, name):
    """Spells of hits, of misses and of walking, with some accesses across two lines or pages."""
    lines = []
    for n_pages in (1, 20, 2):
        pages, kinds = rng.sample(range(24), n_pages), rng.choice(["L", "ILLS", "IIIL"])
        addresses = [rng.choice(pages) * 256 + rng.randrange(256) for _ in range(90)]
        for address in [*addresses, *range(pages[0] * 256, pages[0] * 256 + 480, 16)]:
            lines.append(f"{rng.choice(kinds)} {address:x},4\n")
    Path(name).write_text("".join(lines))
    return {"steps": [{"replay": name}, {"touch": {"span": 2048, "stride": 24, "writes": 0.2}}]}


@pytest.mark.parametrize("core", [{}, OVERLAP], ids=["waits", "overlaps"])
@pytest.mark.parametrize("machine", MACHINES)
def test_logging_changes_nothing(machine, core):
    rng = random.Random(machine)
    processes = {
        names: {"layout": "flat", "threads": {name: replaying(rng, name) for name in names}}
        for names in ("ab", "c")
    }
    logged = run({"processes": processes}, config=[BASE, core], set=MACHINES[machine]).assert_ok()
    assert logged.metrics["cycles.total"] > 3 * BASE["kernel"]["timeslice"]
    for globs in (["sched.*", "page.*", "tlb.*"], ["l2.*"]):
        events = []
        subscription = Subscription(events.append, globs)
        Machine(logged.plan, [subscription]).run()
        assert events == [event for event in logged.events if subscription.wants(event["event"])]
