"""With nothing logged, every shortcut is open. A run must be the same without them."""

import random
from pathlib import Path

import pytest
from support import plan_of

from emu.base.plugins import modules_in
from emu.runs.machine import Machine
from emu.vm.hardware.mmu import Shortcut

PAGE = 256
POLICIES = [name for name in modules_in("emu.vm.policies") if name != "opt"]


def write_trace(rng, name):
    """Spells of hits and of misses. A few accesses lie across lines or pages."""
    lines = []
    for _ in range(6):
        pages = rng.sample(range(64), rng.choice([1, 3, 12, 40, 64]))
        kinds, reach = rng.choice(["L", "LLLLLLS", "IILLS"]), rng.choice([16, PAGE - 4, PAGE])
        for _ in range(rng.randrange(100, 700)):
            address = rng.choice(pages) * PAGE + rng.randrange(reach)
            lines.append(f"{rng.choice(kinds)} {address:x},{rng.choice([1, 1, 1, 4, 40])}\n")
    Path(name).write_text("".join(lines))


def random_tlb(rng, most):
    entries = rng.choice([4, 6, most])
    return {
        "entries": entries,
        "ways": rng.choice([1, 2, "full"]),
        "policy": rng.choice(["lru", "lru", "fifo", "random", "round_robin"]),
        "hit_cycles": rng.randrange(4),
    }


def random_cache(rng, size):
    return {
        "size": size,
        "ways": rng.choice([1, 4]),
        "line": 16,
        "policy": rng.choice(["lru", "lru", "fifo", "random"]),
        "index": rng.choice(["physical", "virtual"]),
        "prefetch": rng.choice(["none", "none", "none", "next_line"]),
        "write": rng.choice(["back", "back", "through"]),
        "classify": rng.random() < 0.2,
    }


def random_config(rng):
    mmu = {"page_size": PAGE, "levels": 3, "tlb": random_tlb(rng, 16)}
    options = {"itlb": random_tlb(rng, 8), "l2_tlb": random_tlb(rng, 32), "walk_cache": 2}
    paging = {"fault_cycles": 9, "read_time": 60, "write_time": 90, "bandwidth": "1TiB"}
    config = {
        "mmu": mmu | {key: value for key, value in options.items() if rng.random() < 0.2},
        "paging": paging | {"policy": rng.choice(POLICIES), "frames": rng.choice([3, 20, 50, 300])},
        "kernel": {"timeslice": rng.choice([3001, 10**9])},
        "limits": {"time": rng.choice([10**9, rng.randrange(10**4, 10**6)])},
    }
    if rng.random() < 0.6:
        levels = [name for name in ("l1i", "l2") if rng.random() < 0.5]
        config["caches"] = {name: random_cache(rng, 512) for name in ("l1d", *levels)}
        if "l1i" in levels:
            del config["caches"]["l1i"]["write"]
        if "l2" in levels:
            config["caches"]["l2"] |= {"size": 2048, "index": "physical"}
        if rng.random() < 0.3:
            config["cpu"] = {"width": 3, "window": 16, "outstanding_misses": 3}
        if rng.random() < 0.2:
            config["memory"] = {"line_cycles": 40}
        if rng.random() < 0.2:
            config["mmu"]["walk_through"] = "l1d"
    return config


# In the last two, a dirty virtual line's page moves, and a cached walk comes before a disk read.
@pytest.mark.parametrize("seed", [*range(30), 54, 191])
def test_a_random_machine(seed):
    rng, processes = random.Random(seed), {}
    for name in "ab"[: rng.choice([1, 1, 2])]:
        write_trace(rng, name)
        forking = [{"fork": {"as": "child"}}] * (rng.random() < 0.2)
        steps = [{"replay": name}, *forking, {"replay": name}]
        processes[name] = {"layout": "flat", "threads": {"main": {"steps": steps}}}
    plan = plan_of({"processes": processes}, config=random_config(rng))
    quick, plain = Machine(plan), Machine(plan)
    plain.kernel.vm.mmus[0].shortcut = Shortcut()
    assert quick.run() == plain.run()
    assert quick.kernel.log.seq == plain.kernel.log.seq
