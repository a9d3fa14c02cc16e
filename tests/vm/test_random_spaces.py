"""Random programs of mmap and fork give what a plain model says, on any machine."""

import random

import pytest
from space_model import PAGE, Model
from support import Run, plan_of
from vm_audit import audit

from emu.base.events import Subscription
from emu.base.host import is_compiled
from emu.base.intmap import ABSENT
from emu.base.plugins import modules_in
from emu.runs.machine import Machine

# Those that come into play within a short run.
OPTIONS = {
    "aging": {"interval": 7},
    "two_handed_clock": {"interval": 7, "sweep": 2},
    "wsclock": {"window": 5},
}
POLICIES = ["none", *modules_in("emu.vm.policies")]


def machine_for(model, rng, policy):
    """A huge page is four small ones. Limited swap has just the room that the model needs."""
    alone = policy == "opt"
    huge = "never" if alone else rng.choice(["never", "never", "madvise", "always", "always"])
    frames = rng.choice([1, 2, 5, 9, 14] if huge == "never" else [5, 9, 14, 24])
    paging = {"policy": policy, "huge": huge, "fault_around": rng.choice([1, 1 if alone else 4])}
    paging |= {"read_time": 300, "write_time": 500, "bandwidth": "1TiB", "fault_cycles": 20}
    if policy != "none":
        paging |= {"policy": {"name": policy, **OPTIONS.get(policy, {})}, "frames": frames}
        if huge == "never" and rng.random() < 0.7:
            paging["swap"] = max(model.peak_written - frames + 1, 0) * PAGE
    mmu = {"page_size": PAGE, "address_bits": 16, "levels": 4, "asids": rng.choice([0, 256])}
    mmu |= {"tlb": {"entries": 8}, "l2_tlb": rng.choice(["none", {"entries": 16}])}
    ram = PAGE * (1000 if policy == "none" else rng.choice([frames, frames + 3, 1000]))
    return {
        "cpu": {"cores": rng.choice([1, 2, 3])},
        "memory": {"ram": ram, "placement": rng.choice(["ordered", "random"])},
        "mmu": mmu | {"walk_cache": rng.choice(["none", 2])},
        "paging": paging,
        "caches": {"l1d": rng.choice(["none", {"size": 512, "line": 32}])},
        "kernel": {"timeslice": 900, "switch_cycles": 9},
    }


def with_another_process(scenario):
    """It takes frames at times of its own, and needs no swap."""
    touch = {"touch": {"count": 3}}
    steps = [{"repeat": {"times": 15, "do": [touch, {"compute": 3000}]}}]
    scenario["processes"]["other"] = {"layout": "flat", "threads": {"main": {"steps": steps}}}


def check_each_step(plan, model):
    """Two addresses lead to one page just when they do in the model."""
    sharing = iter(model.sharing)

    def check(_):
        vm, pairs = machine.kernel.vm, set()
        audit(vm)
        tables = {space.name: space.table.ptes for space in vm.spaces.values()}
        for (process, number), page in next(sharing).items():
            if (pte := tables[process].get(number)) != ABSENT:
                pairs.add((page, (vm.ptes.page(pte), number - vm.ptes.numbers[pte])))
        assert len(pairs) == len(dict(pairs)) == len({ours for _, ours in pairs})

    machine = Machine(plan, [Subscription(check, ["print"])])
    machine.run()
    assert next(sharing, None) is None


def check(policy, seed):
    rng = random.Random(f"{policy}/{seed}")
    model = Model(rng, 150)
    scenario, config = model.scenario(), machine_for(model, rng, policy)
    if policy != "opt":
        with_another_process(scenario)
    plan = plan_of(scenario, config=config, seed=seed)
    run = Run(plan)
    assert run.output == model.output
    assert [each["thread"] for each in run.summary["problems"]] == model.panicked
    assert {run.exit(thread) for thread in model.panicked} <= {("panic", 3, "KERN-EXEC")}
    if config["paging"]["huge"] == "never":
        assert run.metrics["paging.cow_faults"] == model.n_copies
    run.assert_all_is_given_back()
    assert (run.kernel.vm.pager.swap.n_held, run.kernel.vm.pages.all()) == (0, [])
    check_each_step(plan, model)
    return run


@pytest.mark.parametrize("seed", range(4 if is_compiled() else 1))
@pytest.mark.parametrize("policy", POLICIES)
def test_every_read_gives_the_right_bytes_and_all_memory_comes_back(policy, seed):
    check(policy, seed)
